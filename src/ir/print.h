/* The IR as text. Expressions come out as valid C. */
#pragma once

#include "ir/program.h"

/* Writes a load, a call, or a minimum, maximum or wrap in its own way and returns true, or
 * returns false to get the default. */
typedef bool ExprSpelling(GString *out, const Expr *expr, void *data);

void print_expr(GString *out, const Expr *expr, ExprSpelling *spelling, void *data);
const char *expr_text(const Expr *expr); /* with the user's names, for messages */
const char *program_text(const Program *program);
const char *block_text(Context *context, const Block *block);
