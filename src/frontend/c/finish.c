/* What can only be settled once the whole model has been seen. */
#include "frontend/c/lower.h"

static void map_everywhere(Lowering *l, ExprRewrite *rewrite, void *data)
{
    block_map(l->program->body, rewrite, data);
    FOR_EACH (Store, store, l->stores)
        for (int d = 0; store->var && d < store->var->rank; d++)
            if (store->var->extents[d])
                store->var->extents[d] = expr_map(store->var->extents[d], rewrite, data);
}

/* Adds what takes the place of `stmt` to `block`. */
typedef void Replacement(Lowering *l, Stmt *stmt, Block *block, void *data);

static Block *replace_statements(Lowering *l, Block *block, Replacement *replace, void *data)
{
    Block *result = list_new(l->context);
    FOR_EACH (Stmt, stmt, block) {
        if (stmt->body)
            stmt->body = replace_statements(l, stmt->body, replace, data);
        if (stmt->otherwise)
            stmt->otherwise = replace_statements(l, stmt->otherwise, replace, data);
        replace(l, stmt, result, data);
    }
    return result;
}

static void expand_declaration(Lowering *l, Stmt *stmt, Block *block, void *data)
{
    (void)data;
    Store *store = g_hash_table_lookup(l->declarations, stmt);
    if (!store) {
        g_ptr_array_add(block, stmt);
        return;
    }
    GPtrArray *leaves = list_new(l->context);
    collect_leaves(store, leaves);
    FOR_EACH (Store, leaf, leaves) {
        if (leaf->var && leaf->rank == 0 && store->is_zeroed)
            g_ptr_array_add(block, stmt_assign(expr_var(leaf->var), integer(l, 0), stmt->at));
        if (leaf->var && leaf->rank > 0 && !program_parameter_of(l->program, leaf->var))
            g_ptr_array_add(block, stmt_on(STMT_DECLARE, leaf->var, NULL, stmt->at));
        else if (leaf->var && leaf->rank > 0)
            zero_array(l, leaf, block);
    }
}

static Expr *source_of_snapshot(Expr *expr, void *sources)
{
    Var *source = expr_is_scalar(expr) ? g_hash_table_lookup(sources, expr->var) : NULL;
    return source ? expr_var(source) : expr;
}

static void drop_assignment(Lowering *l, Stmt *stmt, Block *block, void *dropped)
{
    (void)l;
    bool is_empty = stmt->kind == STMT_IF && stmt->body->len + stmt->otherwise->len == 0;
    if (!is_empty && (!stmt->target || !g_hash_table_contains(dropped, stmt->target->var)))
        g_ptr_array_add(block, stmt);
}

static void drop_needless_snapshots(Lowering *l)
{
    GHashTable *sources = table_new(l->context);
    FOR_EACH (Snapshot, snapshot, l->snapshots)
        if (!snapshot->is_needed)
            g_hash_table_insert(sources, snapshot->copy, snapshot->source);
    l->program->body = replace_statements(l, l->program->body, drop_assignment, sources);
    map_everywhere(l, source_of_snapshot, sources);
}

typedef struct {
    GHashTable *unread;
    Var *assigned;
} Reading;

static Expr *note_read(Expr *expr, void *data)
{
    Reading *reading = data;
    if (expr_is_scalar(expr) && expr->var != reading->assigned)
        g_hash_table_remove(reading->unread, expr->var);
    return expr;
}

static void note_slot(Expr **slot, void *reading)
{
    expr_map(*slot, note_read, reading);
}

static void note_reads(Stmt *stmt, void *data)
{
    Reading *reading = data;
    reading->assigned = stmt->target ? stmt->target->var : NULL;
    stmt_slots(stmt, note_slot, reading);
    for (int d = 0; stmt->kind == STMT_DECLARE && d < stmt->var->rank; d++)
        note_slot(&stmt->var->extents[d], reading);
}

