/* Emits statements, and follows what they make known about integers and pointers. */
#include "frontend/c/lower.h"

enum { LARGEST_FACT = 40 };

void emit(Lowering *l, Stmt *stmt)
{
    if (!l->state.is_dead)
        g_ptr_array_add(l->block, stmt);
}

void fail_if(Lowering *l, Expr *condition, const char *text)
{
    Stmt *failure = stmt_new(l->context, STMT_FAIL, l->at);
    Stmt *check = condition ? stmt_if(condition, l->at) : failure;
    failure->text = text;
    if (condition)
        g_ptr_array_add(check->body, failure);
    emit(l, check);
}

Expr *integer(Lowering *l, long value)
{
    return expr_integer(l->context, value);
}

static guint flags_of(GHashTable *table, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

static void add_flags(GHashTable *table, const void *key, guint flags)
{
    g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(flags_of(table, key) | flags));
}

bool has_trait(Lowering *l, const Var *var, Trait trait)
{
    return flags_of(l->traits, var) & trait;
}

void add_trait(Lowering *l, Var *var, Trait trait)
{
    add_flags(l->traits, var, trait);
}

bool knows_lesson(Lowering *l, const void *site, Lesson lesson)
{
    return flags_of(l->lessons, site) & lesson;
}

void learn(Lowering *l, const void *site, Lesson lesson)
{
    l->has_learnt |= !knows_lesson(l, site, lesson);
    add_flags(l->lessons, site, lesson);
}

void learn_quietly(Lowering *l, const void *site, Lesson lesson)
{
    add_flags(l->lessons, site, lesson);
}

const void *site_named(Lowering *l, const char *name)
{
    if (!g_hash_table_contains(l->sites, name))
        g_hash_table_add(l->sites, (void *)name);
    return g_hash_table_lookup(l->sites, name);
}

const void *site_in_frame(Lowering *l, const void *thing)
{
    return site_named(l,
                      context_printf(l->context, "%p %p", l->frame ? l->frame->site : NULL, thing));
}

Var *scalar_new(Lowering *l, const char *name, Type type, Trait traits)
{
    Var *var = var_new(l->context, name, type, l->at);
    add_trait(l, var, traits);
    return var;
}

