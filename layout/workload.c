#include "layout/workload.h"

#include "analysis/rewrites/dealt.h"
#include "ir/linear.h"
#include "layout/description.h"
#include "layout/operations.h"
#include "layout/script.h"

typedef struct {
    Context *context;
    const Arrays *arrays;
    Formulas *formulas;
    Workload *workload;
    Script script;
    YlArray *shapes;
    bool *is_measured; /* by array */
    GArray *steps, *uses;
    GHashTable *controls;
    GPtrArray *phase_indices; /* of the serial loops that lie within phases */
} Builder;

/* Where the walk stands. */
typedef struct {
    int count;
    Kernel *nest; /* inside a STMT_WHOLE: the loops around, as a kernel's */
    bool is_dealt;
} Place;

/* An array without extents spans `step`, or takes its shape from another at run time. */
static void measure(Builder *builder, const Array *array, const WorkStep *step)
{
    const Var *model = array->var;
    while (!model->extents[0] && model->primal)
        model = model->primal;
    bool has_extents = model->extents[0] && !array->var->is_pointwise;
    if (builder->is_measured[array->number] || (!has_extents && !step))
        return;
    builder->is_measured[array->number] = true;
    for (int d = 0; d < array->var->rank; d++)
        builder->shapes[array->number].extents[d] =
            has_extents ? formula_of(builder->formulas, model->extents[d]) : step->trips[d];
}

static void add_use(Builder *builder, WorkStep *step, WorkUse use)
{
    int *first_phase = &builder->shapes[use.array].first_phase;
    if (!*first_phase && !step->is_replicated)
        *first_phase = step->phase;
    Array *array = arrays_at(builder->arrays, use.array);
    if (step->phase)
        list_add_once(builder->workload->arrays_of_phase[step->phase], array);
    measure(builder, array, step);
    g_array_append_val(builder->uses, use);
    step->use_count++;
}

static const Subscript *along(const Port *port, int loop)
{
    for (int d = 0; port && d < port->array->rank; d++)
        if (port->subscripts[d].kind == SUBSCRIPT_ALONG && port->subscripts[d].loop == loop)
            return &port->subscripts[d];
    return NULL;
}

static WorkUse use_of(const Array *array, const Port *port, const Port *home)
{
    const long farthest = 1 << 20;
    WorkUse use = {.array = array->number, .mode = port->mode, .owner = -1};
    for (int d = 0; d < port->array->rank; d++) {
        const Subscript *subscript = &port->subscripts[d];
        use.loops[d] = subscript->kind == SUBSCRIPT_ANY ? ANY_SUBSCRIPT : FIXED_SUBSCRIPT;
        if (subscript->kind != SUBSCRIPT_ALONG)
            continue;
        const Subscript *origin = along(home, subscript->loop);
        long shift = origin && origin->scale == subscript->scale ? origin->low : 0;
        use.loops[d] = subscript->loop;
        use.low[d] = (int)CLAMP(subscript->low - shift, -farthest, farthest);
        use.high[d] = (int)CLAMP(subscript->high - shift, -farthest, farthest);
    }
    return use;
}

/* A fixed subscript near that of a pinned loop is an offset from it. */
static void relate_fixed(const Kernel *kernel, const Port *port, WorkUse *use)
{
    unsigned taken = 0;
    for (int d = 0; d < port->array->rank; d++)
        for (int l = 0; l < kernel->loop_count && use->loops[d] == FIXED_SUBSCRIPT; l++) {
            const Subscript *subscript = &port->subscripts[d];
            long distance = 0;
            if (!kernel->loops[l].is_pinned || taken >> l & 1 ||
                !expr_difference(subscript->base, kernel->loops[l].first, &distance) ||
                ABS(distance + subscript->low) > YL_WIDEST_HALO)
                continue;
            taken |= 1U << l;
            use->loops[d] = l;
            use->low[d] = (int)(distance + subscript->low);
            use->high[d] = (int)(distance + subscript->high);
        }
}

/* The arrays and scalars that the kernel's store into `array` is computed from. */
static GPtrArray *sources_of(const Stmt *kernel, Var *array)
{
    GPtrArray *sources = g_ptr_array_new();
    FOR_EACH_REVERSED (Stmt, stmt, kernel->body) {
        Var *target = stmt->target ? stmt->target->var : NULL;
        if (!target || target == array || (!target->rank && list_has(sources, target)))
            stmt_collect_reads(stmt, sources);
    }
    return sources;
}

