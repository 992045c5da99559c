/* The adjoint of the control flow. The forward sweep pushes what each statement's adjoint reads,
 * and the reverse sweep pops it. Pushing an array only shares its current version, so nothing is
 * copied, and a version is kept exactly as long as some adjoint needs it. */
#include "ad/ad.h"
#include "ad/reverse.h"
#include "analysis/nest/nest.h"
#include "analysis/program/settle.h"
#include "analysis/rewrites/dealt.h"

typedef struct {
    Reverser *reverser;
    Block *forward, *backward; /* `backward` is this one statement's */
    Position at;
} Step;

static void add_tape(Step *step, Var *var, guint pop_place)
{
    g_ptr_array_add(step->forward, stmt_on(STMT_PUSH, var, NULL, step->at));
    g_ptr_array_insert(step->backward, (gint)pop_place, stmt_on(STMT_POP, var, NULL, step->at));
}

static GPtrArray *needs_of(const Reverser *reverser, Block *backward)
{
    GPtrArray *reads = list_new(reverser->context), *own = list_new(reverser->context);
    GPtrArray *needed = list_new(reverser->context);
    block_collect_reads(backward, reads);
    block_collect_writes(backward, own);
    FOR_EACH (Var, var, reads)
        if (g_hash_table_contains(reverser->changing, var) && !list_has(own, var))
            g_ptr_array_add(needed, var);
    return needed;
}

static void tape_needs(Step *step)
{
    FOR_EACH (Var, var, needs_of(step->reverser, step->backward))
        add_tape(step, var, 0);
}

static void assign(Block *block, Expr *target, Expr *value, Position at)
{
    g_ptr_array_add(block, stmt_assign(target, value, at));
}

static Expr *temporary(Step *step, const char *name, Expr *value)
{
    Expr *scalar = expr_var(var_new(value->context, name, value->type, step->at));
    assign(step->forward, scalar, value, step->at);
    return scalar;
}

static void add_to_adjoint(Pullback *pullback, Expr *load, const Shares *shares)
{
    const Reverser *reverser = pullback->data;
    Expr *target = partner_load(pullback->partners, load), *sum = shares_sum(shares, target);
    if (expr_is_element(load) && !reverser->is_scalar_code)
        g_ptr_array_add(pullback->out, element_update(target, sum, &(Stmt){.at = pullback->at}));
    else
        assign(pullback->out, target, sum, pullback->at);
}

/* The reverse sweep does not restore elements, so it gets those that it reads as scalars. */
static Expr *from_scalar(Expr *expr, void *data)
{
    Step *step = data;
    if (!expr_is_element(expr) || !g_hash_table_contains(step->reverser->changing, expr->var))
        return expr;
    Expr *scalar = temporary(step, expr->var->name, expr);
    g_hash_table_add(step->reverser->changing, scalar->var);
    return scalar;
}

static void reverse_assignment(Step *step, Stmt *stmt)
{
    const Partners *partners = &step->reverser->partners;
    if (is_active(partners, stmt->target)) {
        Pullback pullback = {partners, step->backward, step->at, .reach = add_to_adjoint,
                             step->reverser};
        Expr *bar = partner_load(partners, stmt->target);
        Expr *term = expr_is_scalar(bar) ? added_term(stmt) : NULL;
        Shares *seed = shares_of(&pullback, "v", bar);
        if (!term)
            assign(step->backward, bar, zero_like(bar), step->at);
        /* A sum that is only added to may be pending, and its adjoint reads no value of it. */
        pull_back(&pullback, term ? term : stmt->value, seed);
        if (step->reverser->is_scalar_code)
            block_map(step->backward, from_scalar, step);
        tape_needs(step);
    }
    g_ptr_array_add(step->forward, stmt);
}

static bool may_change(const Reverser *reverser, Expr *expr)
{
    GPtrArray *vars = list_new(reverser->context);
    expr_collect_vars(expr, vars);
    FOR_EACH (Var, var, vars)
        if (g_hash_table_contains(reverser->changing, var))
            return true;
    return false;
}

/* Makes `*slot` a value that the reverse sweep will have too, and lists it if that takes a push. */
static Expr *remembered(Step *step, Expr **slot, GPtrArray *taped)
{
    if (may_change(step->reverser, *slot)) {
        *slot = temporary(step, "kept", *slot);
        g_ptr_array_add(taped, (*slot)->var);
    }
    return *slot;
}

