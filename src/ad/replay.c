/* A pass that is run again must leave no trace: it prints nothing, and adds to no sum that
 * outlives it. What it got from the host, it takes from a log. */
#include "ad/reverse.h"

typedef struct {
    GPtrArray *settled;
    bool has_time_loop, tapes_arrays;
} Effects;

static void note_effects(Stmt *stmt, void *data)
{
    Effects *effects = data;
    if (stmt->kind == STMT_SETTLE)
        g_ptr_array_add(effects->settled, stmt->var);
    effects->has_time_loop |= stmt->is_time_loop;
    effects->tapes_arrays |= stmt->kind == STMT_PUSH && stmt->var->rank && !stmt->var->primal;
}

static bool has_results(const HostCall *host)
{
    FOR_EACH (HostArgument, argument, host->arguments)
        if (argument->is_written)
            return true;
    return false;
}

static void silence(Block *block, const GPtrArray *settled)
{
    for (guint k = block ? block->len : 0; k--;) {
        Stmt *stmt = block->pdata[k];
        bool is_open_sum = stmt->kind == STMT_REDUCE && stmt->reduction == EXPR_ADD &&
                           !list_has(settled, stmt->var);
        if ((stmt->host && !has_results(stmt->host)) || is_open_sum)
            g_ptr_array_remove_index(block, k);
        silence(stmt->body, settled);
        silence(stmt->otherwise, settled);
    }
}

/* Besides the time loop and those around it, any outermost loop may be long: a spin-up, say. */
void add_replay(const Reverser *reverser, Stmt *forward, Stmt *backward)
{
    Context *context = reverser->context;
    if (reverser->is_scalar_code || (forward->kind != STMT_FOR && forward->kind != STMT_WHILE))
        return;
    Effects effects = {list_new(context), false, false};
    stmt_walk(forward, note_effects, &effects);
    if (!effects.has_time_loop && (reverser->is_in_loop || !effects.tapes_arrays))
        return;
    Stmt *replay = forward->replay = stmt_new(context, STMT_REPLAY, forward->at);
    replay->var = forward->var;
    replay->first = forward->first;
    replay->step = forward->step;
    replay->label = (int)reverser->replays->len;
    replay->body = block_copy(context, forward->body);
    silence(replay->body, effects.settled);
    g_ptr_array_insert(backward->body, 0, replay);
    if (!reverser->is_in_loop)
        g_ptr_array_add(reverser->replays, replay);
}