/* A kernel may hold several of the source's statements, each with its own owner. */
static void tie_uses(Builder *builder, const Stmt *stmt, const GPtrArray *ports, int first_use)
{
    const Kernel *kernel = stmt->kernel;
    WorkUse *uses = &g_array_index(builder->uses, WorkUse, first_use);
    g_autoptr(GPtrArray) at_home =
        kernel->home ? sources_of(stmt, kernel->home->var) : g_ptr_array_new();
    FOR_EACH (Port, store, ports) {
        if (store->mode != PORT_WRITE || !kernel->home ||
            store->array->rank != kernel->home->var->rank || store->array == kernel->home->var)
            continue;
        g_autoptr(GPtrArray) sources = sources_of(stmt, store->array);
        FOR_EACH (Port, read, ports)
            if (read->mode == PORT_READ && read->array != store->array &&
                list_has(sources, read->array) && !list_has(at_home, read->array))
                uses[read_at].owner = first_use + (int)store_at;
    }
}

static WorkStep add_kernel(Builder *builder, Stmt *stmt, Place place)
{
    const Kernel *kernel = stmt->kernel;
    WorkStep step = {stmt,
                     place.nest != NULL,
                     stmt->phase,
                     place.count,
                     kernel->loop_count,
                     kernel->loops,
                     .home.array = YL_NO_ARRAY,
                     .first_use = (int)builder->uses->len};
    for (int l = 0; l < kernel->loop_count; l++) {
        const KernelLoop *loop = &kernel->loops[l];
        step.trips[l] = loop->is_pinned
                            ? formula_constant(builder->formulas, 1)
                            : formula_trips(builder->formulas, loop->first, loop->last, loop->step);
        if (loop->is_pinned && expr_uses_any(loop->first, builder->phase_indices))
            step.moves |= 1U << l;
    }
    const Array *owner = kernel->home ? arrays_find(builder->arrays, kernel->home->var) : NULL;
    const Port *home = owner ? kernel_port_of(stmt, kernel->home, PORT_READ) : NULL;
    if (owner) {
        measure(builder, owner, &step);
        step.home = use_of(owner, home, home);
    }
    const GPtrArray *ports = kernel_ports(builder->context, stmt);
    FOR_EACH (Port, port, ports) {
        WorkUse use = use_of(arrays_find(builder->arrays, port->array), port, home);
        relate_fixed(kernel, port, &use);
        add_use(builder, &step, use);
    }
    tie_uses(builder, stmt, ports, step.first_use);
    g_array_append_val(builder->steps, step);
    return step;
}

/* An assignment in a replicated nest is priced, and aligned, as a kernel of its own. */
static void add_replicated(Builder *builder, Stmt *assignment, Place place)
{
    Stmt *stmt = stmt_new(builder->context, STMT_KERNEL, assignment->at);
    stmt->phase = assignment->phase;
    stmt->body = list_new(builder->context);
    g_ptr_array_add(stmt->body, assignment);
    stmt->kernel = NEW(builder->context, Kernel);
    *stmt->kernel = *place.nest;
    stmt->kernel->home = expr_is_element(assignment->target) ? assignment->target : NULL;
    WorkStep step = add_kernel(builder, stmt, place);
    int count = place.count;
    for (int l = 0; l < step.loop_count; l++)
        count = formula_apply(builder->formulas, YL_FORMULA_PRODUCT, count, step.trips[l]);
    YlKernel *kernel = NEW(builder->context, YlKernel);
    kernel->work = count_plain_work(stmt);
    script_add(&builder->script, place.is_dealt ? YL_ACT_DEALT : YL_ACT_REPLICATED, stmt, count)
        ->kernel = kernel;
}

static void walk_block(Builder *builder, Block *block, Place place);

static Control *add_control(Builder *builder, Stmt *stmt)
{
    Control *control = NEW(builder->context, Control);
    g_hash_table_insert(builder->controls, stmt, control);
    return control;
}

static Place scaled(Builder *builder, Place place, int factor)
{
    place.count = formula_apply(builder->formulas, YL_FORMULA_PRODUCT, place.count, factor);
    return place;
}

