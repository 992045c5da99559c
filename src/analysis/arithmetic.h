/* Fixes where products are fused into sums, once, so that every later use has the same bits. */
#pragma once

#include "ir/expr.h"

/* Places `fma` in real sums, except under comparisons and conversions to integers, where a
 * rounding can change which way the source goes. */
Expr *contract(Expr *expr);
