/* Loops, written as such or with jumps. Each is lowered until what its head assumes holds. */
#include "frontend/c/lower.h"

#include <string.h>

enum { LONGEST_UNROLL = 64 };

static void collect_counters(Lowering *l, const Node *node, GPtrArray *vars)
{
    if (!node)
        return;
    bool assigns =
        node->kind == NODE_ASSIGN || node->kind == NODE_UPDATE || node->kind == NODE_POST_UPDATE;
    Binding *binding = assigns && node->children[0]->kind == NODE_NAME
                           ? g_hash_table_lookup(l->bindings, node->children[0]->symbol)
                           : NULL;
    if (binding && binding->store->var && !type_is_real(binding->store->var->type))
        list_add_once(vars, binding->store->var);
    for (int k = 0; k < node->count; k++)
        collect_counters(l, node->children[k], vars);
}

void learn_to_unroll(Lowering *l, Expr *index)
{
    FOR_EACH (Node, loop, l->loops) {
        GPtrArray *counters = list_new(l->context);
        collect_counters(l, loop->kind == NODE_LOOP ? loop->children[2] : NULL, counters);
        if (expr_uses_any(index, counters))
            learn(l, loop, LESSON_UNROLL);
    }
}

/* Lowers one pass of a loop, and returns what is known when the next begins. */
typedef State Pass(Lowering *l, Node *const *nodes, int count);

static void until_stable(Lowering *l, Pass *pass, Node *const *nodes, int count)
{
    State before_outer_loop = l->before_loop;
    l->before_loop = state_copy(l, l->state);
    /* This only saves passes: counters are sure to change. */
    GPtrArray *counters = list_new(l->context);
    for (int k = 0; k < count; k++)
        collect_counters(l, nodes[k], counters);
    FOR_EACH (Var, counter, counters)
        forget(l, counter);
    Block *outer = l->block;
    guint edges = l->edges->len, rows = l->rows->len;
    g_ptr_array_add(l->loops, nodes[0]);
    for (;;) {
        State head = state_copy(l, l->state);
        int first_id = l->context->next_id;
        l->block = list_new(l->context);
        State back = pass(l, nodes, count);
        if (!state_widen(l, &head, back, first_id))
            break;
        l->state = head;
        g_ptr_array_set_size(l->edges, (int)edges);
        g_ptr_array_set_size(l->rows, (int)rows);
    }
    g_ptr_array_remove_index(l->loops, l->loops->len - 1);
    l->before_loop = before_outer_loop;
    g_ptr_array_extend(outer, l->block, NULL, NULL);
    l->block = outer;
}

static void lower_body(Lowering *l, Node *loop)
{
    State before = state_copy(l, l->state);
    l->frame->on_continue = jump_label(l);
    lower_statement(l, loop->children[1]);
    arrive(l, l->frame->on_continue);
    int serial = l->pointer_serial;
    lower_statement(l, loop->children[2]);
    if (serial != l->pointer_serial && !l->state.is_dead)
        undo_permutation(l, before, G_MAXINT);
}

/* The condition at the top of a loop; if it has effects, they and the exit go into the body. */
static Expr *lower_test(Lowering *l, Node *condition, bool is_at_top)
{
    if (!condition || l->state.is_dead)
        return integer(l, 1);
    State before = state_copy(l, l->state);
    int first_id = l->context->next_id;
    Expr *test = evaluate_condition(l, condition);
    Expr *folded = is_at_top ? fold_block(l, l->block, test, first_id) : NULL;
    if (!folded) {
        jump_if(l, expr_unary(EXPR_NOT, test), l->frame->on_break);
        return integer(l, 1);
    }
    g_ptr_array_set_size(l->block, 0);
    l->state = before;
    return folded;
}

static State loop_pass(Lowering *l, Node *const *nodes, int count)
{
    (void)count;
    Node *node = nodes[0];
    Block *outer = l->block;
    State head = state_copy(l, l->state);
    guint first_row = l->rows->len;
    int first_id = l->context->next_id;
    Stmt *loop = stmt_while(integer(l, 1), node->at);
    loop->last_line = node->last_line;
    l->block = loop->body;
    if (node->kind == NODE_LOOP)
        loop->value = lower_test(l, node->children[0], true);
    if (expr_is_integer(loop->value, 0)) {
        l->block = outer;
        return (State){head.facts, true};
    }
    lower_body(l, node);
    if (node->kind == NODE_DO)
        lower_test(l, node->children[0], false);
    State back = l->state;
    l->block = outer;
    l->at = node->at;
    gather_rows(l, loop, head, first_row, first_id);
    g_ptr_array_add(outer, loop);
    l->state = (State){head.facts, loop->value->kind == EXPR_INTEGER};
    return back;
}

static bool has_node(const Node *node, NodeKind kind, const char *text)
{
    if (!node)
        return false;
    for (int k = 0; k < node->count; k++)
        if (has_node(node->children[k], kind, text))
            return true;
    return node->kind == kind && (!text || strcmp(node->text, text) == 0);
}

/* Runs the passes whose condition is known. Returns whether that was all of them. */
static bool unroll(Lowering *l, Node *loop)
{
    if (loop->kind != NODE_LOOP || !loop->children[0] || loop->children[0]->has_effects ||
        has_node(loop, NODE_LABEL, NULL))
        return false;
    for (int pass = 0; pass <= LONGEST_UNROLL && !l->state.is_dead; pass++) {
        Expr *condition = evaluate_condition(l, loop->children[0]);
        if (!expr_is_integer(condition, 1))
            return expr_is_integer(condition, 0);
        lower_body(l, loop);
    }
    return l->state.is_dead;
}

void lower_loop(Lowering *l, Node *loop)
{
    Frame outer = *l->frame;
    l->frame->on_break = jump_label(l);
    Node *condition = loop->children[0];
    if (loop->kind == NODE_DO && condition->kind == NODE_CONSTANT &&
        expr_is_integer(condition->constant, 0))
        lower_body(l, loop);
    else if (!knows_lesson(l, loop, LESSON_UNROLL) || !unroll(l, loop))
        until_stable(l, loop_pass, &loop, 1);
    arrive(l, l->frame->on_break);
    l->frame->on_break = outer.on_break;
    l->frame->on_continue = outer.on_continue;
}

static State jump_pass(Lowering *l, Node *const *nodes, int count)
{
    Label *label = named_label(l, nodes[0]);
    guint first_edge = l->edges->len;
    arrive(l, label);
    lower_statements(l, nodes + 1, count - 1);
    return join_edges(l, label, first_edge);
}

/* How many statements reach to the last jump back to the label that is the first; or 0. */
static int jump_loop_length(Node *const *nodes, int count)
{
    while (count > 0 && !has_node(nodes[count - 1], NODE_GOTO, nodes[0]->text))
        count--;
    return count;
}

int lower_jump_loop(Lowering *l, Node *const *nodes, int count)
{
    int length = jump_loop_length(nodes, count);
    for (int k = 1; k < length; k++)
        if (nodes[k]->kind == NODE_LABEL) {
            int inner = k + jump_loop_length(nodes + k, count - k);
            length = MAX(length, inner);
        }
    if (length == 0)
        return 0;
    Label *label = named_label(l, nodes[0]);
    l->at = nodes[0]->at;
    l->state = state_join(l, l->state, join_edges(l, label, label->first_edge));
    label->is_open = true;
    until_stable(l, jump_pass, nodes, length);
    label->is_open = false;
    return length;
}