static void walk_loop(Builder *builder, Stmt *loop, Place place)
{
    int trips = formula_enter_loop(builder->formulas, loop);
    add_control(builder, loop)->trips = trips;
    if (place.nest && loop->kind == STMT_FOR && place.nest->loop_count < MAX_RANK) {
        bool rises = loop->step > 0;
        place.nest->loops[place.nest->loop_count++] =
            (KernelLoop){.index = loop->var,
                         .first = rises ? loop->first : loop->last,
                         .last = rises ? loop->last : loop->first,
                         .step = ABS(loop->step)};
        walk_block(builder, loop->body, place);
        place.nest->loop_count--;
        return;
    }
    if (loop->phase && loop->kind == STMT_FOR)
        list_add_once(builder->phase_indices, loop->var);
    guint head = builder->script.actions->len;
    YlAction *action = script_add(
        &builder->script, loop->replay ? YL_ACT_CHECKPOINTED_LOOP : YL_ACT_LOOP, loop, place.count);
    action->trips = trips;
    if (loop->kind == STMT_FOR) {
        action->index = formula_of(builder->formulas, expr_var(loop->var));
        action->step = (int)CLAMP(loop->step, -G_MAXINT, G_MAXINT);
    }
    GHashTable *counters = formula_counters(builder->formulas, loop, trips);
    walk_block(builder, loop->body, scaled(builder, place, trips));
    formula_leave_loop(builder->formulas, counters);
    script_close(&builder->script, head);
}

static void find_work(Stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_KERNEL || stmt->kind == STMT_FOR ||
                      stmt->kind == STMT_WHILE || stmt->kind == STMT_HOST;
}

static void walk_branch(Builder *builder, Stmt *branch, Place place)
{
    Formulas *formulas = builder->formulas;
    bool has_work = false;
    stmt_walk(branch, find_work, &has_work);
    double likelihood = branch->is_rare ? 0
                        : has_work      ? formula_likelihood(formulas, branch->value)
                                        : 0.5;
    add_control(builder, branch)->likelihood = likelihood;
    bool is_likely =
        likelihood == 0.5 ? branch->body->len >= branch->otherwise->len : likelihood > 0.5;
    /* The likelier side comes last, so that its scalars hold afterwards. */
    for (int side = 0; side < 2; side++) {
        bool holds = side == is_likely;
        int share = formula_constant(formulas, holds ? likelihood : 1 - likelihood);
        Place inside = scaled(builder, place, share);
        guint head = builder->script.actions->len;
        script_add(&builder->script, side ? YL_ACT_LIKELY : YL_ACT_UNLIKELY, branch, inside.count)
            ->trips = share;
        walk_block(builder, holds ? branch->body : branch->otherwise, inside);
        script_close(&builder->script, head);
    }
}

static void note_scalars(Builder *builder, const Stmt *stmt)
{
    if (stmt->kind == STMT_ASSIGN && expr_is_scalar(stmt->target))
        formula_assign(builder->formulas, stmt->target->var, stmt->value);
    if (stmt->kind == STMT_REDUCE)
        formula_assign(builder->formulas, stmt->var, NULL);
    if ((stmt->kind == STMT_PUSH || stmt->kind == STMT_POP) && !stmt->var->rank)
        (stmt->kind == STMT_PUSH ? formula_push : formula_pop)(builder->formulas, stmt->var);
    if (stmt->kind != STMT_HOST)
        return;
    FOR_EACH (HostArgument, argument, stmt->host->arguments)
        if (argument->is_written && argument->value && expr_is_scalar(argument->value))
            formula_assign(builder->formulas, argument->value->var, NULL);
}

static void walk_stmt(Builder *builder, Stmt *stmt, Place place)
{
    if (stmt->kind == STMT_IF)
        walk_branch(builder, stmt, place);
    else if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE)
        walk_loop(builder, stmt, place);
    else if (stmt->kind == STMT_KERNEL)
        add_kernel(builder, stmt, place);
    else if (stmt->kind == STMT_DECLARE && arrays_find(builder->arrays, stmt->var))
        measure(builder, arrays_find(builder->arrays, stmt->var), NULL);
    else if (stmt->kind == STMT_ASSIGN && place.nest)
        add_replicated(builder, stmt, place);
    if (!place.nest)
        script_add_stmt(&builder->script, stmt, place.count);
    if (stmt->kind == STMT_WHOLE)
        walk_block(builder, stmt->body,
                   (Place){place.count, NEW(builder->context, Kernel), is_dealt(stmt)});
    note_scalars(builder, stmt);
}

