#include "analysis/constants.h"

typedef struct {
    Program *program;
    GPtrArray *written;
    Block *reads;
} Hoist;

static Expr *as_scalar(Expr *expr, void *data)
{
    Hoist *hoist = data;
    if (!expr_is_element(expr) || list_has(hoist->written, expr->var) ||
        !program_parameter_of(hoist->program, expr->var))
        return expr;
    for (int d = 0; d < expr->count; d++)
        if (expr->operands[d]->kind != EXPR_INTEGER)
            return expr;
    FOR_EACH (Stmt, read, hoist->reads)
        if (expr_equal(read->value, expr))
            return read->target;
    Expr *scalar = expr_var(var_new(expr->context, expr->var->name, expr->type, expr->at));
    g_ptr_array_add(hoist->reads, stmt_assign(scalar, expr, expr->at));
    return scalar;
}

void read_constants_once(Program *program)
{
    Hoist hoist = {program, list_new(program->context), list_new(program->context)};
    block_collect_writes(program->body, hoist.written);
    block_map(program->body, as_scalar, &hoist);
    g_ptr_array_extend(hoist.reads, program->body, NULL, NULL);
    program->body = hoist.reads;
}
