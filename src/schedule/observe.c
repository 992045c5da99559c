/* Shows each output to its observer after every pass of the time loop, as it would be returned had
 * the loop ended there. What the code after the loop does to make the output is done again on
 * copies, at observed steps only. */
#include "analysis/kernel/shape.h"
#include "analysis/kernel/tidy.h"
#include "normal/common/blocks.h"
#include "schedule/schedule.h"

typedef struct {
    Context *context;
    Block *prologue, *epilogue; /* all that runs before the loop, and after it */
    Block *block;               /* that holds the loop */
    Stmt *loop;
    Var *step;
} Observing;

static bool find_loop(Observing *observing, Block *block)
{
    FOR_EACH (Stmt, stmt, block) {
        if (stmt->is_time_loop) {
            observing->block = block;
            observing->loop = stmt;
        } else if (stmt->kind != STMT_IF ||
                   !(find_loop(observing, stmt->body) || find_loop(observing, stmt->otherwise))) {
            continue;
        }
        FOR_EACH (Stmt, other, block)
            if (other != stmt)
                g_ptr_array_add(other_at < stmt_at ? observing->prologue : observing->epilogue,
                                other);
        return true;
    }
    return false;
}

static bool has_any(const GPtrArray *vars, const GPtrArray *others)
{
    FOR_EACH (Var, var, others)
        if (list_has(vars, var))
            return true;
    return false;
}

static Stmt head_of(const Stmt *stmt)
{
    Stmt head = *stmt;
    head.body = head.otherwise = NULL;
    return head;
}

/* Returns the statements that the `needed` variables depend on, and adds what those read. A
 * loop's body may need its own later statements, so this is repeated until nothing is added. */
static Block *slice_once(Context *context, const Block *block, GPtrArray *needed)
{
    Block *slice = list_new(context);
    FOR_EACH_REVERSED (Stmt, source, block) {
        Stmt *stmt = NEW(context, Stmt), head = head_of(source);
        *stmt = *source;
        if (source->body)
            stmt->body = slice_once(context, source->body, needed);
        if (source->otherwise)
            stmt->otherwise = slice_once(context, source->otherwise, needed);
        if (source->body ? stmt->body->len == 0 && !(stmt->otherwise && stmt->otherwise->len)
                         : !has_any(needed, stmt_written_vars(context, source)))
            continue;
        stmt_collect_reads(&head, needed);
        g_ptr_array_insert(slice, 0, stmt);
    }
    return slice;
}

static Block *slice_of(Context *context, const Block *block, GPtrArray *needed)
{
    for (;;) {
        guint known = needed->len;
        Block *slice = slice_once(context, block, needed);
        if (needed->len == known)
            return block_copy(context, slice);
    }
}

/* The array that the slice's last statement, if it does no more, copies into `output`. */
static Var *take_final_copy(Context *context, Block *slice, const Var *output)
{
    for (guint k = slice->len; k--;) {
        Stmt *stmt = slice->pdata[k];
        if (!list_has(stmt_written_vars(context, stmt), output))
            continue;
        if (k + 1 < slice->len || !stmt->kernel || !kernel_is_parallel(stmt->kernel))
            return NULL;
        kernel_tidy(context, stmt);
        if (stmt->body->len != 1 || !is_whole_copy(stmt, stmt->body->pdata[0]))
            return NULL;
        g_ptr_array_remove_index(slice, k);
        return ((Stmt *)stmt->body->pdata[0])->value->var;
    }
    return NULL;
}

typedef struct {
    const GPtrArray *needed;
    bool is_found;
} Search;

static void find_pending_sum(Stmt *stmt, void *data)
{
    Search *search = data;
    search->is_found |= stmt->kind == STMT_REDUCE && stmt->reduction == EXPR_ADD &&
                        list_has(search->needed, stmt->var);
}

/* The variable that says when the loop ends, if that is plainly `first + count - 1`. */
static Var *pass_count(const Observing *observing)
{
    const Stmt *loop = observing->loop;
    GPtrArray *vars = list_new(observing->context);
    if (loop->kind != STMT_FOR || loop->step != 1 || loop->first->kind != EXPR_INTEGER)
        return NULL;
    expr_collect_vars(loop->last, vars);
    Var *count = vars->len == 1 ? vars->pdata[0] : NULL;
    Expr *zero = expr_integer(observing->context, 0);
    return count && is_equal(loop->last, expr_binary(EXPR_ADD, expr_var(count),
                                                     expr_substitute(loop->last, count, zero)))
               ? count
               : NULL;
}