static Stmt *reversed_loop(Step *step, Stmt *stmt, GPtrArray *taped)
{
    Context *context = step->reverser->context;
    Expr *zero = expr_constant(context, TYPE_LONG, 0);
    if (stmt->kind == STMT_WHILE) {
        Expr *trips = temporary(step, "trips", zero);
        assign(stmt->body, trips, expr_plus(trips, 1), step->at);
        g_ptr_array_add(taped, trips->var);
        return stmt_for(var_new(context, "trip", TYPE_LONG, step->at), trips, expr_plus(zero, 1),
                        -1, step->at);
    }
    Expr *first = remembered(step, &stmt->first, taped),
         *last = remembered(step, &stmt->last, taped);
    if (ABS(stmt->step) > 1) {
        bool ascends = stmt->step > 0;
        Expr *span = expr_binary(EXPR_SUB, ascends ? last : first, ascends ? first : last);
        Expr *overshoot = expr_binary(EXPR_WRAP, span, expr_integer(context, ABS(stmt->step)));
        last = expr_binary(ascends ? EXPR_SUB : EXPR_ADD, last, overshoot);
    }
    return stmt_for(stmt->var, last, first, -stmt->step, step->at);
}

static void reverse_control(Step *step, Stmt *stmt)
{
    Reverser inner = *step->reverser;
    Context *context = inner.context;
    Block *bodies[] = {list_new(context), list_new(context)};
    Block **own[] = {&stmt->body, &stmt->otherwise};
    inner.is_in_loop |= stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE;
    inner.is_scalar_code |= stmt->kind == STMT_WHOLE;
    for (int b = 0; b < 2 && *own[b]; b++) {
        Block *primal = *own[b];
        reverse_block(&inner, primal, *own[b] = list_new(context), bodies[b]);
    }
    GPtrArray *taped = list_new(context);
    if (bodies[0]->len || bodies[1]->len) {
        Stmt *back = stmt->kind == STMT_IF
                         ? stmt_if(remembered(step, &stmt->value, taped), step->at)
                     : stmt->kind == STMT_WHOLE ? stmt_new(context, STMT_WHOLE, step->at)
                                                : reversed_loop(step, stmt, taped);
        back->body = bodies[0];
        back->otherwise = stmt->otherwise ? bodies[1] : NULL;
        back->phase = stmt->phase;
        back->last_line = stmt->last_line;
        back->is_time_loop = stmt->is_time_loop;
        back->is_rare = stmt->is_rare;
        g_ptr_array_add(step->backward, back);
        add_replay(step->reverser, stmt, back);
    }
    g_ptr_array_add(step->forward, stmt);
    FOR_EACH (Var, var, taped)
        add_tape(step, var, 0);
}

static void reverse_dealt_step(Step *step, Stmt *stmt)
{
    GPtrArray *needed = list_new(step->reverser->context);
    Stmt *back = reverse_dealt(step->reverser, stmt, needed);
    if (back) {
        g_ptr_array_add(step->backward, back);
        FOR_EACH (Var, var, needed)
            add_tape(step, var, 0);
    }
    g_ptr_array_add(step->forward, stmt);
}

/* An array's adjoint is born with it, when its shape is known, and dies where it was born. */
static void declare_adjoint(Step *step, Var *array)
{
    Var *bar = partner(&step->reverser->partners, array);
    if (!bar || g_hash_table_contains(step->reverser->reductions, array))
        return;
    g_ptr_array_add(step->forward, stmt_on(STMT_PUSH, bar, NULL, step->at));
    g_ptr_array_add(step->forward, stmt_on(STMT_DECLARE, bar, array, step->at));
    g_ptr_array_add(step->backward, stmt_on(STMT_POP, bar, NULL, step->at));
}

