#include "layout/formulas.h"

#include "ir/linear.h"
#include "ir/print.h"

#include <math.h>

Formulas *formulas_new(const Program *program, Sizes *sizes)
{
    Context *context = program->context;
    Formulas *formulas = NEW(context, Formulas);
    *formulas = (Formulas){program,
                           sizes,
                           list_new(context),
                           name_table_new(context),
                           table_new(context),
                           table_new(context),
                           false};
    formula_constant(formulas, 0);
    return formulas;
}

static const YlFormula *formula_at(const Formulas *formulas, int formula)
{
    return formulas->list->pdata[formula];
}

double formula_planned(const Formulas *formulas, int formula)
{
    return formula_at(formulas, formula)->planned;
}

static int *boxed(const Formulas *formulas, int number)
{
    int *box = NEW(formulas->program->context, int);
    *box = number;
    return box;
}

static int intern(Formulas *formulas, YlFormula formula)
{
    Context *context = formulas->program->context;
    g_autofree char *key =
        g_strdup_printf("%d %d %d %a", formula.kind, formula.left, formula.right, formula.planned);
    const int *known = g_hash_table_lookup(formulas->numbers, key);
    if (known)
        return *known;
    int number = (int)formulas->list->len;
    YlFormula *copy = NEW(context, YlFormula);
    *copy = formula;
    g_ptr_array_add(formulas->list, copy);
    g_hash_table_insert(formulas->numbers, context_printf(context, "%s", key),
                        boxed(formulas, number));
    return number;
}

int formula_constant(Formulas *formulas, double value)
{
    return intern(formulas, (YlFormula){.kind = YL_FORMULA_CONSTANT, .planned = value});
}

int formula_apply(Formulas *formulas, YlFormulaKind kind, int left, int right)
{
    const double huge = 1e30;
    const YlFormula *a = formula_at(formulas, left), *b = formula_at(formulas, right);
    double value = fmax(-huge, fmin(huge, yl_formula_apply(kind, a->planned, b->planned)));
    if (a->kind == YL_FORMULA_CONSTANT && b->kind == YL_FORMULA_CONSTANT)
        return formula_constant(formulas, value);
    bool scales = kind == YL_FORMULA_PRODUCT || kind == YL_FORMULA_QUOTIENT;
    if (scales && b->kind == YL_FORMULA_CONSTANT && b->planned == 1)
        return left;
    return intern(formulas, (YlFormula){kind, left, right, value});
}

static int apply_constant(Formulas *formulas, YlFormulaKind kind, int left, double right)
{
    return formula_apply(formulas, kind, left, formula_constant(formulas, right));
}

static double size_of(const Formulas *formulas, const char *name, const Var *var)
{
    return (formulas->is_quiet ? sizes_peek : sizes_take)(formulas->sizes, name, var);
}

static int assumed(Formulas *formulas, const char *name, const Var *var)
{
    return formula_constant(formulas, size_of(formulas, name, var));
}

static int of_scalar(Formulas *formulas, const Var *scalar)
{
    const int *known = g_hash_table_lookup(formulas->values, scalar);
    if (known)
        return *known;
    const GPtrArray *parameters = formulas->program->parameters;
    for (guint k = 0; k < parameters->len; k++) {
        const Parameter *parameter = parameters->pdata[k];
        if (parameter->var == scalar && parameter->is_input && !type_is_real(scalar->type))
            return intern(formulas, (YlFormula){YL_FORMULA_PARAMETER, (int)k, 0,
                                                size_of(formulas, parameter->name, scalar)});
    }
    return assumed(formulas, scalar->name, scalar);
}

static int of_operation(Formulas *formulas, Expr *expr)
{
    int left = formula_of(formulas, expr->operands[0]);
    int right = formula_of(formulas, expr->operands[1]);
    double power = exp2(fmin(formula_planned(formulas, right), 63));
    switch (expr->kind) {
    case EXPR_ADD:
        return formula_apply(formulas, YL_FORMULA_SUM, left, right);
    case EXPR_SUB:
        return formula_apply(formulas, YL_FORMULA_DIFFERENCE, left, right);
    case EXPR_MUL:
        return formula_apply(formulas, YL_FORMULA_PRODUCT, left, right);
    case EXPR_DIV:
        return formula_apply(formulas, YL_FORMULA_QUOTIENT, left, right);
    case EXPR_MAX:
        return formula_apply(formulas, YL_FORMULA_GREATEST, left, right);
    case EXPR_MIN:
        return formula_apply(formulas, YL_FORMULA_LEAST, left, right);
    case EXPR_SHIFT_LEFT:
        return apply_constant(formulas, YL_FORMULA_PRODUCT, left, power);
    case EXPR_SHIFT_RIGHT:
        return apply_constant(formulas, YL_FORMULA_QUOTIENT, left, power);
    case EXPR_REM:
    case EXPR_WRAP:
        right = formula_apply(formulas, YL_FORMULA_PRODUCT, right,
                              formula_apply(formulas, YL_FORMULA_QUOTIENT, left, right));
        return formula_apply(formulas, YL_FORMULA_DIFFERENCE, left, right);
    default:
        return formula_constant(formulas, 0); /* bit patterns move a bound by little */
    }
}

