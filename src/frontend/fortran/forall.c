/* FORALL and DO CONCURRENT. */
#include "frontend/fortran/lower.h"

typedef struct {
    Stmt *loop;
    const char *name;
    Expr *value; /* of the user's index */
    int speed;   /* how far from the contiguous dimension it subscripts; -1 if unseen */
} Range;

static GPtrArray *evaluate_ranges(Lowering *l, const Statement *s)
{
    GPtrArray *ranges = list_new(l->context);
    FOR_EACH (Node, item, s->items) {
        Expr *first = f_snapshot(l, f_integer(l, item->left), "first", FOR_A_SCOPE);
        Expr *last = f_snapshot(l, f_integer(l, item->right), "last", FOR_A_SCOPE);
        Expr *step =
            f_snapshot(l, item->step ? f_integer(l, item->step) : f_int(l, 1), "step", FOR_A_SCOPE);
        Var *index = f_new_index(l, item->keyword, MAX(first->type, last->type));
        Range *range = NEW(l->context, Range);
        *range = (Range){.name = item->keyword, .value = expr_var(index), .speed = -1};
        if (step->kind == EXPR_INTEGER && step->integer) {
            range->loop = stmt_for(index, first, last, step->integer, s->at);
        } else {
            Expr *trips = f_trip_count(first, last, step);
            range->loop = stmt_for(index, f_int(l, 0), f_subtract(trips, f_int(l, 1)), 1, s->at);
            range->value = f_add(first, f_multiply(step, range->value));
        }
        range->loop->last_line = s->last_line;
        g_ptr_array_add(ranges, range);
    }
    return ranges;
}

static void note_speeds(Stmt *stmt, void *ranges)
{
    const Expr *target = stmt->target;
    for (int d = target ? target->count : 0; d--;)
        FOR_EACH (Range, range, (GPtrArray *)ranges)
            if (range->speed < 0 && expr_uses(target->operands[d], range->loop->var))
                range->speed = target->count - 1 - d;
}

static int by_speed(const void *a, const void *b)
{
    return (*(Range *const *)a)->speed - (*(Range *const *)b)->speed;
}

static Block *open_ranges(Lowering *l, const GPtrArray *ranges)
{
    l->scope = f_scope_new(l, NULL, l->scope);
    FOR_EACH (Range, range, ranges)
        f_bind(l, range->name, f_scalar(l, range->value));
    return f_divert(l, NULL);
}

/* Any order is allowed, so the index of the contiguous dimension goes innermost. */
static void close_ranges(Lowering *l, GPtrArray *ranges, Block *body, Block *outer)
{
    block_walk(body, note_speeds, ranges);
    g_ptr_array_sort(ranges, by_speed);
    l->block = outer;
    FOR_EACH_REVERSED (Range, range, ranges)
        l->block = f_emit(l, range->loop)->body;
    f_emit_all(l, body);
    l->block = outer;
    l->scope = l->scope->host;
}

void f_lower_concurrent(Lowering *l, const Statement *s)
{
    GPtrArray *ranges = evaluate_ranges(l, s);
    Block *outer = open_ranges(l, ranges), *body = l->block;
    f_open_if(l, s->value ? f_scalar_number(l, s->value) : NULL);
    f_lower_loop_body(l, s, NULL);
    close_ranges(l, ranges, body, outer);
}

/* One assignment of a FORALL construct, inside all the headers around it. */
static void lower_within(Lowering *l, const GPtrArray *headers, guint depth, Statement *leaf,
                         GPtrArray *controls)
{
    if (depth == headers->len) {
        GPtrArray *single = list_new(l->context);
        g_ptr_array_add(single, leaf);
        f_lower_list(l, single);
        return;
    }
    const Statement *header = headers->pdata[depth];
    guint start = l->block->len;
    GPtrArray *ranges = evaluate_ranges(l, header);
    for (; start < l->block->len; start++)
        stmt_collect_reads(l->block->pdata[start], controls);
    Block *outer = open_ranges(l, ranges), *body = l->block;
    if (header->value) {
        Expr *mask = f_scalar_number(l, header->value);
        block_collect_reads(body, controls);
        expr_collect_vars(mask, controls);
        f_open_if(l, mask);
    }
    lower_within(l, headers, depth + 1, leaf, controls);
    close_ranges(l, ranges, body, outer);
}