typedef struct {
    Lowering *l;
    GHashTable *found;
} Search;

static void find_bookkeeping(Stmt *stmt, void *data)
{
    Search *search = data;
    if (stmt->target && has_trait(search->l, stmt->target->var, TRAIT_POINTER | TRAIT_FIXED))
        g_hash_table_add(search->found, stmt->target->var);
}

/* Most pointers are known throughout, so the integers that hold them are never read. */
static void drop_unread_bookkeeping(Lowering *l)
{
    for (;;) {
        Search search = {l, table_new(l->context)};
        block_walk(l->program->body, find_bookkeeping, &search);
        block_walk(l->program->body, note_reads, &(Reading){search.found, NULL});
        if (g_hash_table_size(search.found) == 0)
            return;
        l->program->body = replace_statements(l, l->program->body, drop_assignment, search.found);
    }
}

static void spread_flatness(Lowering *l)
{
    for (bool is_spreading = true; is_spreading;) {
        is_spreading = false;
        FOR_EACH (Store, store, l->exchanged) {
            Store *partner = l->exchanged->pdata[store_at ^ 1];
            is_spreading |= partner->is_flat && !store->is_flat;
            store->is_flat |= partner->is_flat;
        }
    }
    FOR_EACH (Store, store, l->stores)
        store->is_flat |= store->parent && store->parent->is_flat;
}

static Expr *flat_load(Expr *expr, void *flat)
{
    Var *shaped = expr->kind == EXPR_LOAD ? g_hash_table_lookup(flat, expr->var) : NULL;
    if (!shaped)
        return expr;
    Expr *position = flat_position(shaped->extents, expr->operands, 0, shaped->rank);
    return expr_at(expr_load(expr->var, &position), expr->at);
}

/* An array that a pointer walks across the ends of its rows has only positions. */
static void flatten_walked_arrays(Lowering *l)
{
    GHashTable *flat = table_new(l->context);
    spread_flatness(l);
    FOR_EACH (Store, store, l->stores) {
        Var *var = store->var;
        if (!store->is_flat || !var || var->rank < 2)
            continue;
        g_hash_table_insert(flat, var, var_like(var, var->name));
        for (int d = 1; d < var->rank; d++) {
            if (!var->extents[d])
                refuse(l->context, var->at, "declare it with its sizes",
                       "a pointer crosses the rows of '%s', whose length is not known", var->name);
            if (var->extents[0])
                var->extents[0] = expr_binary(EXPR_MUL, var->extents[0], var->extents[d]);
            var->extents[d] = NULL;
        }
        var->rank = 1;
    }
    block_map(l->program->body, flat_load, flat);
}

static void check_parameter_extents(Lowering *l)
{
    FOR_EACH (Parameter, parameter, l->program->parameters) {
        GPtrArray *vars = list_new(l->context);
        for (int d = 0; d < parameter->var->rank; d++)
            if (parameter->var->extents[d])
                expr_collect_vars(parameter->var->extents[d], vars);
        FOR_EACH (Var, var, vars)
            if (!program_parameter_of(l->program, var))
                refuse(l->context, parameter->var->at, "give its sizes as integer arguments",
                       "the size of '%s' depends on something that the model computes or changes",
                       parameter->name);
    }
}

void finish_program(Lowering *l)
{
    Program *program = l->program;
    l->state = (State){list_new(l->context), false};
    add_parameters(l);
    g_ptr_array_extend(l->prologue, program->body, NULL, NULL);
    program->body = l->prologue;
    program->body = replace_statements(l, program->body, expand_declaration, NULL);
    drop_needless_snapshots(l);
    flatten_walked_arrays(l);
    drop_unread_bookkeeping(l);
    unswitch_selectors(l);
    drop_unread_bookkeeping(l);
    check_parameter_extents(l);
    add_pins(l);
    add_host_file(l);
    finish_outside_calls(l);
}