int formula_of(Formulas *formulas, Expr *integer)
{
    if (integer->kind == EXPR_INTEGER)
        return formula_constant(formulas, (double)integer->integer);
    if (expr_is_scalar(integer))
        return of_scalar(formulas, integer->var);
    if (integer->kind == EXPR_CAST && !type_is_real(integer->operands[0]->type))
        return formula_of(formulas, integer->operands[0]);
    if (integer->kind == EXPR_NEG)
        return apply_constant(formulas, YL_FORMULA_PRODUCT,
                              formula_of(formulas, integer->operands[0]), -1);
    if (integer->kind == EXPR_SELECT) {
        bool holds = formula_likelihood(formulas, integer->operands[0]) >= 0.5;
        return formula_of(formulas, integer->operands[holds ? 1 : 2]);
    }
    if (integer->kind >= EXPR_LT || integer->kind == EXPR_NOT)
        return formula_constant(formulas, formula_likelihood(formulas, integer) > 0.5);
    if (integer->kind >= EXPR_ADD)
        return of_operation(formulas, integer);
    return assumed(formulas, integer->var ? integer->var->name : expr_text(integer), NULL);
}

int formula_of_place(Formulas *formulas, Expr *integer)
{
    formulas->is_quiet = true;
    int formula = formula_of(formulas, integer);
    formulas->is_quiet = false;
    return formula;
}

int formula_trips(Formulas *formulas, Expr *first, Expr *last, long step)
{
    int start = formula_of(formulas, first), end = formula_of(formulas, last);
    int span = formula_apply(formulas, YL_FORMULA_DIFFERENCE, end, start);
    int trips = apply_constant(formulas, YL_FORMULA_QUOTIENT, span, (double)step);
    return apply_constant(formulas, YL_FORMULA_GREATEST,
                          apply_constant(formulas, YL_FORMULA_SUM, trips, 1), 0);
}

static void bind(Formulas *formulas, Var *scalar, int formula)
{
    g_hash_table_insert(formulas->values, scalar, boxed(formulas, formula));
}

/* Whether the value follows from the integer parameters alone. */
static bool is_derived(const Formulas *formulas, const Expr *expr)
{
    if (type_is_real(expr->type) || expr_is_element(expr))
        return false;
    if (expr_is_scalar(expr))
        return g_hash_table_contains(formulas->values, expr->var) ||
               program_parameter_of(formulas->program, expr->var);
    for (int k = 0; k < expr->count; k++)
        if (!is_derived(formulas, expr->operands[k]))
            return false;
    return true;
}

/* The `k < n` of a condition such as `error > tolerance && k < n`, or NULL. */
static Expr *trip_limit(const Formulas *formulas, Expr *condition)
{
    if (condition->kind == EXPR_AND) {
        Expr *limit = trip_limit(formulas, condition->operands[0]);
        return limit ? limit : trip_limit(formulas, condition->operands[1]);
    }
    bool is_below = condition->kind == EXPR_LT || condition->kind == EXPR_LE;
    return is_below && expr_is_scalar(condition->operands[0]) &&
                   !type_is_real(condition->operands[0]->type) &&
                   is_derived(formulas, condition->operands[1])
               ? condition
               : NULL;
}

/* By how much the body multiplies the counter, or 0. */
static double growth_of(const Block *body, const Expr *counter)
{
    FOR_EACH (Stmt, stmt, body) {
        const Expr *value = stmt->value;
        if (stmt->kind != STMT_ASSIGN || !expr_equal(stmt->target, counter) ||
            (value->kind != EXPR_MUL && value->kind != EXPR_SHIFT_LEFT))
            continue;
        int at = value->kind == EXPR_MUL && value->operands[0]->kind == EXPR_INTEGER;
        const Expr *by = value->operands[!at];
        if (expr_equal(value->operands[at], counter) && by->kind == EXPR_INTEGER)
            return value->kind == EXPR_MUL ? (double)by->integer : exp2((double)by->integer);
    }
    return 0;
}

static int while_trips(Formulas *formulas, const Stmt *loop)
{
    const Expr *limit = trip_limit(formulas, loop->value);
    if (!limit)
        return assumed(formulas,
                       context_printf(formulas->program->context, "trips_%d", loop->at.line), NULL);
    int end = formula_of(formulas, limit->operands[1]);
    double growth = growth_of(loop->body, limit->operands[0]);
    return growth > 1 ? apply_constant(formulas, YL_FORMULA_LOGARITHM, end, growth) : end;
}

