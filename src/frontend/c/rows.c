/* Arrays of pointers. A few pointers set one by one are a table, with a cell each. Pointers set
 * in a loop are rows: a[j] is a function of j, and rows allocated one by one become one array
 * with one more dimension. */
#include "frontend/c/lower.h"
#include "ir/linear.h"

#include <string.h>

typedef struct {
    Store *pointers;
    Expr *index[MAX_RANK]; /* where it was stored, or a placeholder for every position */
    Aim aim;               /* in the scalars of that moment */
    Aim frozen;            /* in scalars that will not change */
    Position at;
    /* For a[j] = a[j - 1] + n: the read of a[j - 1], in terms of a stride still to be found. */
    Var *stride;
    Expr *stride_value;
    bool is_guess;
} Row;

static G_NORETURN void give_up(Lowering *l, const Store *pointers, const char *why)
{
    learn(l, pointers->site, LESSON_IS_TABLE);
    REFUSE(l,
           "set each row once, in a loop, to a malloc of one size or to an offset into one block",
           "the pointers in '%s' do not form a grid: %s", pointers->name, why);
}

static bool is_placeholder(Lowering *l, const Expr *index)
{
    return expr_is_scalar(index) && has_trait(l, index->var, TRAIT_PLACEHOLDER);
}

static bool is_pattern(Lowering *l, const Row *row)
{
    for (int d = 0; d < row->pointers->rank; d++)
        if (is_placeholder(l, row->index[d]))
            return true;
    return false;
}

/* What `row` says of the pointer at `at`, or NULL. */
static Aim *instance(Lowering *l, const Row *row, const Aim *pattern, Expr *const *at)
{
    Aim *aim = aim_copy(l, pattern);
    for (int d = 0; d < row->pointers->rank; d++) {
        if (!is_placeholder(l, row->index[d])) {
            if (!same_size(l, row->index[d], at[d]))
                return NULL;
            continue;
        }
        for (int e = 0; e < aim->store->rank; e++)
            aim->at[e] = expr_substitute(aim->at[e], row->index[d]->var, at[d]);
    }
    return aim;
}

static Aim *row_pattern(Lowering *l, const Store *pointers, Expr *const *at)
{
    FOR_EACH_REVERSED (Row, row, l->rows) {
        Aim *aim = row->pointers == pointers ? instance(l, row, &row->frozen, at) : NULL;
        if (aim)
            return aim;
    }
    return NULL;
}

static Row *add_row(Lowering *l, const Aim *place, const Aim *aim)
{
    Row *row = NEW(l->context, Row);
    *row = (Row){.pointers = place->store, .aim = *aim, .frozen = *aim, .at = l->at};
    for (int d = 0; d < place->store->rank; d++)
        row->index[d] = plain_size(l, place->at[d]);
    for (int d = 0; d < aim->store->rank; d++) {
        row->aim.at[d] = plain_size(l, aim->at[d]);
        row->frozen.at[d] = freeze(l, aim->at[d]);
    }
    aim->store->is_behind_rows = true;
    g_ptr_array_add(l->rows, row);
    return row;
}

/* Supposes that the rows follow the one that is set, evenly spaced. */
static Aim *guess_row(Lowering *l, const Aim *place)
{
    FOR_EACH (Row, first, l->rows) {
        int last = first->aim.store->rank - 1;
        if (first->pointers != place->store || place->store->rank != 1 || last < 0 ||
            l->loops->len == 0)
            continue;
        Var *stride = scalar_new(l, "stride", TYPE_LONG, TRAIT_FIXED);
        Expr *rows = expr_binary(EXPR_SUB, place->at[0], first->index[0]);
        Aim aim = first->frozen;
        aim.at[last] =
            expr_binary(EXPR_ADD, aim.at[last], expr_binary(EXPR_MUL, rows, expr_var(stride)));
        Row *guess = add_row(l, place, &aim);
        guess->stride = stride;
        guess->is_guess = true;
        return aim_copy(l, &aim);
    }
    give_up(l, place->store, "this one is read before it is set");
}

