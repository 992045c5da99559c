/* What a YAO project adds to the pipeline and to a generated directory. */
#pragma once

#include "layout/plan.h"
#include "normal/normal.h"

void normalise_yao(Program *program, const Roles *roles);
/* Adds what runs scripts to `sources`, the HostFiles of the jobs, and gives them another main. */
void add_script_files(const Plan *plan, GPtrArray *sources);