/* Makes the slice see a loop that ended at this step; false if it cannot. */
static bool end_loop_here(const Observing *observing, Block *slice)
{
    Context *context = observing->context;
    GPtrArray *reads = list_new(context), *bounds = list_new(context);
    block_collect_reads(slice, reads);
    Search sums = {reads, false};
    stmt_walk(observing->loop, find_pending_sum, &sums);

    Stmt head = head_of(observing->loop), whole = {.body = slice};
    if (sums.is_found || stmt_contains(&whole, 1U << STMT_HOST))
        return false;
    GPtrArray *changed = stmt_written_vars(context, observing->loop);
    FOR_EACH (Var, var, stmt_read_vars(context, &head))
        if (!list_has(changed, var))
            g_ptr_array_add(bounds, var);
    Var *count = pass_count(observing);
    GPtrArray *scalars = list_new(context);
    FOR_EACH (Var, var, reads)
        if (!var->rank && var != count && !list_has(changed, var))
            g_ptr_array_add(scalars, var);
    slice_of(context, observing->prologue, scalars);
    if (has_any(scalars, bounds))
        return false;
    if (count) {
        Expr *passes =
            expr_plus(expr_binary(EXPR_SUB, observing->loop->last, observing->loop->first), 1);
        Expr *left = expr_binary(EXPR_SUB, passes, expr_var(observing->step));
        block_substitute(slice, count,
                         expr_cast(count->type, expr_binary(EXPR_SUB, expr_var(count), left)));
    }
    return true;
}

static Stmt *copy_kernel(Var *to, Var *from, const Stmt *origin)
{
    Context *context = to->context;
    Stmt *stmt = kernel_new(context, origin);
    Expr *indices[MAX_RANK];
    stmt->kernel->loop_count = to->rank;
    for (int d = 0; d < to->rank; d++) {
        Var *index = var_new(context, "k", TYPE_LONG, origin->at);
        indices[d] = expr_var(index);
        stmt->kernel->loops[d] =
            (KernelLoop){index, expr_integer(context, 0), expr_plus(to->extents[d], -1), .step = 1};
    }
    stmt->kernel->home = expr_load(to, indices);
    g_ptr_array_add(stmt->body,
                    stmt_assign(stmt->kernel->home, expr_load(from, indices), origin->at));
    return stmt;
}

typedef struct {
    GPtrArray *own; /* what needs no value from before */
    const Stmt *kernel;
} Survey;

static void survey(Stmt *stmt, void *data)
{
    Survey *found = data;
    if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_FOR)
        list_add_once(found->own, stmt->var);
    if (!stmt->kernel)
        return;
    found->kernel = found->kernel && found->kernel->phase ? found->kernel : stmt;
    FOR_EACH (Var, var, stmt_written_vars(stmt->kernel->loops[0].index->context, stmt))
        if (!var->rank || var->is_pointwise)
            list_add_once(found->own, var);
}

/* Adds to `out` the slice, on copies of all that it writes, and returns the copy of `result`. */
static Var *run_on_copies(const Observing *observing, const Block *source, Var *result,
                          guint number, Block *out)
{
    Context *context = observing->context;
    Block *slice = block_copy(context, source);
    GHashTable *copies = table_new(context);
    GPtrArray *written = list_new(context);
    Survey found = {list_new(context), NULL};
    block_collect_writes(slice, written);
    block_walk(slice, survey, &found);
    const Stmt *origin = found.kernel ? found.kernel : slice->pdata[0];
    FOR_EACH (Var, var, written) {
        Var *copy = var_like(var, context_printf(context, "seen_%s", var->name));
        copy->primal = !var->rank ? NULL : var->primal ? var->primal : var;
        copy->seen_for = 1 + (int)number;
        g_hash_table_insert(copies, var, copy);
        if (list_has(found.own, var) || var->is_pointwise)
            continue;
        if (var->rank)
            g_ptr_array_add(out, stmt_on(STMT_DECLARE, copy, var, origin->at));
        g_ptr_array_add(out, var->rank ? copy_kernel(copy, var, origin)
                                       : stmt_assign(expr_var(copy), expr_var(var), origin->at));
    }
    block_rename(slice, copies);
    g_ptr_array_extend(out, slice, NULL, NULL);
    return g_hash_table_contains(copies, result) ? g_hash_table_lookup(copies, result) : result;
}