static void confirm_guess(Lowering *l, Row *row)
{
    FOR_EACH (Row, guess, l->rows) {
        int last = row->aim.store->rank - 1;
        if (!guess->is_guess || guess->pointers != row->pointers ||
            guess->aim.store != row->aim.store ||
            !same_size(l, expr_plus(guess->index[0], 1), row->index[0]))
            continue;
        row->stride = guess->stride;
        row->stride_value =
            expr_simplify(expr_binary(EXPR_SUB, row->aim.at[last], guess->aim.at[last]));
        row->aim = guess->aim;
        row->index[0] = guess->index[0];
        g_ptr_array_remove_index(l->rows, guess_at);
        return;
    }
}

static bool same_aim(Lowering *l, const Aim *a, const Aim *b)
{
    for (int d = 0; a->store == b->store && d < a->store->rank; d++)
        if (!same_size(l, expr_plus(a->at[d], 1), expr_plus(b->at[d], 1)))
            return false;
    return a->store == b->store;
}

static bool are_apart(const Row *a, const Row *b)
{
    long difference;
    for (int d = 0; d < a->pointers->rank; d++)
        if (expr_difference(a->index[d], b->index[d], &difference) && difference != 0)
            return true;
    return false;
}

/* What is set twice must be set alike, since rows are the same at all times. */
static void check_agreement(Lowering *l, const Row *row, bool is_final)
{
    FOR_EACH (Row, other, l->rows) {
        if (other == row || other->pointers != row->pointers || other->is_guess ||
            are_apart(row, other) || (!is_final && !is_pattern(l, other)))
            continue;
        const Row *general = is_pattern(l, other) ? other : row;
        const Row *special = general == row ? other : row;
        Aim *expected = instance(l, general, &general->aim, special->index);
        if (!expected || !same_aim(l, expected, &special->aim))
            give_up(l, row->pointers, "some are set twice");
    }
}

static void store_row(Lowering *l, const Aim *place, GPtrArray *aims)
{
    Aim *target = NULL;
    FOR_EACH (Aim, aim, aims) {
        if (aim->store == l->null)
            continue;
        if (target || aim->store->kind != STORE_MEMORY || !aim->store->element)
            give_up(l, place->store, "this one may aim at several things");
        target = aim;
    }
    place->store->is_cleared = !target;
    if (!target)
        return;
    target = aim_copy(l, target);
    target->when = NULL;
    Row *row = add_row(l, place, target);
    confirm_guess(l, row);
    check_agreement(l, row, l->loops->len == 0);
}

static GPtrArray *load_from_table(Lowering *l, const Store *table, Expr *position)
{
    GPtrArray *aims = list_new(l->context);
    FOR_EACH (Cell, cell, table->cells) {
        Expr *when = expr_binary(EXPR_EQ, position, integer(l, cell_at));
        if (expr_is_integer(when, 0))
            continue;
        GPtrArray *own = cell_load(l, cell);
        FOR_EACH (Aim, aim, own)
            aim->when = conjunction(when->kind == EXPR_INTEGER ? NULL : when, aim->when);
        g_ptr_array_extend(aims, own, NULL, NULL);
    }
    return aims;
}

GPtrArray *pointer_array_load(Lowering *l, const Aim *place)
{
    Store *pointers = place->store;
    if (pointers->cells)
        return load_from_table(
            l, pointers, selecting_index(l, position_in_store(l, place), pointers->cells->len));
    if (pointers->is_cleared)
        give_up(l, pointers, "some are NULL");
    Aim *aim = row_pattern(l, pointers, place->at);
    return aiming(l, NULL, aim ? aim : guess_row(l, place)).aims;
}

void pointer_array_store(Lowering *l, const Aim *place, GPtrArray *aims)
{
    Store *pointers = place->store;
    if (!pointers->cells) {
        store_row(l, place, aims);
        return;
    }
    Expr *position = plain_size(l, position_in_store(l, place));
    if (position->kind != EXPR_INTEGER) {
        learn(l, pointers->site, LESSON_IS_ROWS);
        if (knows_lesson(l, pointers->site, LESSON_IS_TABLE))
            learn_to_unroll(l, position);
    }
    FOR_EACH (Cell, cell, pointers->cells) {
        Expr *when = expr_binary(EXPR_EQ, position, integer(l, cell_at));
        if (expr_is_integer(when, 1)) {
            cell_store(l, cell, aims);
        } else if (when->kind != EXPR_INTEGER) {
            Fork fork = fork_begin(l, when);
            cell_store(l, cell, aims);
            fork_end(l, &fork);
        }
    }
}

