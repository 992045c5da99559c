/* The normal form: where the variety of real code ends.
 *
 * - There are no labels or jumps. A loop that counts is a STMT_FOR, and one that may end early is
 *   a STMT_WHILE only if its exit depends on what it computes.
 * - Each scalar variable is one web of definitions and uses, and nothing dead is computed.
 * - Index variables and integer constants are substituted: wherever it can be, a subscript, a
 *   bound or an integer condition is a function of loop indices and of scalars that the loops
 *   around it do not assign. Branches that set an index become EXPR_SELECT.
 * - Flat arrays have their real dimensions, and every array has its extents.
 * - Short constant loops are unrolled where that makes subscripts constant, constant tables are
 *   folded, and small local arrays with only constant subscripts are scalars.
 * - Parameters have their roles, and the time loop, if any, is marked. */
#pragma once

#include "ir/program.h"

typedef struct {
    const char *cost; /* each may be NULL */
    char **controls;
    const char *time_loop; /* FILE:LINE */
} Roles;

void normalise(Program *program, const Roles *roles);
