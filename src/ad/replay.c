/* A pass that is run again must leave no trace: it prints nothing, and adds to no sum that
 * outlives it. */
#include "ad/reverse.h"

typedef struct {
    GPtrArray *declared, *swapped, *settled;
    bool asks_host;
} Effects;

static void note_effects(Stmt *stmt, void *data)
{
    Effects *effects = data;
    if (stmt->kind == STMT_DECLARE)
        g_ptr_array_add(effects->declared, stmt->var);
    if (stmt->kind == STMT_SWAP)
        stmt_collect_writes(stmt, effects->swapped);
    if (stmt->kind == STMT_SETTLE)
        g_ptr_array_add(effects->settled, stmt->var);
    for (guint k = 0; stmt->host && k < stmt->host->arguments->len; k++)
        effects->asks_host |= ((HostArgument *)stmt->host->arguments->pdata[k])->is_written;
}

static void silence(Block *block, const GPtrArray *settled)
{
    for (guint k = block ? block->len : 0; k--;) {
        Stmt *stmt = block->pdata[k];
        bool is_open_sum = stmt->kind == STMT_REDUCE && stmt->reduction == EXPR_ADD &&
                           !list_has(settled, stmt->var);
        if (stmt->kind == STMT_HOST || is_open_sum)
            g_ptr_array_remove_index(block, k);
        silence(stmt->body, settled);
        silence(stmt->otherwise, settled);
    }
}

void add_replay(Context *context, Stmt *forward, Stmt *backward)
{
    Effects effects = {list_new(context), list_new(context), list_new(context), false};
    stmt_walk(forward, note_effects, &effects);
    /* Such an array outlives its pass, and declaring it again would lose its adjoint. */
    FOR_EACH (Var, array, effects.declared)
        if (list_has(effects.swapped, array))
            return;
    if (effects.asks_host)
        return;
    Stmt *replay = forward->replay = stmt_new(context, STMT_REPLAY, forward->at);
    replay->var = forward->var;
    replay->first = forward->first;
    replay->step = forward->step;
    replay->body = block_copy(context, forward->body);
    silence(replay->body, effects.settled);
    g_ptr_array_insert(backward->body, 0, replay);
}