static Stmt *observation(const Observing *observing, ObserveMode mode, Var *output, guint number)
{
    Stmt *stmt = stmt_new(observing->context, STMT_OBSERVE, output->at);
    stmt->observe = mode;
    stmt->value = expr_var(observing->step);
    stmt->where = output;
    stmt->label = (int)number;
    return stmt;
}

static void show(const Observing *observing, const Block *slice, Var *array, Var *output,
                 guint number, Block *out)
{
    Stmt *see = observation(observing, OBSERVE_VALUE, output, number);
    if (slice->len) {
        Stmt *ask = observation(observing, OBSERVE_ASK, output, number);
        ask->var = var_new(observing->context, "is_observed", TYPE_INT, output->at);
        Stmt *branch = stmt_if(expr_var(ask->var), output->at);
        branch->is_rare = true;
        g_ptr_array_add(out, ask);
        g_ptr_array_add(out, branch);
        out = branch->body;
        array = run_on_copies(observing, slice, array, number, out);
    }
    see->other = array;
    g_ptr_array_add(out, see);
}

static bool observe_output(const Observing *observing, Var *output, guint number, Block *at_start,
                           Block *after_pass)
{
    Context *context = observing->context;
    Block *slice = observing->epilogue;
    Var *array = output;
    for (Var *source = output; source; source = take_final_copy(context, slice, array)) {
        GPtrArray *needed = list_new(context);
        g_ptr_array_add(needed, array = source);
        slice = slice_of(context, slice, needed);
    }
    if (slice->len && !end_loop_here(observing, slice))
        return false;
    show(observing, slice, array, output, number, at_start);
    show(observing, slice, array, output, number, after_pass);
    return true;
}

static void mark_what_feeds_only_cost(const Program *program)
{
    GPtrArray *needed = list_new(program->context);
    FOR_EACH (Parameter, parameter, program->parameters)
        if (parameter->is_output && !parameter->is_cost)
            g_ptr_array_add(needed, parameter->var);
    slice_of(program->context, program->body, needed);
    FOR_EACH (Parameter, parameter, program->parameters)
        parameter->feeds_only_cost = parameter->is_input && !list_has(needed, parameter->var);
}

static void find_any_time_loop(Stmt *stmt, void *is_found)
{
    *(bool *)is_found |= stmt->is_time_loop;
}

void add_observations(Program *program)
{
    Context *context = program->context;
    Observing observing = {context, list_new(context), list_new(context),
                           .step = var_new(context, "step", TYPE_LONG, program->at)};
    bool has_time_loop = false;
    block_walk(program->body, find_any_time_loop, &has_time_loop);
    if (program->is_whole_program || has_time_loop != find_loop(&observing, program->body))
        return;
    mark_what_feeds_only_cost(program);
    Expr *step = expr_var(observing.step);
    Block *at_start = list_new(context), *after_pass = list_new(context);
    g_ptr_array_add(at_start, stmt_assign(step, expr_integer(context, 0), program->at));
    g_ptr_array_add(after_pass, stmt_assign(step, expr_plus(step, 1), program->at));
    FOR_EACH (Parameter, parameter, program->parameters)
        parameter->is_observable =
            parameter->is_output && parameter->var->rank && type_is_real(parameter->var->type) &&
            observe_output(&observing, parameter->var, parameter_at, at_start, after_pass);
    /* Without a time loop, the end of the run is step 0. */
    Block *block = has_time_loop ? observing.block : program->body;
    guint place = block->len;
    if (has_time_loop) {
        g_ptr_array_find(block, observing.loop, &place);
        g_ptr_array_extend(observing.loop->body, after_pass, NULL, NULL);
    }
    FOR_EACH (Stmt, stmt, at_start)
        g_ptr_array_insert(block, (gint)(place + stmt_at), stmt);
}
