/* From the normal form to kernels under ordinary control flow. */
#pragma once

#include "ir/program.h"

/* Returns a new program in which arrays are touched only by kernels, reductions, STMT_WHOLE
 * blocks, whole-array statements and `scalar = element` assignments. Its statements keep the
 * phases of those that they came from. Sets `loop_kind` and `why_serial` on `normal`'s loops,
 * and notes each STMT_WHOLE. */
Program *form_kernels(Program *normal);
