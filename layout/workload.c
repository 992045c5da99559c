#include "layout/workload.h"

#include "ir/linear.h"
#include "layout/flows.h"
#include "layout/operations.h"

typedef struct {
    int writer, write; /* the step and the use that last wrote it, plus 1; 0 once it is released */
    bool is_taped;     /* as it is now */
    bool is_stored;    /* some value of it outlives its chain */
} History;

typedef struct {
    Context *context;
    const Arrays *arrays;
    Formulas *formulas;
    Workload *workload;
    YlShape *shapes;
    GArray *steps, *uses;
    GHashTable *controls;
    GPtrArray *phase_indices; /* of the serial loops that lie within phases */
    History *histories;       /* by array */
    int last_break;           /* the steps from here on could form one chain */
    int replay_end, replay_trips;
} Builder;

/* Where the walk stands. */
typedef struct {
    int count, repeats;
    GPtrArray *written; /* by the innermost serial loop around, if any */
    Kernel *nest;       /* inside a STMT_WHOLE: the loops around, as a kernel's */
} Place;

static YlStep *step_at(const Builder *builder, guint number)
{
    return &g_array_index(builder->steps, YlStep, number);
}

/* The step stays where it is until the next is added. */
static YlStep *add_step(Builder *builder, YlStepKind kind, Stmt *stmt, Place place)
{
    YlStep step = {.kind = kind,
                   .phase = stmt->phase,
                   .count = place.count,
                   .repeats = place.repeats,
                   .home.array = YL_NO_ARRAY,
                   .first_use = (int)builder->uses->len};
    g_array_append_val(builder->steps, step);
    g_ptr_array_add(builder->workload->stmts, stmt);
    bool can_chain = kind == YL_STEP_KERNEL || kind == YL_STEP_TAPE;
    for (int l = 0; stmt->kernel && l < stmt->kernel->loop_count; l++)
        can_chain &= stmt->kernel->loops[l].kind == LOOP_PARALLEL;
    if (!can_chain)
        builder->last_break = (int)builder->steps->len;
    return step_at(builder, builder->steps->len - 1);
}

static void measure(Builder *builder, const Array *array)
{
    YlShape *shape = &builder->shapes[array->number];
    shape->dead = G_MAXINT;
    if (shape->rank)
        return;
    shape->rank = array->var->rank;
    shape->element_bytes = type_size(array->var->type);
    shape->born = array->is_parameter ? 0 : MAX((int)builder->steps->len - 1, 0);
    /* An array without extents spans its kernel, or takes its shape from another at run time. */
    const Var *model = array->var;
    while (!model->extents[0] && model->primal)
        model = model->primal;
    for (int d = 0; d < shape->rank; d++)
        shape->extents[d] = model->extents[d] && !array->var->is_pointwise
                                ? formula_of(builder->formulas, model->extents[d])
                                : step_at(builder, builder->steps->len - 1)->loops[d].trips;
}

static void add_use(Builder *builder, YlStep *step, YlUse use)
{
    int *first_phase = &builder->workload->first_phase[use.array];
    if (!*first_phase && step->kind == YL_STEP_KERNEL)
        *first_phase = step->phase;
    Array *array = arrays_at(builder->arrays, use.array);
    if (step->phase && step->kind <= YL_STEP_REPLICATED)
        list_add_once(builder->workload->arrays_of_phase[step->phase], array);
    measure(builder, array);
    g_array_append_val(builder->uses, use);
    g_array_append_vals(builder->workload->ties, &(Tie){-1, 0}, 1);
    step->use_count++;
    History *history = &builder->histories[use.array];
    if (use.mode == YL_USE_WRITE)
        *history =
            (History){(int)builder->steps->len, (int)builder->uses->len, false, history->is_stored};
    history->is_stored |= history->writer <= builder->last_break || step->kind == YL_STEP_TAPE;
}

static const Subscript *along(const Port *port, int loop)
{
    for (int d = 0; port && d < port->array->rank; d++)
        if (port->subscripts[d].kind == SUBSCRIPT_ALONG && port->subscripts[d].loop == loop)
            return &port->subscripts[d];
    return NULL;
}