typedef struct {
    Var *array, *old;
    GPtrArray *stores, *varying;
    bool is_needed;
} Hazard;

static void collect_stores(Stmt *stmt, void *data)
{
    Hazard *hazard = data;
    if (stmt->target && stmt->target->var == hazard->array)
        g_ptr_array_add(hazard->stores, stmt->target);
}

static void check_slot(Expr **slot, void *data)
{
    Hazard *hazard = data;
    FOR_EACH (Expr, store, hazard->stores)
        hazard->is_needed |= *slot != store && f_reads_elsewhere(*slot, store, hazard->varying);
}

static void check_reads(Stmt *stmt, void *hazard)
{
    stmt_slots(stmt, check_slot, hazard);
}

static Expr *read_old(Expr *expr, void *data)
{
    const Hazard *hazard = data;
    return expr->kind == EXPR_LOAD && expr->var == hazard->array
               ? expr_load(hazard->old, expr->operands)
               : expr;
}

static void write_new(Stmt *stmt, void *data)
{
    const Hazard *hazard = data;
    if (stmt->target && stmt->target->var == hazard->old)
        stmt->target = expr_load(hazard->array, stmt->target->operands);
}

/* Every right side sees the array as it was, so the nest reads a copy where that matters. */
static void protect(Lowering *l, Block *nest, Var *array)
{
    Hazard hazard = {array, NULL, list_new(l->context), list_new(l->context), false};
    block_walk(nest, collect_stores, &hazard);
    block_collect_writes(nest, hazard.varying);
    block_walk(nest, check_reads, &hazard);
    if (!hazard.is_needed)
        return;
    const char *name = context_printf(l->context, "old_%s", array->name);
    hazard.old = f_evaluate_now(l, f_array_value(l, array), name)->element->var;
    block_map(nest, read_old, &hazard);
    block_walk(nest, write_new, &hazard);
}

static void collect_declared(Stmt *stmt, void *arrays)
{
    if (stmt->kind == STMT_DECLARE)
        g_ptr_array_add(arrays, stmt->var);
}

typedef struct {
    GPtrArray *headers;
    GPtrArray *written; /* by the assignments so far */
} Forall;

static void lower_leaf(Lowering *l, Forall *forall, Statement *leaf)
{
    if (leaf->kind == F_WHERE && leaf->body->len + leaf->otherwise->len > 1)
        refuse(l->context, leaf->at, "write DO loops",
               "a WHERE construct in FORALL is not supported");
    GPtrArray *controls = list_new(l->context), *written = list_new(l->context);
    Block *outer = f_divert(l, NULL);
    f_open_region(l, true);
    lower_within(l, forall->headers, 0, leaf, controls);
    f_close_region(l);
    Block *nest = f_divert(l, outer);
    FOR_EACH (Var, var, controls)
        if (list_has(forall->written, var))
            REFUSE(l, "store the mask in a logical array first",
                   "this FORALL changes `%s`, on which its own mask or bounds depend", var->name);
    GPtrArray *locals = list_new(l->context);
    block_walk(nest, collect_declared, locals);
    block_collect_writes(nest, written);
    FOR_EACH (Var, var, written)
        if (var->rank && !list_has(locals, var)) {
            protect(l, nest, var);
            list_add_once(forall->written, var);
        }
    f_emit_all(l, nest);
}

static void lower_forall(Lowering *l, Forall *forall, const Statement *s)
{
    g_ptr_array_add(forall->headers, (Statement *)s);
    FOR_EACH (Statement, inner, s->body) {
        if (inner->kind == F_FORALL)
            lower_forall(l, forall, inner);
        else
            lower_leaf(l, forall, inner);
    }
    g_ptr_array_set_size(forall->headers, (int)forall->headers->len - 1);
}

void f_lower_forall(Lowering *l, const Statement *s)
{
    lower_forall(l, &(Forall){list_new(l->context), list_new(l->context)}, s);
}