static void reverse_kernel_step(Step *step, const Block *block, guint place)
{
    Reverser *reverser = step->reverser;
    Context *context = reverser->context;
    Stmt *stmt = stmt_copy(context, block->pdata[place]);
    GPtrArray *saved = list_new(context), *results = stmt_written_vars(context, stmt);
    Block *adjoint = list_new(context), *after = list_new(context);
    reverse_kernel(reverser, stmt, step->forward, adjoint, saved);
    GPtrArray *needed = needs_of(reverser, adjoint);
    recompute_arrays(reverser, block, place, needed, step->backward, after);
    g_ptr_array_extend(step->backward, adjoint, NULL, NULL);
    g_ptr_array_extend(step->backward, after, NULL, NULL);

    /* The tape is a stack, and the old adjoints come off it last. */
    FOR_EACH (Var, array, results)
        if (array->is_pointwise && partner(&reverser->partners, array) &&
            !g_hash_table_contains(reverser->reductions, array))
            add_tape(step, partner(&reverser->partners, array), step->backward->len);
    FOR_EACH (Var, var, needed)
        add_tape(step, var, 0);
    g_ptr_array_add(step->forward, stmt);
    FOR_EACH (Var, array, saved)
        add_tape(step, array, 0);
    FOR_EACH (Var, array, results)
        if (array->is_pointwise && partner(&reverser->partners, array) &&
            !g_hash_table_contains(reverser->reductions, array))
            g_ptr_array_add(
                step->forward,
                stmt_on(STMT_DECLARE, partner(&reverser->partners, array), array, step->at));
}

static void reverse_reduction(Step *step, Stmt *stmt)
{
    Var *bar = partner(&step->reverser->partners, stmt->var);
    if (!bar || stmt->reduction == EXPR_ADD) {
        g_ptr_array_add(step->forward, stmt);
        return;
    }
    Expr *weight = expr_var(g_hash_table_lookup(step->reverser->weights, stmt->other));
    Expr *found = track_extreme(stmt, step->forward), *own = expr_var(bar);
    g_ptr_array_add(step->forward, stmt);
    assign(step->backward, weight, own, step->at);
    assign(step->backward, own, expr_select(found, zero_like(own), own), step->at);
    for (int d = 0; d < stmt->other->rank; d++)
        add_tape(step, stmt->positions[d], 0);
}

static void reverse_indirect(Step *step, Stmt *stmt)
{
    static const IndirectMode transposes[] = {[INDIRECT_READ] = INDIRECT_ADD,
                                              [INDIRECT_ADD] = INDIRECT_READ,
                                              [INDIRECT_STORE] = INDIRECT_TAKE};
    const Partners *partners = &step->reverser->partners;
    GPtrArray *taped = list_new(partners->context);
    if (stmt->value && partner(partners, stmt->var))
        remembered(step, &stmt->value, taped);
    Stmt *back = stmt_copy(partners->context, stmt);
    back->mode = transposes[stmt->mode];
    back->var = partner(partners, stmt->var);
    back->other = partner(partners, stmt->other);
    if (!back->other && stmt->mode == INDIRECT_STORE)
        back->other = var_like(stmt->other, "overwritten");
    g_ptr_array_add(step->forward, stmt);
    if (back->var && back->other)
        g_ptr_array_add(step->backward, back);
    if (stmt->mode == INDIRECT_READ)
        declare_adjoint(step, stmt->other);
    if (back->var && back->other)
        add_tape(step, stmt->where, 0);
    FOR_EACH (Var, var, taped)
        add_tape(step, var, 0);
}

static void reverse_simple(Step *step, Stmt *stmt)
{
    const Partners *partners = &step->reverser->partners;
    if (stmt->kind == STMT_OBSERVE) {
        observe_partner(partners, stmt, step->backward);
        tape_needs(step);
    }
    if (stmt->kind == STMT_HOST) {
        clear_host_results(partners, stmt, step->backward);
        block_map(step->backward, from_scalar, step);
        tape_needs(step);
    }
    g_ptr_array_add(step->forward, stmt);
    if (stmt->kind == STMT_DECLARE)
        declare_adjoint(step, stmt->var);
    if ((stmt->kind == STMT_SWAP || stmt->kind == STMT_RELEASE) && partner(partners, stmt->var) &&
        !stmt->var->is_pointwise)
        g_ptr_array_add(step->backward,
                        stmt_on(stmt->kind, partner(partners, stmt->var),
                                stmt->other ? partner(partners, stmt->other) : NULL, step->at));
}

