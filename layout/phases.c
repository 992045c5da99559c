#include "layout/phases.h"

#include "ir/linear.h"

#include <string.h>

/* An outer loop of at most this many trips is left outside the nests that it holds. */
enum { FEW_TRIPS = 4 };

typedef struct {
    GPtrArray *elements; /* every reference to an array element */
    GPtrArray *loops;
    bool has_time_loop;
} Contents;

static void collect_elements(Expr **slot, void *elements)
{
    expr_collect_elements(*slot, elements);
}

static void collect_contents(Stmt *stmt, void *data)
{
    Contents *contents = data;
    stmt_slots(stmt, collect_elements, contents->elements);
    if (stmt->kind == STMT_FOR)
        g_ptr_array_add(contents->loops, stmt);
    contents->has_time_loop |= stmt->is_time_loop;
}

/* An innermost loop also moves the subscripts that it computes in scalars. */
static bool moves_a_subscript(Stmt *loop, const Contents *contents)
{
    g_autoptr(GPtrArray) moving = g_ptr_array_new();
    g_ptr_array_add(moving, loop->var);
    if (contents->loops->len == 1)
        stmt_collect_writes(loop, moving);
    FOR_EACH (Expr, element, contents->elements)
        for (int d = 0; d < element->count; d++)
            if (expr_uses_any(element->operands[d], moving))
                return true;
    return false;
}

static bool is_short_loop_of_nests(Stmt *loop)
{
    long span = 0;
    int nests = 0;
    FOR_EACH (Stmt, inner, loop->body)
        nests += inner->kind == STMT_FOR;
    return nests > 1 && expr_difference(loop->last, loop->first, &span) &&
           span / loop->step < FEW_TRIPS;
}

static int compare_names(const void *a, const void *b)
{
    const Var *left = *(Var *const *)a, *right = *(Var *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : left->id - right->id;
}

static void set_phase(Stmt *stmt, void *phase)
{
    stmt->phase = ((Phase *)phase)->id;
}

static bool add_if_phase(Context *context, Stmt *loop, GPtrArray *phases)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    Contents contents = {elements, list_new(context), false};
    stmt_walk(loop, collect_contents, &contents);
    if (contents.has_time_loop || !moves_a_subscript(loop, &contents) ||
        is_short_loop_of_nests(loop))
        return false;
    Phase *phase = NEW(context, Phase);
    *phase = (Phase){(int)phases->len + 1, loop, contents.loops, list_new(context)};
    FOR_EACH (Expr, element, elements)
        list_add_once(phase->arrays, element->var);
    g_ptr_array_sort(phase->arrays, compare_names);
    stmt_walk(loop, set_phase, phase);
    g_ptr_array_add(phases, phase);
    return true;
}

static void find_in_block(Context *context, Block *block, GPtrArray *phases)
{
    FOR_EACH (Stmt, stmt, block) {
        if (stmt->kind == STMT_FOR && add_if_phase(context, stmt, phases))
            continue;
        if (stmt->body)
            find_in_block(context, stmt->body, phases);
        if (stmt->otherwise)
            find_in_block(context, stmt->otherwise, phases);
    }
}

GPtrArray *find_phases(Program *normal)
{
    GPtrArray *phases = list_new(normal->context);
    find_in_block(normal->context, normal->body, phases);
    return phases;
}
