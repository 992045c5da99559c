#include "layout/operations.h"

/* A division and a call, in the latencies of an addition. */
enum { DIVIDE_LATENCY = 4, CALL_LATENCY = 12 };
/* Assumed of a loop inside an iteration. */
enum { INNER_TRIPS = 8, MOST_INNER_TRIPS = 1 << 12 };

typedef struct {
    YlWork work;
    const Var *inner;   /* the index, if there is a loop */
    GHashTable *seen;   /* an expression to its depth */
    GHashTable *depths; /* a scalar to its depth */
    int weight;
} Tally;

static bool is_cheap_call(const char *function)
{
    return g_strv_contains((const char *[]){"fabs", "fma", "fmin", "fmax", "copysign", "floor",
                                            "ceil", "trunc", "rint", NULL},
                           function);
}

/* Counts the node itself, and returns its latency. */
static int count_node(Tally *tally, const Expr *expr)
{
    YlWork *work = &tally->work;
    double weight = tally->weight * (expr->type == TYPE_FLOAT ? 0.5 : 1);
    bool is_call = expr->kind == EXPR_CALL && !is_cheap_call(expr->function);
    if (expr->kind == EXPR_LOAD) {
        work->accesses += weight;
        return 0;
    }
    if (expr->kind == EXPR_DIV || (is_call && g_str_equal(expr->function, "sqrt"))) {
        work->divides += weight;
        return DIVIDE_LATENCY;
    }
    *(is_call ? &work->calls : &work->operations) += weight;
    return is_call ? CALL_LATENCY : 1;
}

static int load_depth(const Tally *tally, const Expr *load)
{
    bool varies = !tally->inner || tally->weight > 1;
    g_autoptr(GPtrArray) vars = g_ptr_array_new();
    for (int d = 0; d < load->count; d++)
        expr_collect_vars(load->operands[d], vars);
    FOR_EACH (Var, var, vars)
        varies |= var->rank || g_hash_table_lookup(tally->depths, var);
    return load->is_carried ? 2 : varies;
}

/* Returns the depth of `expr`: 0 if it is the same in every iteration, 1 if it needs no carried
 * value, and else 2 more than the latency from one. */
static int count_expr(Tally *tally, Expr *expr)
{
    void *known = NULL;
    if (expr_is_scalar(expr))
        return GPOINTER_TO_INT(g_hash_table_lookup(tally->depths, expr->var));
    if (g_hash_table_lookup_extended(tally->seen, expr, NULL, &known))
        return GPOINTER_TO_INT(known);
    int depth = expr->kind == EXPR_LOAD ? load_depth(tally, expr) : 0;
    for (int k = 0; k < expr->count && expr->kind != EXPR_LOAD; k++) {
        int operand = count_expr(tally, expr->operands[k]);
        depth = MAX(depth, operand);
    }
    int latency = depth ? count_node(tally, expr) : 0;
    depth += depth > 1 ? latency : 0;
    g_hash_table_insert(tally->seen, expr, GINT_TO_POINTER(depth));
    return depth;
}

static void count_block(Tally *tally, Block *block)
{
    FOR_EACH (Stmt, stmt, block) {
        int depth = stmt->value ? count_expr(tally, stmt->value) : 0, weight = tally->weight;
        if (stmt->target && expr_is_scalar(stmt->target)) {
            g_hash_table_insert(tally->depths, stmt->target->var,
                                GINT_TO_POINTER(MAX(depth, weight > 1)));
        } else if (stmt->target) {
            tally->work.accesses += weight * (stmt->target->type == TYPE_FLOAT ? 0.5 : 1);
            tally->work.carried_operations = MAX(tally->work.carried_operations, depth - 2);
        }
        if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE)
            tally->weight = MIN(weight * INNER_TRIPS, MOST_INNER_TRIPS);
        tally->work.has_control |= stmt->body != NULL;
        if (stmt->body)
            count_block(tally, stmt->body);
        if (stmt->otherwise)
            count_block(tally, stmt->otherwise);
        tally->weight = weight;
    }
}

YlWork count_work(const Stmt *stmt)
{
    g_autoptr(GHashTable) seen = g_hash_table_new((GHashFunc)expr_hash, expr_same);
    g_autoptr(GHashTable) depths = g_hash_table_new(NULL, NULL);
    Tally tally = {.seen = seen, .depths = depths, .weight = 1};
    for (int l = 0; l < stmt->kernel->loop_count; l++)
        if (!stmt->kernel->loops[l].is_pinned)
            tally.inner = stmt->kernel->loops[l].index;
    if (tally.inner)
        g_hash_table_insert(depths, (void *)tally.inner, GINT_TO_POINTER(1));
    count_block(&tally, stmt->body);
    return tally.work;
}
