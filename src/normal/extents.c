/* Infers the extents that a pointer or assumed-size argument leaves out, from its subscripts. */
#include "normal/facts.h"
#include "normal/families.h"
#include "normal/integers.h"
#include "normal/passes.h"

enum { WIDEST_BORDER = 4 };

/* What the subscripts of one dimension reach. */
typedef struct {
    GPtrArray *ends; /* one past the last element; none is plainly below another */
    long margin;     /* elements at the start that are never touched, up to WIDEST_BORDER */
    bool is_unbounded;
} Reach;

typedef struct {
    Program *program;
    Families families;
} Inference;

static Stmt *loop_of(const Facts *facts, const Var *index)
{
    FOR_EACH (Stmt, loop, facts->loops)
        if (loop->var == index)
            return loop;
    return NULL;
}

static bool is_of_parameters(const Facts *facts, const Expr *expr)
{
    return expr_is_formula(expr) && !tally_meets(facts->writes, expr);
}

static Expr *guess_bound(const Facts *facts, Expr *expr, bool is_upper);

static Expr *guess_atom_bound(const Facts *facts, Expr *atom, bool is_upper)
{
    if (is_of_parameters(facts, atom))
        return atom;
    Stmt *loop = expr_is_scalar(atom) ? loop_of(facts, atom->var) : NULL;
    if (loop)
        return guess_bound(facts, is_upper == (loop->step > 0) ? loop->last : loop->first,
                           is_upper);
    Expr *const *operands = atom->operands;
    if (atom->kind == EXPR_REM || atom->kind == EXPR_WRAP)
        return is_upper ? guess_bound(facts, expr_plus(operands[1], -1), true)
                        : expr_integer(facts->context, 0);
    if (atom->kind == EXPR_DIV && is_of_parameters(facts, operands[1])) {
        Expr *dividend = guess_bound(facts, operands[0], is_upper);
        return dividend ? expr_binary(EXPR_DIV, dividend, operands[1]) : NULL;
    }
    if (atom->kind != EXPR_MIN && atom->kind != EXPR_MAX && atom->kind != EXPR_SELECT)
        return NULL;
    Expr *a = guess_bound(facts, operands[atom->count - 2], is_upper);
    Expr *b = guess_bound(facts, operands[atom->count - 1], is_upper);
    return !a || (b && (a->kind == EXPR_INTEGER) == is_upper) ? b : a;
}

/* Right but for a small constant, if at all; the prover has the last word. */
static Expr *guess_bound(const Facts *facts, Expr *expr, bool is_upper)
{
    Linear linear = linear_of(expr);
    for (int k = 0; k < linear.count; k++) {
        linear.terms[k].atom =
            guess_atom_bound(facts, linear.terms[k].atom, is_upper == (linear.terms[k].factor > 0));
        if (!linear.terms[k].atom)
            return NULL;
    }
    return expr_simplify(linear_expr(&linear));
}

static Expr *end_of(Facts *facts, Expr *subscript)
{
    Expr *guess = guess_bound(facts, subscript, true);
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    for (int slack = -WIDEST_BORDER; guess && slack <= WIDEST_BORDER; slack++)
        if (facts_prove(facts, expr_subtract(expr_plus(guess, slack), subscript), TRUST_LARGE_SIZES,
                        needs) &&
            (slack >= 0 || !is_of_parameters(facts, subscript)))
            return expr_simplify(expr_plus(guess, slack + 1));
    return NULL;
}

/* Whether a >= b on any grid but a tiny one, whichever loops run. */
static bool is_as_far(const Facts *facts, Expr *a, Expr *b)
{
    g_autoptr(GArray) nothing = g_array_new(FALSE, FALSE, sizeof(Linear));
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    Facts none = *facts;
    none.known = nothing;
    return facts_prove(&none, expr_subtract(a, b), TRUST_LARGE_SIZES, needs);
}

static void extend(const Facts *facts, Reach *reach, Expr *end)
{
    FOR_EACH (Expr, old, reach->ends)
        if (is_as_far(facts, old, end))
            return;
    FOR_EACH_REVERSED (Expr, old, reach->ends)
        if (is_as_far(facts, end, old))
            g_ptr_array_remove_index(reach->ends, old_at);
    g_ptr_array_add(reach->ends, end);
}