/* Facts are kept in the order of their variables. */
static guint fact_position(State state, const Var *var)
{
    guint low = 0, high = state.facts->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (((Fact *)state.facts->pdata[middle])->var->id < var->id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Fact *fact_in(State state, const Var *var)
{
    guint at = fact_position(state, var);
    Fact *fact = at < state.facts->len ? state.facts->pdata[at] : NULL;
    return fact && fact->var == var ? fact : NULL;
}

static void put_fact(Lowering *l, State state, Fact fact)
{
    guint at = fact_position(state, fact.var);
    if (fact_in(state, fact.var))
        g_ptr_array_remove_index(state.facts, at);
    if (!fact.value && !fact.aims)
        return;
    Fact *own = NEW(l->context, Fact);
    *own = fact;
    g_ptr_array_insert(state.facts, (int)at, own);
}

void set_fact(Lowering *l, Fact fact)
{
    put_fact(l, l->state, fact);
}

void forget(Lowering *l, Var *var)
{
    FOR_EACH_REVERSED (Fact, fact, l->state.facts)
        if (fact->value && (fact->var == var || expr_uses(fact->value, var)))
            set_fact(l, (Fact){fact->var, NULL, fact->aims, fact->serial});
    GPtrArray *snapshots = g_hash_table_lookup(l->snapshots_of, var);
    if (snapshots) {
        FOR_EACH (Snapshot, snapshot, snapshots)
            snapshot->is_needed = true;
    }
}

static bool is_worth_knowing(Lowering *l, const Expr *value, int *budget)
{
    if (--*budget < 0 || type_is_real(value->type) || expr_is_element(value) ||
        (expr_is_scalar(value) && has_trait(l, value->var, TRAIT_TEMPORARY)))
        return false;
    for (int k = 0; k < value->count; k++)
        if (!is_worth_knowing(l, value->operands[k], budget))
            return false;
    return true;
}

void assign(Lowering *l, Expr *target, Expr *value)
{
    Stmt *stmt = stmt_assign(target, value, l->at);
    emit(l, stmt);
    if (!expr_is_scalar(target) || type_is_real(target->type))
        return;
    Var *var = target->var;
    Expr *known = resolve(l, stmt->value);
    forget(l, var);
    if (expr_uses(known, var) || !is_worth_knowing(l, known, &(int){LARGEST_FACT}))
        return;
    Fact *old = fact_in(l->state, var);
    set_fact(l, (Fact){var, known, old ? old->aims : NULL, old ? old->serial : 0});
}

Expr *read_scalar(Lowering *l, Var *var)
{
    Fact *fact = fact_in(l->state, var);
    Expr *value = fact ? fact->value : NULL;
    Expr *core = value && value->kind == EXPR_CAST ? value->operands[0] : value;
    if (core && (core->kind == EXPR_INTEGER || expr_is_scalar(core)))
        return value;
    return expr_at(expr_var(var), l->at);
}

static Expr *known_value(Expr *expr, void *data)
{
    Lowering *l = data;
    Fact *fact = expr_is_scalar(expr) ? fact_in(l->state, expr->var) : NULL;
    if (!fact || !fact->value)
        return expr;
    return has_trait(l, expr->var, TRAIT_SELECTOR) && fact->value->kind != EXPR_INTEGER
               ? expr
               : fact->value;
}

Expr *resolve(Lowering *l, Expr *expr)
{
    return expr_map(expr, known_value, l);
}

Expr *spill(Lowering *l, Expr *expr, const char *name)
{
    if (expr->kind == EXPR_INTEGER || expr->kind == EXPR_REAL)
        return expr;
    Expr *copy = expr_var(scalar_new(l, name, expr->type, TRAIT_AUTOMATIC | TRAIT_TEMPORARY));
    assign(l, copy, expr);
    return copy;
}

void leave_scope(Lowering *l, int first_id)
{
    FOR_EACH_REVERSED (Fact, fact, l->state.facts) {
        if (fact->var->id < first_id)
            break;
        if (has_trait(l, fact->var, TRAIT_AUTOMATIC))
            g_ptr_array_remove_index(l->state.facts, fact_at);
    }
}

State state_copy(Lowering *l, State state)
{
    State copy = {list_new(l->context), state.is_dead};
    g_ptr_array_extend(copy.facts, state.facts, NULL, NULL);
    l->steps += state.facts->len / 16;
    return copy;
}

/* `aims` itself if it covers `more`. Stores made since `first_id` count as lost. */
static GPtrArray *aims_union(Lowering *l, GPtrArray *aims, GPtrArray *more, int first_id)
{
    FOR_EACH (Aim, aim, more) {
        bool is_lost = aim->store->site && root_of(aim->store)->id >= first_id &&
                       !root_of(aim->store)->is_live;
        Aim next = {.store = is_lost ? lost_store(l, aim->store) : aim->store,
                    .is_loose = aim->is_loose};
        guint at = 0;
        while (at < aims->len && ((Aim *)aims->pdata[at])->store != next.store)
            at++;
        if (at < aims->len && ((Aim *)aims->pdata[at])->is_loose >= next.is_loose)
            continue;
        GPtrArray *wider = list_new(l->context);
        g_ptr_array_extend(wider, aims, NULL, NULL);
        g_ptr_array_set_size(wider, (int)MAX(aims->len, at + 1));
        wider->pdata[at] = aim_copy(l, &next);
        aims = wider;
    }
    return aims;
}

bool state_widen(Lowering *l, State *head, State back, int first_id)
{
    if (back.is_dead)
        return false;
    bool is_changed = head->is_dead;
    if (head->is_dead)
        *head = (State){list_new(l->context), false};
    FOR_EACH_REVERSED (Fact, fact, head->facts) {
        Fact *other = fact_in(back, fact->var);
        if (fact->value && !(other && other->value && expr_equal(fact->value, other->value))) {
            put_fact(l, *head, (Fact){fact->var, NULL, fact->aims, fact->serial});
            is_changed = true;
        }
    }
    FOR_EACH (Fact, other, back.facts) {
        Fact *fact = other->aims && other->var->id < first_id ? fact_in(*head, other->var) : other;
        if (fact == other)
            continue;
        GPtrArray *before = fact ? fact->aims : list_new(l->context);
        GPtrArray *aims = aims_union(l, before, other->aims, first_id);
        int serial = MAX(other->serial, fact ? fact->serial : 0);
        put_fact(l, *head, (Fact){other->var, fact ? fact->value : NULL, aims, serial});
        /* A pointer that the loop assigns must look assigned wherever the loop is left. */
        Fact *entering = first_id == G_MAXINT ? NULL : fact_in(l->before_loop, other->var);
        is_changed |= aims != before || (entering && fact && entering->serial == fact->serial &&
                                         serial > fact->serial);
    }
    return is_changed;
}

State state_join(Lowering *l, State a, State b)
{
    State joined = state_copy(l, a.is_dead ? b : a);
    if (!a.is_dead)
        state_widen(l, &joined, b, G_MAXINT);
    return joined;
}
