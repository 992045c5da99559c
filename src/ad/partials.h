/* The derivative of each operation. Where none exists, as for sqrt or fabs at 0, it is zero. */
#pragma once

#include "ir/expr.h"

/* Of a real operation with respect to operand `k`, or NULL if that is always zero. */
Expr *partial(Expr *expr, int k);
/* If the operation picks one of its last two operands, the condition under which it is the first.
 */
Expr *choice_condition(Expr *expr);
