/* Joins neighbouring kernels over one box. A kernel reads the old versions of what it writes, so
 * only a value that passes between different iterations keeps two apart. */
#include "analysis/kernel/shape.h"
#include "analysis/kernel/tidy.h"
#include "schedule/schedule.h"

/* Beyond this, a loop runs out of registers and of streams that the hardware can follow. */
enum { MOST_PORTS = 32 };

static bool same_box(const Kernel *a, const Kernel *b)
{
    if (a->loop_count != b->loop_count)
        return false;
    for (int l = 0; l < a->loop_count; l++) {
        const KernelLoop *x = &a->loops[l], *y = &b->loops[l];
        if (x->step != y->step || x->is_pinned != y->is_pinned || x->kind != y->kind ||
            x->kind == LOOP_SERIAL || x->is_descending != y->is_descending ||
            x->is_whole != y->is_whole || x->index->type != y->index->type ||
            !is_equal(x->first, y->first) || !is_equal(x->last, y->last))
            return false;
    }
    return true;
}

static bool stores_alike(const Stmt *stmt, const Expr *target)
{
    FOR_EACH (Stmt, store, stmt->body)
        if (is_store(store) && !store->target->var->is_pointwise &&
            same_extents(store->target->var, target->var) && same_subscripts(store->target, target))
            return true;
    return false;
}

/* The engine drops iterations that would store out of bounds. Whether `other` would lose none. */
static bool spares_iterations_of(const Stmt *stmt, const Stmt *other)
{
    FOR_EACH (Stmt, store, stmt->body)
        if (is_store(store) && !store->target->var->is_pointwise &&
            !kernel_stays_in_bounds(stmt->kernel, store->target) &&
            !stores_alike(other, store->target))
            return false;
    return true;
}

static Expr *forward_store(Expr *expr, void *values)
{
    Expr *value = expr_is_element(expr) ? g_hash_table_lookup(values, expr->var) : NULL;
    return value ? value : expr;
}

static int shared_reads(Context *context, Stmt *a, Stmt *b)
{
    GPtrArray *reads = stmt_read_vars(context, a);
    int count = 0;
    FOR_EACH (Var, var, stmt_read_vars(context, b))
        count += var->rank && list_has(reads, var);
    return count;
}

static bool writes_array_of(Context *context, Stmt *kernel, Stmt *other)
{
    FOR_EACH (Var, var, stmt_written_vars(context, kernel))
        if (var->rank && stmt_mentions(other, var))
            return true;
    return false;
}

/* `second` with the indices of `first`, or NULL if the two cannot be one kernel. */
static Stmt *matched(Context *context, Stmt *first, const Stmt *second)
{
    const Kernel *a = first->kernel, *b = second->kernel;
    if (!a || !b || !a->home || !b->home || !same_box(a, b))
        return NULL;
    Stmt *copy = kernel_clone(context, second);
    Var *between[MAX_RANK]; /* the two may use the same indices in another order */
    for (int l = 0; l < 2 * a->loop_count; l++) {
        int k = l % a->loop_count;
        Var *from = l == k ? b->loops[k].index : between[k];
        Var *to = l == k ? between[k] = var_like(from, from->name) : a->loops[k].index;
        block_substitute(copy->body, from, expr_var(to));
        copy->kernel->home = expr_substitute(copy->kernel->home, from, expr_var(to));
        copy->kernel->loops[k].index = to;
    }
    if (!spares_iterations_of(first, copy) || !spares_iterations_of(copy, first))
        return NULL;
    FOR_EACH (Expr, element, stmt_elements(context, copy)) {
        const Expr *target = kernel_target(first, element->var);
        if (target && (!same_subscripts(target, element) || !kernel_is_parallel(a)))
            return NULL;
    }
    if (!kernel_is_parallel(a) && writes_array_of(context, copy, first))
        return NULL;
    bool fits = (int)(kernel_ports(context, first)->len + kernel_ports(context, copy)->len) -
                    shared_reads(context, first, copy) <=
                MOST_PORTS;
    return fits && same_subscripts(a->home, copy->kernel->home) ? copy : NULL;
}

static void join(Context *context, Stmt *first, Stmt *second)
{
    GHashTable *values = table_new(context);
    Block *body = list_new(context), *stores = list_new(context);
    FOR_EACH (Stmt, stmt, first->body) {
        if (!is_store(stmt)) {
            g_ptr_array_add(body, stmt);
            continue;
        }
        Var *array = stmt->target->var;
        Expr *value = expr_var(var_new(context, array->name, array->type, stmt->at));
        g_ptr_array_add(body, stmt_assign(value, stmt->value, stmt->at));
        g_hash_table_insert(values, array, value);
        if (!kernel_target(second, array))
            g_ptr_array_add(stores, stmt_assign(stmt->target, value, stmt->at));
    }
    FOR_EACH (Stmt, stmt, second->body)
        if (is_store(stmt))
            stmt->value = expr_map(stmt->value, forward_store, values);
        else
            stmt_map(stmt, forward_store, values);
    g_ptr_array_extend(body, second->body, NULL, NULL);
    g_ptr_array_extend(body, stores, NULL, NULL);
    first->body = body;
    if (g_strcmp0(first->at.file, second->at.file) == 0)
        first->last_line = MAX(first->last_line, second->last_line);
    first->phase = first->phase ? first->phase : second->phase;
    kernel_tidy(context, first);
}

