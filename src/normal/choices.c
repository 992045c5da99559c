#include "normal/choices.h"

#include "normal/integers.h"

enum { MOST_CONDITIONS = 3 };

bool is_choice_of_formulas(const Expr *expr)
{
    if (expr_is_truth(expr))
        return true;
    for (int k = expr->kind == EXPR_SELECT; k < expr->count; k++)
        if (!is_choice_of_formulas(expr->operands[k]))
            return false;
    return !type_is_real(expr->type) && !expr_is_element(expr);
}

/* A condition on data that is evaluated whenever `expr` is. */
static Expr *first_condition(Expr *expr)
{
    if (expr_is_truth(expr) || expr->kind == EXPR_SELECT) {
        Expr *condition = expr_is_truth(expr) ? expr : expr->operands[0];
        return expr_is_formula(condition) ? NULL : condition;
    }
    Expr *found = NULL;
    for (int k = 0; k < expr->count && !found; k++)
        found = first_condition(expr->operands[k]);
    return found;
}

static Expr *assuming(Expr *expr, const Expr *condition, bool holds)
{
    if (expr_is_truth(expr) && expr_equal(expr, condition))
        return expr_integer(expr->context, holds);
    if (expr->kind == EXPR_SELECT && expr_equal(expr->operands[0], condition))
        return assuming(expr->operands[holds ? 1 : 2], condition, holds);
    Expr *operands[MAX_RANK];
    for (int k = 0; k < expr->count; k++)
        operands[k] = assuming(expr->operands[k], condition, holds);
    return expr_rebuild(expr, operands);
}

static Expr *lift(Expr *element, int depth)
{
    Expr *condition = first_condition(element);
    if (!condition) {
        Expr *subscripts[MAX_RANK];
        for (int d = 0; d < element->count; d++)
            if (!expr_is_formula(subscripts[d] = as_index(element->operands[d])))
                return NULL;
        return expr_rebuild(element, subscripts);
    }
    if (depth == MOST_CONDITIONS)
        return NULL;
    Expr *then = lift(assuming(element, condition, true), depth + 1);
    Expr *otherwise = then ? lift(assuming(element, condition, false), depth + 1) : NULL;
    return otherwise ? expr_select(condition, then, otherwise) : NULL;
}

Expr *choice_of_elements(Expr *element)
{
    for (int d = 0; d < element->count; d++)
        if (!is_choice_of_formulas(element->operands[d]))
            return NULL;
    return first_condition(element) ? lift(element, 0) : NULL;
}
