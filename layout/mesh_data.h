/* A mesh's maps as a run would find them, worked out from the input files. */
#pragma once

#include "layout/plan.h"
#include "mesh/topology.h"

/* Runs the statements that the maps follow from. The context owns the result. Gives NULL, and says
 * why, if they need more than the integers in the files. Refuses an index out of range. */
YlTopology *read_topology(const Plan *plan, const char **why);
