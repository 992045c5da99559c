/* A planned model as C files. */
#pragma once

#include "layout/plan.h"

/* HostFiles: the sweeps, each on its own so that they compile side by side, and `main`. */
GPtrArray *emit_program(const Plan *plan);
