#pragma once

#include "jobs/session.h"

/* Collective. OMP_NUM_THREADS, or else each rank's share of the cores that it may run on. */
int yl_choose_threads(const YlSession *session);