static YlUse use_of(const Array *array, const Port *port, const Port *home)
{
    static const YlUseMode modes[] = {
        [PORT_READ] = YL_USE_READ, [PORT_CARRIED] = YL_USE_CARRIED, [PORT_WRITE] = YL_USE_WRITE};
    const long farthest = 1 << 20;
    YlUse use = {.array = array->number, .mode = modes[port->mode]};
    for (int d = 0; d < port->array->rank; d++) {
        const Subscript *subscript = &port->subscripts[d];
        use.loops[d] = subscript->kind == SUBSCRIPT_ANY ? YL_ANY_SUBSCRIPT : YL_FIXED_SUBSCRIPT;
        if (subscript->kind != SUBSCRIPT_ALONG)
            continue;
        const Subscript *origin = along(home, subscript->loop);
        long shift = origin && origin->scale == subscript->scale ? origin->low : 0;
        use.loops[d] = subscript->loop;
        use.low[d] = (int)CLAMP(subscript->low - shift, -farthest, farthest);
        use.high[d] = (int)CLAMP(subscript->high - shift, -farthest, farthest);
        use.wraps |= (unsigned)subscript->wraps << d;
    }
    return use;
}

/* A fixed subscript near that of a pinned loop is an offset from it. */
static void relate_fixed(const Kernel *kernel, const Port *port, YlUse *use)
{
    unsigned taken = 0;
    for (int d = 0; d < port->array->rank; d++)
        for (int l = 0; l < kernel->loop_count && use->loops[d] == YL_FIXED_SUBSCRIPT; l++) {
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

/* Whether successive iterations reach different cache lines. */
static bool is_strided(const Kernel *kernel, const Port *port)
{
    int inner = kernel->loop_count - 1, last = port->array->rank - 1;
    while (inner > 0 && kernel->loops[inner].is_pinned)
        inner--;
    const Subscript *moving = along(port, inner);
    return port->mode != PORT_CARRIED && (port->subscripts[last].kind == SUBSCRIPT_ANY ||
                                          (moving && moving != &port->subscripts[last]));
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
    Tie *ties = &g_array_index(builder->workload->ties, Tie, first_use);
    g_autoptr(GPtrArray) at_home =
        kernel->home ? sources_of(stmt, kernel->home->var) : g_ptr_array_new();
    FOR_EACH (Port, store, ports) {
        for (int l = 0; l < kernel->loop_count; l++)
            if (kernel->loops[l].is_pinned &&
                expr_uses_any(kernel->loops[l].first, builder->phase_indices))
                ties[store_at].moves |= 1U << l;
        if (store->mode != PORT_WRITE || !kernel->home ||
            store->array->rank != kernel->home->var->rank || store->array == kernel->home->var)
            continue;
        g_autoptr(GPtrArray) sources = sources_of(stmt, store->array);
        FOR_EACH (Port, read, ports)
            if (read->mode == PORT_READ && read->array != store->array &&
                list_has(sources, read->array) && !list_has(at_home, read->array))
                ties[read_at].owner = first_use + (int)store_at;
    }
}

static void add_kernel(Builder *builder, YlStepKind kind, Stmt *stmt, Place place)
{
    const Kernel *kernel = stmt->kernel;
    YlStep *step = add_step(builder, kind, stmt, place);
    step->loop_count = kernel->loop_count;
    for (int l = 0; l < kernel->loop_count; l++) {
        const KernelLoop *loop = &kernel->loops[l];
        int trips = loop->is_pinned
                        ? formula_constant(builder->formulas, 1)
                        : formula_trips(builder->formulas, loop->first, loop->last, loop->step);
        step->loops[l] = (YlStepLoop){trips,
                                      (int)MIN(loop->step, G_MAXINT),
                                      loop->kind == LOOP_SERIAL,
                                      loop->kind == LOOP_REDUCTION,
                                      loop->is_whole,
                                      loop->is_pinned};
    }
    const Array *owner = kernel->home ? arrays_find(builder->arrays, kernel->home->var) : NULL;
    const Port *home = owner ? kernel_port_of(stmt, kernel->home, PORT_READ) : NULL;
    if (owner) {
        measure(builder, owner);
        step->home = use_of(owner, home, home);
    }
    const GPtrArray *ports = kernel_ports(builder->context, stmt);
    FOR_EACH (Port, port, ports) {
        YlUse use = use_of(arrays_find(builder->arrays, port->array), port, home);
        use.is_constant = place.written && !list_has(place.written, port->array);
        relate_fixed(kernel, port, &use);
        add_use(builder, step, use);
        step->strided_accesses += is_strided(kernel, port);
    }
    count_operations(stmt->body, step);
    tie_uses(builder, stmt, ports, step->first_use);
}

static void add_whole_arrays(Builder *builder, YlStepKind kind, Stmt *stmt, Place place)
{
    g_autoptr(GPtrArray) vars = g_ptr_array_new();
    stmt_collect_reads(stmt, vars);
    stmt_collect_writes(stmt, vars);
    YlStep *step = add_step(builder, kind, stmt, place);
    FOR_EACH (Var, var, vars) {
        const Array *array = arrays_find(builder->arrays, var);
        if (!array || (var->is_pointwise && !builder->shapes[array->number].rank))
            continue;
        YlUse use = {.array = array->number};
        for (int d = 0; d < var->rank; d++)
            use.loops[d] = YL_ANY_SUBSCRIPT;
        add_use(builder, step, use);
    }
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
    add_kernel(builder, YL_STEP_REPLICATED, stmt, place);
}

static void add_assignment(Builder *builder, Stmt *stmt, Place place)
{
    if (place.nest)
        add_replicated(builder, stmt, place);
    else if (expr_reads_array(stmt->value))
        add_step(builder, YL_STEP_COLLECTIVE, stmt, place);
    if (expr_is_scalar(stmt->target))
        formula_assign(builder->formulas, stmt->target->var, stmt->value);
}

static void add_reduction(Builder *builder, Stmt *stmt, Place place)
{
    const Array *terms = arrays_find(builder->arrays, stmt->other);
    int after = terms ? builder->histories[terms->number].writer : 0;
    if (after)
        step_at(builder, after - 1)->sums++;
    if (stmt->reduction != EXPR_ADD)
        add_step(builder, YL_STEP_COLLECTIVE, stmt, place);
    formula_assign(builder->formulas, stmt->var, NULL);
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
    place = scaled(builder, place, trips);
    place.repeats = trips;
    place.written = list_new(builder->context);
    stmt_collect_writes(loop, place.written);
    guint first = builder->steps->len;
    builder->last_break = (int)first;
    walk_block(builder, loop->body, place);
    builder->last_break = (int)builder->steps->len;
    if (loop->replay) {
        builder->replay_end = (int)builder->steps->len;
        builder->replay_trips = trips;
    }
    for (guint s = first; s < builder->steps->len; s++)
        if (!step_at(builder, s)->control_end) {
            step_at(builder, s)->control_first = (int)first;
            step_at(builder, s)->control_end = (int)builder->steps->len;
        }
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
    double likelihood = has_work ? formula_likelihood(formulas, branch->value) : 0.5;
    add_control(builder, branch)->likelihood = likelihood;
    /* The likelier side comes last, so that its scalars hold afterwards. */
    for (int side = 0; side < 2; side++) {
        bool holds = side == (likelihood > 0.5);
        int share = formula_constant(formulas, holds ? likelihood : 1 - likelihood);
        walk_block(builder, holds ? branch->body : branch->otherwise,
                   scaled(builder, place, share));
    }
}

static void add_host_call(Builder *builder, Stmt *stmt, Place place)
{
    if (!place.nest)
        add_whole_arrays(builder, YL_STEP_GATHER, stmt, place);
    FOR_EACH (HostArgument, argument, stmt->host->arguments)
        if (argument->is_written && argument->value && expr_is_scalar(argument->value))
            formula_assign(builder->formulas, argument->value->var, NULL);
}

static void keep(Builder *builder, const Var *var)
{
    const Array *array = arrays_find(builder->arrays, var);
    if (array)
        builder->histories[array->number] = (History){.is_stored = true};
}

/* A push only shares a value: it costs nothing unless that is new. An old adjoint is all zero. */
static void add_push(Builder *builder, Stmt *stmt, Place place)
{
    const Array *array = arrays_find(builder->arrays, stmt->var);
    if (!array || stmt->var->primal || builder->histories[array->number].is_taped ||
        (place.written && !list_has(place.written, stmt->var)))
        return;
    add_whole_arrays(builder, YL_STEP_TAPE, stmt, place);
    keep(builder, stmt->var);
    builder->histories[array->number].is_taped = true;
}

static void add_indirect(Builder *builder, Stmt *stmt, Place place)
{
    const Array *where = arrays_find(builder->arrays, stmt->where);
    const Array *values = arrays_find(builder->arrays, stmt->other);
    add_use(builder, add_step(builder, YL_STEP_INDIRECT, stmt, place),
            (YlUse){.array = where->number});
    measure(builder, arrays_find(builder->arrays, stmt->var));
    builder->shapes[values->number] = builder->shapes[where->number];
    keep(builder, stmt->var);
}

static void set_lifetime(Builder *builder, const Stmt *stmt)
{
    const Array *array = arrays_find(builder->arrays, stmt->var);
    if (!array || !builder->shapes[array->number].rank)
        return;
    History *history = &builder->histories[array->number];
    if (history->writer > builder->last_break)
        g_array_index(builder->uses, YlUse, history->write - 1).is_temporary = true;
    history->writer = 0;
    builder->shapes[array->number].dead =
        stmt->kind == STMT_RELEASE ? (int)builder->steps->len : G_MAXINT;
}

static void walk_stmt(Builder *builder, Stmt *stmt, Place place)
{
    switch (stmt->kind) {
    case STMT_ASSIGN:
        add_assignment(builder, stmt, place);
        break;
    case STMT_IF:
        walk_branch(builder, stmt, place);
        break;
    case STMT_FOR:
    case STMT_WHILE:
        walk_loop(builder, stmt, place);
        break;
    case STMT_KERNEL:
        add_kernel(builder, YL_STEP_KERNEL, stmt, place);
        break;
    case STMT_REDUCE:
        add_reduction(builder, stmt, place);
        break;
    case STMT_SETTLE:
        add_step(builder, YL_STEP_COLLECTIVE, stmt, place);
        break;
    case STMT_WHOLE:
        add_whole_arrays(builder, YL_STEP_GATHER, stmt, place);
        place.nest = NEW(builder->context, Kernel);
        walk_block(builder, stmt->body, place);
        break;
    case STMT_HOST:
        add_host_call(builder, stmt, place);
        break;
    case STMT_PUSH:
        add_push(builder, stmt, place);
        break;
    case STMT_INDIRECT:
        add_indirect(builder, stmt, place);
        break;
    case STMT_SWAP:
    case STMT_SHARE:
        keep(builder, stmt->var);
        keep(builder, stmt->other);
        break;
    case STMT_DECLARE:
    case STMT_RELEASE:
        set_lifetime(builder, stmt);
        break;
    default:
        break;
    }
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

static void *packed(Context *context, const GPtrArray *list, guint element_bytes)
{
    GArray *array = owned_array(context, element_bytes);
    FOR_EACH (void, element, list)
        g_array_append_vals(array, element, 1);
    return array->data;
}

Workload *workload_new(Program *kernels, int phase_count, const Arrays *arrays, Sizes *sizes)
{
    Context *context = kernels->context;
    guint array_count = arrays->list->len;
    Workload *workload = NEW(context, Workload);
    workload->stmts = list_new(context);
    workload->ties = owned_array(context, sizeof(Tie));
    workload->first_phase = NEW_ARRAY(context, int, array_count);
    workload->arrays_of_phase = NEW_ARRAY(context, GPtrArray *, phase_count + 1);
    for (int phase = 0; phase <= phase_count; phase++)
        workload->arrays_of_phase[phase] = list_new(context);
    Builder builder = {.context = context,
                       .arrays = arrays,
                       .formulas = formulas_new(kernels, sizes),
                       .workload = workload,
                       .shapes = NEW_ARRAY(context, YlShape, array_count),
                       .steps = owned_array(context, sizeof(YlStep)),
                       .uses = owned_array(context, sizeof(YlUse)),
                       .controls = table_new(context),
                       .phase_indices = list_new(context),
                       .histories = NEW_ARRAY(context, History, array_count)};
    FOR_EACH (Array, array, arrays->list)
        if (array->is_parameter)
            measure(&builder, array);
    int once = formula_constant(builder.formulas, 1);
    walk_block(&builder, kernels->body, (Place){.count = once, .repeats = once});
    FOR_EACH (Array, array, arrays->list)
        if (!builder.histories[array->number].is_stored && !array->is_parameter)
            builder.shapes[array->number].dead = builder.shapes[array->number].born;
    GPtrArray *flows = find_flows(kernels, arrays, builder.formulas, builder.controls);

    const GPtrArray *formulas = builder.formulas->list;
    double *planned = NEW_ARRAY(context, double, formulas->len);
    for (guint k = 0; k < formulas->len; k++)
        planned[k] = formula_planned(builder.formulas, (int)k);
    workload->sizes = planned;
    workload->tables = (YlWorkload){.formula_count = (int)formulas->len,
                                    .array_count = (int)array_count,
                                    .step_count = (int)builder.steps->len,
                                    .use_count = (int)builder.uses->len,
                                    .flow_count = (int)flows->len,
                                    .phase_count = phase_count,
                                    .formulas = packed(context, formulas, sizeof(YlFormula)),
                                    .shapes = builder.shapes,
                                    .steps = (YlStep *)builder.steps->data,
                                    .uses = (YlUse *)builder.uses->data,
                                    .flows = packed(context, flows, sizeof(YlFlow)),
                                    .replay_end = builder.replay_end,
                                    .replay_trips = builder.replay_trips};
    return workload;
}

double workload_points(const Workload *workload, const YlStep *step)
{
    double points = 1;
    for (int l = 0; l < step->loop_count; l++)
        points *= workload->sizes[step->loops[l].trips];
    return points;
}