static Expr *note_reach(Expr *expr, Facts *facts, void *data)
{
    Inference *inference = data;
    for (int d = 0; expr->kind == EXPR_LOAD && d < expr->count; d++) {
        if (expr->var->extents[d])
            continue;
        Reach *reach = (Reach *)family_of(&inference->families, expr->var)->notes + d;
        Expr *end = end_of(facts, expr->operands[d]);
        reach->is_unbounded |= !end;
        if (end)
            extend(facts, reach, end);
        while (reach->margin && !facts_show(facts, expr_plus(expr->operands[d], -reach->margin)) &&
               !(end && end->kind != EXPR_INTEGER && is_of_parameters(facts, expr->operands[d])))
            reach->margin--;
    }
    return expr;
}

static bool is_some_extent(const Inference *inference, const Expr *extent)
{
    FOR_EACH (Family, family, inference->families.all) {
        Var *array = family->arrays->pdata[0];
        for (int d = 0; d < array->rank; d++) {
            if (array->extents[d] && expr_equal(array->extents[d], extent))
                return true;
            FOR_EACH (Expr, end, ((Reach *)family->notes)[d].ends)
                if (expr_equal(end, extent))
                    return true;
        }
    }
    return false;
}

/* An array that is used in a grid's interior alone still has the grid's size. */
static Expr *with_border(const Inference *inference, Expr *end, long margin)
{
    long constant = linear_of(end).constant;
    if (!margin || end->kind == EXPR_INTEGER)
        return end;
    if (constant <= 0)
        return expr_simplify(expr_plus(end, -constant));
    Expr *even = expr_simplify(expr_plus(end, margin));
    return is_some_extent(inference, even) ? even : end;
}

static Expr *extent_reached(const Inference *inference, const Reach *reach)
{
    Expr *extent = NULL;
    FOR_EACH (Expr, end, reach->ends) {
        Expr *whole = with_border(inference, end, reach->margin);
        extent = extent ? expr_binary(EXPR_MAX, extent, whole) : whole;
    }
    return reach->is_unbounded ? NULL : extent;
}

/* A new integer input, which the file's shape gives. */
static Expr *extent_from_file(Program *program, const Var *array, int dimension)
{
    Context *context = program->context;
    if (!program_parameter_of(program, array))
        refuse(context, array->at, "declare it with its size", "the size of '%s' is not known",
               array->name);
    const char *name = context_printf(context, "%s_extent%d", array->name, dimension);
    Var *size = var_new(context, name, TYPE_LONG, array->at);
    program_add_parameter(program, name, size)->is_by_value = true;
    return expr_var(size);
}

static void complete(Inference *inference, Family *family, int dimension)
{
    Program *program = inference->program;
    Expr *extent = NULL;
    FOR_EACH (Var, array, family->arrays)
        if (!extent && array->extents[dimension])
            extent = array->extents[dimension];
    g_autoptr(Tally) writes = family->arrays->len > 1 ? block_writes(program->body) : NULL;
    if (!extent || (writes && tally_meets(writes, extent)))
        extent = extent_reached(inference, (Reach *)family->notes + dimension);
    FOR_EACH (Var, array, family->arrays)
        if (!array->extents[dimension])
            array->extents[dimension] = extent =
                extent ? extent : extent_from_file(program, array, dimension);
}

void infer_extents(Program *program)
{
    Context *context = program->context;
    Inference inference = {program, find_families(program)};
    FOR_EACH (Family, family, inference.families.all) {
        int rank = ((Var *)family->arrays->pdata[0])->rank;
        Reach *reaches = family->notes = NEW_ARRAY(context, Reach, rank);
        for (int d = 0; d < rank; d++)
            reaches[d] = (Reach){list_new(context), WIDEST_BORDER, family->is_passed_whole};
    }
    map_with_facts(program, note_reach, NULL, &inference);
    FOR_EACH (Family, family, inference.families.all)
        for (int d = 0; d < ((Var *)family->arrays->pdata[0])->rank; d++)
            complete(&inference, family, d);
}