static Expr *placeholder(Lowering *l)
{
    return expr_var(scalar_new(l, "row", TYPE_LONG, TRAIT_FIXED | TRAIT_PLACEHOLDER));
}

void add_input_rows(Lowering *l, Store *pointers, Store *target)
{
    Aim place = {.store = pointers}, *aim = start_of(l, NULL, target).aims->pdata[0];
    for (int d = 0; d < pointers->rank; d++)
        aim->at[d] = place.at[d] = placeholder(l);
    pointers->cells = NULL;
    add_row(l, &place, aim);
}

/* A loop that has set rows. */
typedef struct {
    Lowering *l;
    Stmt *loop;
    State inside, outside;
    GPtrArray *written, *promoted;
    int first_id;
    Expr *index; /* the position of the rows that one pass allocates */
    Store *leaf;
} Gathering;

static void prepend(Expr **list, int count, Expr *first)
{
    memmove(list + 1, list, count * sizeof(Expr *));
    list[0] = first;
}

static Expr *with_leading_index(Expr *expr, void *data)
{
    Gathering *g = data;
    if (expr->kind != EXPR_LOAD || expr->var != g->leaf->var)
        return expr;
    Expr *at[MAX_RANK + 1];
    memcpy(at, expr->operands, expr->count * sizeof(Expr *));
    prepend(at, expr->count, g->index);
    return expr_at(expr_load(expr->var, at), expr->at);
}

static void refuse_whole_use(Stmt *stmt, void *data)
{
    Gathering *g = data;
    bool is_used =
        stmt->kind == STMT_SWAP && (stmt->var == g->leaf->var || stmt->other == g->leaf->var);
    for (guint k = 0; stmt->host && k < stmt->host->arguments->len; k++)
        is_used |= ((HostArgument *)stmt->host->arguments->pdata[k])->array == g->leaf->var;
    if (is_used)
        refuse(g->l->context, stmt->at, "allocate all the rows first, in a loop of their own",
               "a row of '%s' is used as a whole in the loop that allocates it", g->leaf->name);
}

/* `size`, as scalars fixed before the loop. */
static Expr *hoisted(Gathering *g, const Store *pointers, Expr *size)
{
    g->l->state = g->inside;
    size = plain_size(g->l, size);
    if (expr_uses_any(size, g->written) || expr_reads_array(size))
        give_up(g->l, pointers, "the rows differ in length or in spacing");
    g->l->state = g->outside;
    return freeze(g->l, size);
}

static void add_dimension(Gathering *g, const Store *pointers, Store *store, Expr *extent)
{
    if (store->cells || store->rank == MAX_RANK || store->kind != STORE_MEMORY)
        give_up(g->l, pointers, "each leads to further pointers");
    for (int d = 0; d < store->rank; d++)
        store->extents[d] = hoisted(g, pointers, store->extents[d]);
    prepend(store->extents, store->rank++, extent);
    store->first++;
    g_ptr_array_add(g->promoted, store);
    if (store->var) {
        g->leaf = store;
        block_walk(g->loop->body, refuse_whole_use, g);
        store->var->rank = store->rank;
        memcpy(store->var->extents, store->extents, sizeof store->extents);
        block_map(g->loop->body, with_leading_index, g);
    }
    for (guint k = 0; store->members && k < store->members->len; k++)
        add_dimension(g, pointers, store->members->pdata[k], extent);
    FOR_EACH (Row, row, g->l->rows) {
        if (row->pointers == store)
            prepend(row->index, store->rank - 1, g->index);
        if (row->aim.store == store)
            prepend(row->aim.at, store->rank - 1, g->index);
    }
}

/* The dimension of `row` that the loop moves along, or -1. */
static int moving_dimension(Gathering *g, const Row *row)
{
    int moving = -1;
    for (int d = 0; d < row->pointers->rank; d++) {
        if (!expr_uses_any(row->index[d], g->written))
            continue;
        if (moving >= 0)
            give_up(g->l, row->pointers, "one loop moves along two of its dimensions");
        moving = d;
    }
    return moving;
}

