/* Fixes where products are fused into sums, once, so that every later use has the same bits. */
#pragma once

#include "ir/expr.h"

/* Places `fma` in real sums, except under comparisons and conversions to integers, where a
 * rounding can change which way the source goes. */
Expr *contract(Expr *expr);
/* sum + factor * value, fused, and with no product by 1 or -1. `sum` may be NULL. */
Expr *add_product(Expr *sum, Expr *factor, Expr *value);
