/* Each rank's share of what its node and its control group allow. Both are collective. */
#pragma once

#include "jobs/session.h"

/* OMP_NUM_THREADS, or else a share of the cores that the rank may run on. */
int yl_choose_threads(const YlSession *session);
/* The least share of free memory among the ranks, in bytes; infinite if it is not known. */
double yl_free_memory(const YlSession *session);