/* A kernel may go back past one other, to join a kernel that loads the same arrays. */
static guint place_to_join(Context *context, const Block *block, guint k)
{
    enum { FURTHEST = 2, LEAST_SHARED = 2 };
    Stmt *own = block->pdata[k], *before = block->pdata[k - 1];
    Stmt *further = k >= FURTHEST ? block->pdata[k - FURTHEST] : NULL;
    if (!further || !further->kernel || !before->kernel || !own->kernel ||
        further->phase != own->phase)
        return k - 1;
    int shared = shared_reads(context, further, own);
    bool goes_back = shared >= LEAST_SHARED && shared > shared_reads(context, before, own) &&
                     !writes_array_of(context, own, before) &&
                     !writes_array_of(context, before, own) && matched(context, further, own);
    return goes_back ? k - FURTHEST : k - 1;
}

/* What others can see of a statement's writes. */
static bool changes_what_is_in(Context *context, Stmt *stmt, Stmt *other)
{
    FOR_EACH (Var, var, stmt_written_vars(context, stmt))
        if ((var->rank || !stmt->kernel) && stmt_mentions(other, var))
            return true;
    return false;
}

static bool conflict(Context *context, Stmt *a, Stmt *b)
{
    return changes_what_is_in(context, a, b) || changes_what_is_in(context, b, a);
}

static bool commutes(Context *context, Stmt *stmt, const Block *others)
{
    FOR_EACH (Stmt, other, others)
        if (conflict(context, stmt, other))
            return false;
    return true;
}

static bool shares_arrays(Context *context, Stmt *first, Stmt *second)
{
    return shared_reads(context, first, second) || writes_array_of(context, first, second);
}

static bool is_kind_at(const Block *block, guint place, StmtKind kind)
{
    return place < block->len && ((Stmt *)block->pdata[place])->kind == kind;
}

/* Puts what goes with a kernel that has joined the one at `place` around that one. */
static void regroup(Block *block, guint place, const Block *moving, const Stmt *joined)
{
    FOR_EACH (Stmt, stmt, moving)
        g_ptr_array_remove(block, stmt);
    FOR_EACH (Stmt, stmt, moving) {
        if (stmt == joined)
            for (place++; is_kind_at(block, place, STMT_REDUCE);)
                place++;
        else
            g_ptr_array_insert(block, (gint)place++, stmt);
    }
}

/* A sum that the program reads makes the engine run what is queued, so each dot product of a solver
 * would be a pass over memory. A kernel goes back past scalar work, taking its reductions and their
 * starting values, to join one that has its arrays at hand. */
static bool join_further_back(Context *context, Block *block, guint k)
{
    enum { FURTHEST = 24 };
    Stmt *own = block->pdata[k];
    Block *moving = list_new(context), *others = list_new(context);
    g_ptr_array_add(moving, own);
    guint end = k + 1;
    for (; is_kind_at(block, end, STMT_REDUCE); end++) {
        g_ptr_array_add(moving, block->pdata[end]);
        g_ptr_array_add(others, block->pdata[end]);
    }
    for (guint place = k; place-- && k - place <= FURTHEST;) {
        Stmt *stmt = block->pdata[place];
        Stmt *second =
            stmt->kernel && shares_arrays(context, stmt, own) && commutes(context, stmt, others)
                ? matched(context, stmt, own)
                : NULL;
        if (second) {
            join(context, stmt, second);
            regroup(block, place, moving, own);
            return true;
        }
        bool is_scalar =
            stmt->kind == STMT_ASSIGN || stmt->kind == STMT_REDUCE || stmt->kind == STMT_SETTLE;
        if (!is_scalar && !(stmt->kernel && stmt->kernel->loop_count == own->kernel->loop_count))
            return false;
        if (commutes(context, stmt, moving))
            continue;
        if (stmt->kind != STMT_ASSIGN || stmt->value->kind != EXPR_REAL)
            return false;
        g_ptr_array_insert(moving, 0, stmt);
        g_ptr_array_add(others, stmt);
    }
    return false;
}

static bool is_on_edge(const Stmt *stmt)
{
    for (int l = 0; stmt->kernel && stmt->kernel->home && l < stmt->kernel->loop_count; l++)
        if (stmt->kernel->loops[l].is_pinned)
            return true;
    return false;
}

/* On an edge, a launch and its messages cost more than its work. So the kernels that set one edge
 * of several arrays are joined, though those of other edges lie between. */
static bool join_same_edge(Context *context, Block *block, guint k)
{
    enum { FURTHEST = 32 };
    Stmt *own = block->pdata[k];
    for (guint place = k; place-- && k - place <= FURTHEST && is_on_edge(block->pdata[place]);) {
        Stmt *stmt = block->pdata[place];
        Stmt *second = same_extents(stmt->kernel->home->var, own->kernel->home->var)
                           ? matched(context, stmt, own)
                           : NULL;
        if (second) {
            join(context, stmt, second);
            g_ptr_array_remove_index(block, k);
            return true;
        }
        if (conflict(context, stmt, own))
            return false;
    }
    return false;
}

void fuse_kernels(Context *context, Block *block)
{
    for (guint k = 1; k < block->len; k++) {
        Stmt *first = block->pdata[place_to_join(context, block, k)];
        Stmt *second = matched(context, first, block->pdata[k]);
        if (second) {
            join(context, first, second);
            g_ptr_array_remove_index(block, k--);
        } else if (is_kind_at(block, k, STMT_KERNEL) && is_kind_at(block, k + 1, STMT_REDUCE)) {
            k -= join_further_back(context, block, k);
        } else if (is_on_edge(block->pdata[k])) {
            k -= join_same_edge(context, block, k);
        }
    }
}

void fuse_ordered_sums(Context *context, Block *block)
{
    for (guint k = 1; k < block->len; k++) {
        const Stmt *stmt = block->pdata[k];
        if (stmt->kernel && !kernel_is_parallel(stmt->kernel))
            k -= join_further_back(context, block, k);
    }
}
