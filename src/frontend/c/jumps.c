/* Labels and jumps. A jump carries what is known to its label. */
#include "frontend/c/lower.h"

/* A jump or, without a statement, the label's own place. */
typedef struct {
    Label *label;
    Stmt *jump;
    State state;
} Edge;

Label *jump_label(Lowering *l)
{
    Label *label = NEW(l->context, Label);
    *label = (Label){.id = l->context->next_id++, .first_edge = l->edges->len};
    return label;
}

Label *named_label(Lowering *l, Node *node)
{
    Label *label = g_hash_table_lookup(l->frame->labels, node->text);
    if (!label) {
        label = jump_label(l);
        label->first_edge = l->frame->on_return->first_edge;
        g_hash_table_insert(l->frame->labels, (void *)node->text, label);
    }
    return label;
}

static void add_edge(Lowering *l, Edge edge)
{
    Edge *own = NEW(l->context, Edge);
    *own = edge;
    g_ptr_array_add(l->edges, own);
}

static int count_edges(Lowering *l, const Label *label, bool are_jumps)
{
    int count = 0;
    for (guint k = label->first_edge; k < l->edges->len; k++) {
        Edge *edge = l->edges->pdata[k];
        count += edge->label == label && (edge->jump != NULL) == are_jumps;
    }
    return count;
}

static G_NORETURN void refuse_jump(Lowering *l, Position at)
{
    refuse(l->context, at, "put the label in the jump's own block, or in one around it",
           "this jump enters a block from outside");
}

void jump(Lowering *l, Label *label)
{
    if (l->state.is_dead)
        return;
    if (!label->is_open && count_edges(l, label, false) > 0)
        refuse_jump(l, l->at);
    Stmt *stmt = stmt_new(l->context, STMT_GOTO, l->at);
    stmt->label = label->id;
    emit(l, stmt);
    add_edge(l, (Edge){label, stmt, state_copy(l, l->state)});
    l->state.is_dead = true;
}

State join_edges(Lowering *l, Label *label, guint first_edge)
{
    State joined = {l->state.facts, true};
    for (guint k = first_edge; k < l->edges->len; k++) {
        Edge *edge = l->edges->pdata[k];
        if (edge->label == label && edge->jump)
            joined = state_join(l, joined, edge->state);
    }
    return joined;
}

/* Removes the jumps to `label` that end `block`, and returns how many. */
static int drop_final_jumps(Block *block, int label)
{
    Stmt *last = block->len ? block->pdata[block->len - 1] : NULL;
    if (last && last->kind == STMT_IF)
        return drop_final_jumps(last->body, label) + drop_final_jumps(last->otherwise, label);
    if (!last || last->kind != STMT_GOTO || last->label != label)
        return 0;
    g_ptr_array_remove_index(block, block->len - 1);
    return 1 + drop_final_jumps(block, label);
}

void arrive(Lowering *l, Label *label)
{
    int jumps = count_edges(l, label, true);
    if (jumps > 0)
        l->state = state_join(l, l->state, join_edges(l, label, label->first_edge));
    if (label->is_open || (jumps > 0 && drop_final_jumps(l->block, label->id) < jumps)) {
        Stmt *stmt = stmt_new(l->context, STMT_LABEL, l->at);
        stmt->label = label->id;
        g_ptr_array_add(l->block, stmt);
    }
    add_edge(l, (Edge){.label = label});
}

static bool ends_in_jump(const Block *block, int label)
{
    const Stmt *last = block->len ? block->pdata[block->len - 1] : NULL;
    return last && last->kind == STMT_GOTO && last->label == label;
}

/* "if (c) return a; return b;" becomes one if with an else, which can be folded into a value. */
void arrive_from_returns(Lowering *l, Label *label, guint first)
{
    Block *block = l->block;
    FOR_EACH_REVERSED (Stmt, stmt, block) {
        if (stmt_at < first ||
            (stmt->kind != STMT_IF && stmt->kind != STMT_ASSIGN && stmt->kind != STMT_GOTO))
            break;
        if (stmt->kind != STMT_IF || !ends_in_jump(stmt->body, label->id))
            continue;
        while (block->len > stmt_at + 1)
            g_ptr_array_add(stmt->otherwise, g_ptr_array_steal_index(block, stmt_at + 1));
    }
    arrive(l, label);
}

void check_jumps_landed(Lowering *l, guint first_edge, int first_id)
{
    GHashTable *placed = table_new(l->context);
    for (guint k = l->edges->len; k-- > first_edge;) {
        Edge *edge = l->edges->pdata[k];
        if (!edge->jump)
            g_hash_table_add(placed, edge->label);
    }
    /* Only jumps out of the function, to the program's end, are still of use. */
    guint kept = first_edge;
    for (guint k = first_edge; k < l->edges->len; k++) {
        Edge *edge = l->edges->pdata[k];
        if (edge->label->id < first_id)
            l->edges->pdata[kept++] = edge;
        else if (!g_hash_table_contains(placed, edge->label))
            refuse_jump(l, edge->jump->at);
    }
    g_ptr_array_set_size(l->edges, (int)kept);
}