int formula_enter_loop(Formulas *formulas, const Stmt *loop)
{
    if (loop->kind == STMT_WHILE)
        return apply_constant(formulas, YL_FORMULA_GREATEST, while_trips(formulas, loop), 0);
    int first = formula_of(formulas, loop->first), last = formula_of(formulas, loop->last);
    int ends = formula_apply(formulas, YL_FORMULA_SUM, first, last);
    int middle = apply_constant(formulas, YL_FORMULA_QUOTIENT, ends, 2);
    int unique = formula_constant(formulas, formulas->list->len);
    bind(formulas, loop->var,
         intern(formulas,
                (YlFormula){YL_FORMULA_INDEX, middle, unique, formula_planned(formulas, middle)}));
    return formula_trips(formulas, loop->first, loop->last, loop->step);
}

GHashTable *formula_counters(Formulas *formulas, const Stmt *loop, int trips)
{
    GHashTable *counters = table_new(formulas->program->context);
    FOR_EACH (Stmt, stmt, loop->body) {
        long step = 0;
        if (stmt->kind != STMT_ASSIGN || !expr_is_scalar(stmt->target) ||
            !is_derived(formulas, stmt->target) ||
            !expr_difference(stmt->value, stmt->target, &step))
            continue;
        const int *so_far = g_hash_table_lookup(counters, stmt->target->var);
        int last = formula_apply(formulas, YL_FORMULA_SUM,
                                 so_far ? *so_far : formula_of_place(formulas, stmt->target),
                                 apply_constant(formulas, YL_FORMULA_PRODUCT, trips, (double)step));
        g_hash_table_insert(counters, stmt->target->var, boxed(formulas, last));
    }
    return counters;
}

static void keep_value(void *scalar, void *formula, void *values)
{
    g_hash_table_insert(values, scalar, formula);
}

void formula_leave_loop(Formulas *formulas, GHashTable *counters)
{
    g_hash_table_foreach(counters, keep_value, formulas->values);
}

void formula_push(Formulas *formulas, Var *scalar)
{
    if (!g_hash_table_contains(formulas->taped, scalar))
        g_hash_table_insert(formulas->taped, scalar, list_new(formulas->program->context));
    g_ptr_array_add(g_hash_table_lookup(formulas->taped, scalar),
                    g_hash_table_lookup(formulas->values, scalar));
}

void formula_pop(Formulas *formulas, Var *scalar)
{
    GPtrArray *taped = g_hash_table_lookup(formulas->taped, scalar);
    int *formula = taped && taped->len ? g_ptr_array_steal_index(taped, taped->len - 1) : NULL;
    if (formula)
        g_hash_table_insert(formulas->values, scalar, formula);
    else
        g_hash_table_remove(formulas->values, scalar);
}

void formula_assign(Formulas *formulas, Var *scalar, Expr *value)
{
    if (value && is_derived(formulas, value))
        bind(formulas, scalar, formula_of(formulas, value));
    else
        g_hash_table_remove(formulas->values, scalar);
}

static bool compares(ExprKind kind, double left, double right)
{
    const bool results[] = {left<right, left <= right, left> right, left >= right, left == right,
                            left != right};
    return results[kind - EXPR_LT];
}

double formula_likelihood(Formulas *formulas, Expr *condition)
{
    const double rarely = 1e-3;
    ExprKind kind = condition->kind;
    if (kind == EXPR_NOT)
        return 1 - formula_likelihood(formulas, condition->operands[0]);
    if (kind == EXPR_AND || kind == EXPR_OR) {
        double a = formula_likelihood(formulas, condition->operands[0]);
        double b = formula_likelihood(formulas, condition->operands[1]);
        return kind == EXPR_AND ? a * b : a + b - a * b;
    }
    if (!is_derived(formulas, condition))
        return 0.5;
    bool is_comparison = kind >= EXPR_LT;
    Expr *left = is_comparison ? condition->operands[0] : condition;
    kind = is_comparison ? kind : EXPR_NE;
    if (kind >= EXPR_EQ && (left->kind == EXPR_REM || left->kind == EXPR_WRAP)) {
        double period = formula_planned(formulas, formula_of(formulas, left->operands[1]));
        double share = 1 / fmax(period, 1);
        return kind == EXPR_EQ ? share : 1 - share;
    }
    int right = is_comparison ? formula_of(formulas, condition->operands[1]) : 0;
    bool holds = compares(kind, formula_planned(formulas, formula_of(formulas, left)),
                          formula_planned(formulas, right));
    return holds ? 1 - rarely : rarely;
}