static void walk_block(Builder *builder, Block *block, Place place)
{
    FOR_EACH (Stmt, stmt, block)
        walk_stmt(builder, stmt, place);
}

static GArray *owned_array(Context *context, guint element_bytes)
{
    return context_own(context, g_array_new(FALSE, TRUE, element_bytes),
                       (GDestroyNotify)g_array_unref);
}

/* The copies that observations make have a primal too, in any sweep. */
static bool is_adjoint_array(const Var *var)
{
    return var->primal && !var->seen_for;
}

static void describe_arrays(Builder *builder, const Program *program)
{
    bool is_adjoint = false;
    FOR_EACH (Array, array, builder->arrays->list)
        is_adjoint |= is_adjoint_array(array->var);
    FOR_EACH (Array, array, builder->arrays->list) {
        const Var *var = array->var;
        const Parameter *own = program_parameter_of(program, var);
        const Parameter *primal =
            is_adjoint_array(var) ? program_parameter_of(program, var->primal) : NULL;
        builder->shapes[array->number] = (YlArray){
            var->rank, engine_type(var->type), .is_input = own && own->is_input,
            .is_result = is_adjoint ? primal && primal->is_control : own && own->is_output,
            .record_dimension = own      ? own->streamed_along
                                : primal ? primal->streamed_along
                                         : 0};
        if (array->is_parameter)
            measure(builder, array, NULL);
    }
}

static void list_formulas(Workload *workload, const Formulas *formulas)
{
    YlFormula *table = NEW_ARRAY(formulas->program->context, YlFormula, formulas->list->len);
    double *planned = NEW_ARRAY(formulas->program->context, double, formulas->list->len);
    FOR_EACH (YlFormula, formula, formulas->list) {
        table[formula_at] = *formula;
        planned[formula_at] = formula->planned;
    }
    workload->tables.formula_count = (int)formulas->list->len;
    workload->tables.formulas = table;
    workload->sizes = planned;
}

Workload *workload_new(Program *kernels, int phase_count, const Arrays *arrays, Sizes *sizes)
{
    Context *context = kernels->context;
    guint array_count = arrays->list->len;
    Workload *workload = NEW(context, Workload);
    workload->arrays_of_phase = NEW_ARRAY(context, GPtrArray *, phase_count + 1);
    for (int phase = 0; phase <= phase_count; phase++)
        workload->arrays_of_phase[phase] = list_new(context);
    Formulas *formulas = formulas_new(kernels, sizes);
    Builder builder = {.context = context,
                       .arrays = arrays,
                       .formulas = formulas,
                       .workload = workload,
                       .script = {arrays, formulas, owned_array(context, sizeof(YlAction))},
                       .shapes = NEW_ARRAY(context, YlArray, array_count),
                       .is_measured = NEW_ARRAY(context, bool, array_count),
                       .steps = owned_array(context, sizeof(WorkStep)),
                       .uses = owned_array(context, sizeof(WorkUse)),
                       .controls = table_new(context),
                       .phase_indices = list_new(context)};
    describe_arrays(&builder, kernels);
    walk_block(&builder, kernels->body, (Place){.count = formula_constant(formulas, 1)});
    workload->flows = find_flows(kernels, arrays, formulas, builder.controls);
    workload->step_count = (int)builder.steps->len;
    workload->steps = (WorkStep *)builder.steps->data;
    workload->uses = (WorkUse *)builder.uses->data;
    workload->tables = (YlWorkload){.array_count = (int)array_count,
                                    .action_count = (int)builder.script.actions->len,
                                    .phase_count = phase_count,
                                    .arrays = builder.shapes,
                                    .actions = (YlAction *)builder.script.actions->data};
    list_formulas(workload, formulas);
    return workload;
}

bool workload_does(const Workload *workload, YlActionKind kind)
{
    for (int k = 0; k < workload->tables.action_count; k++)
        if (workload->tables.actions[k].kind == kind)
            return true;
    return false;
}