/* Makes what each pass allocates for `row` a slice of one array. Returns whether there was any. */
static bool promote(Gathering *g, Row *row)
{
    Lowering *l = g->l;
    Store *target = root_of(row->aim.store);
    int d = moving_dimension(g, row);
    if (target->id < g->first_id || list_has(g->promoted, target) || d < 0)
        return false;
    if (!target->bytes || (g->index && !same_size(l, g->index, row->index[d])))
        give_up(l, row->pointers, "one pass allocates several rows");
    g->index = row->index[d];
    add_dimension(g, row->pointers, target, hoisted(g, row->pointers, row->pointers->extents[d]));
    g_hash_table_insert(l->declarations, target->declaration, l->null);
    declare_store(l, target);
    return true;
}

/* The scalar that only the loop's last statement assigns, and that `index` is an offset from. */
static Var *counter_in(Gathering *g, Linear *index)
{
    Block *body = g->loop->body;
    Stmt *last = body->len ? body->pdata[body->len - 1] : NULL;
    if (!last || last->kind != STMT_ASSIGN || !expr_is_scalar(last->target))
        return NULL;
    GPtrArray *earlier = list_new(g->l->context);
    for (guint k = 0; k + 1 < body->len; k++)
        stmt_collect_writes(body->pdata[k], earlier);
    Var *counter = last->target->var;
    return !list_has(earlier, counter) && linear_take(index, counter) == 1 ? counter : NULL;
}

static void generalise(Gathering *g, Row *row)
{
    Lowering *l = g->l;
    int d = moving_dimension(g, row);
    if (row->is_guess)
        give_up(l, row->pointers, "one is read before it is set");
    if (d < 0 && row->pointers->id >= g->first_id)
        return;
    Var *counter = NULL;
    Expr *solution = NULL;
    if (d >= 0) {
        Linear rest = linear_of(row->index[d]);
        counter = counter_in(g, &rest);
        if (!counter)
            give_up(l, row->pointers, "the loop does not simply count through them");
        row->index[d] = placeholder(l);
        solution = expr_binary(EXPR_SUB, row->index[d], linear_expr(&rest));
    } else if (root_of(row->aim.store)->id >= g->first_id) {
        give_up(l, row->pointers, "one is allocated in every pass of a loop");
    }
    row->frozen = row->aim;
    for (int e = 0; e < row->aim.store->rank; e++) {
        Expr *at = counter ? expr_substitute(row->aim.at[e], counter, solution) : row->aim.at[e];
        row->aim.at[e] = at =
            row->stride ? expr_substitute(at, row->stride, row->stride_value) : at;
        row->frozen.at[e] = hoisted(g, row->pointers, at);
    }
    if (row->stride)
        assign(l, expr_var(row->stride), hoisted(g, row->pointers, row->stride_value));
    row->stride = NULL;
}

void gather_rows(Lowering *l, Stmt *loop, State after, guint first_row, int first_id)
{
    if (l->rows->len == first_row)
        return;
    Gathering g = {l,        loop, l->state, after, list_new(l->context), list_new(l->context),
                   first_id, NULL, NULL};
    stmt_collect_writes(loop, g.written);
    l->state = after;
    for (bool is_growing = true; is_growing;) {
        is_growing = false;
        for (guint k = first_row; k < l->rows->len; k++) {
            l->at = ((Row *)l->rows->pdata[k])->at;
            is_growing |= promote(&g, l->rows->pdata[k]);
        }
    }
    for (guint k = first_row; k < l->rows->len; k++) {
        l->at = ((Row *)l->rows->pdata[k])->at;
        generalise(&g, l->rows->pdata[k]);
    }
    for (guint k = first_row; k < l->rows->len; k++)
        check_agreement(l, l->rows->pdata[k], true);
}

Store *paired_rows(Lowering *l, const Store *a, const Store *b, Store **other)
{
    Expr *anywhere[MAX_RANK];
    for (int d = 0; d < a->rank; d++)
        anywhere[d] = placeholder(l);
    Aim *left = row_pattern(l, a, anywhere), *right = row_pattern(l, b, anywhere);
    if (!left || !right || left->store == right->store || left->store->rank != right->store->rank)
        return NULL;
    *other = right->store;
    right->store = left->store;
    return same_aim(l, left, right) ? left->store : NULL;
}

Store *rows_target_of(Lowering *l, const Store *pointers)
{
    FOR_EACH (Row, row, l->rows)
        if (row->pointers == pointers)
            return row->aim.store;
    return NULL;
}
