/* --each: the model runs once a file, on groups of ranks, and the costs and gradients are summed.
 *
 * The job works on a problem that spans all ranks and whose sweeps are sums over the shots, so a
 * minimiser knows nothing of them. Each group has an engine of its own. In round r, group g runs
 * shot r * groups + g, and the round's results are added in that order: any grouping gives the
 * bits of a sum from the first shot to the last. */
#pragma once

#include "jobs/options.h"

/* Collective. */
void yl_run_shots(YlSession *session, const YlModel *model, const YlOptions *options);