/* A kernel's adjoint needs to know of the reductions that follow it. */
static void prepare_reduction(Reverser *reverser, Stmt *stmt)
{
    Var *bar = partner(&reverser->partners, stmt->var);
    g_hash_table_insert(reverser->reductions, stmt->other, stmt);
    if (bar)
        g_hash_table_insert(reverser->weights, stmt->other,
                            stmt->reduction == EXPR_ADD ? bar : var_like(bar, "weight"));
}

void reverse_block(Reverser *reverser, const Block *block, Block *forward, Block *backward)
{
    Context *context = reverser->context;
    GPtrArray *forwards = list_new(context);
    FOR_EACH_REVERSED (Stmt, source, block) {
        Step step = {reverser, list_new(context), list_new(context), source->at};
        Stmt *stmt = NEW(context, Stmt);
        *stmt = *source;
        if (stmt->kind == STMT_ASSIGN) {
            reverse_assignment(&step, stmt);
        } else if (stmt->kind == STMT_KERNEL) {
            reverse_kernel_step(&step, block, source_at);
        } else if (stmt->kind == STMT_WHOLE && is_dealt(stmt)) {
            reverse_dealt_step(&step, stmt);
        } else if (stmt->body) {
            reverse_control(&step, stmt);
        } else if (stmt->kind == STMT_REDUCE) {
            prepare_reduction(reverser, stmt);
            reverse_reduction(&step, stmt);
        } else if (stmt->kind == STMT_INDIRECT) {
            reverse_indirect(&step, stmt);
        } else {
            reverse_simple(&step, stmt);
        }
        g_ptr_array_add(forwards, step.forward);
        g_ptr_array_extend(backward, step.backward, NULL, NULL);
    }
    FOR_EACH_REVERSED (Block, part, forwards)
        g_ptr_array_extend(forward, part, NULL, NULL);
}

/* A scalar that is set once, outside every loop, keeps its value. A loop sets its own index. */
static void note_writes(Reverser *reverser, const Block *block, bool is_in_loop, GHashTable *set)
{
    FOR_EACH (Stmt, stmt, block) {
        Stmt own = *stmt;
        if (stmt->kind != STMT_KERNEL)
            own.body = own.otherwise = NULL;
        FOR_EACH (Var, var, stmt_written_vars(reverser->context, &own))
            if (var->rank || (stmt->kind != STMT_FOR && stmt->kind != STMT_KERNEL &&
                              (is_in_loop || !g_hash_table_add(set, var))))
                g_hash_table_add(reverser->changing, var);
        if (stmt->kind == STMT_DECLARE && is_in_loop)
            g_hash_table_add(reverser->redeclared, stmt->var);
        bool is_loop = stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE;
        if (stmt->body && stmt->kind != STMT_KERNEL)
            note_writes(reverser, stmt->body, is_in_loop || is_loop, set);
        if (stmt->otherwise)
            note_writes(reverser, stmt->otherwise, is_in_loop, set);
        /* What is read before its one assignment has had two values. */
        FOR_EACH (Var, var, stmt_read_vars(reverser->context, &own))
            g_hash_table_add(set, var);
        if (stmt->kind == STMT_ASSIGN && expr_uses(stmt->value, stmt->target->var))
            g_hash_table_add(reverser->changing, stmt->target->var);
    }
}

void note_changing(Reverser *reverser, const Block *block)
{
    note_writes(reverser, block, false, table_new(reverser->context));
}

Sweep adjoint_of(const Program *kernels)
{
    Context *context = kernels->context;
    Reverser reverser = {context,
                         partners_of(kernels, true),
                         table_new(context),
                         table_new(context),
                         table_new(context),
                         table_new(context),
                         .replays = list_new(context)};
    note_changing(&reverser, kernels->body);
    Block *body = list_new(context), *backward = list_new(context);
    reverse_block(&reverser, block_copy(context, kernels->body), body, backward);
    Sweep sweep = {program_with_body(kernels, body), reverser.partners.partners, NULL};
    FOR_EACH (Parameter, parameter, kernels->parameters)
        if (parameter->is_cost) {
            sweep.kept_cost = var_like(parameter->var, "final_cost");
            assign(body, expr_var(sweep.kept_cost), expr_var(parameter->var), kernels->at);
        }
    g_ptr_array_extend(body, backward, NULL, NULL);
    settle_sums(context, body);
    return sweep;
}
