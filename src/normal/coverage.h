/* Proves that each read of an array finds a value that the block wrote earlier. */
#pragma once

#include "ir/stmt.h"
#include "normal/affine.h"

bool reads_are_covered(isl_ctx *isl, Block *block, Var *array);
/* The same, for the sizes at which every loop with fixed bounds makes a pass. */
bool reads_are_covered_in_full_runs(isl_ctx *isl, Block *block, Var *array);
