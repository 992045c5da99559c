/* Sees whether a kernel runs along a set of the mesh, and if so binds it and queues it. */
#include "mesh/ops.h"

/* An array off the set, and no larger than this, is moved to every rank for good. */
enum { LARGEST_REPLICATED = 1 << 16 };

/* A kernel and its arguments, while it is seen whether and how they lie along a set. */
typedef struct {
    Mesh *mesh;
    const YlKernel *kernel;
    const YlArgument *arguments;
    YlBox box;
    int set, loop;
    Index (*indices)[YL_MAX_RANK]; /* by port */
} Call;

/* NULL for an array that the kernel defines. */
static YlField *field_at(const Call *call, int p)
{
    for (int write = 0; write <= p; write++)
        if (call->kernel->ports[write].mode == YL_DEFINE &&
            call->arguments[write].field == call->arguments[p].field)
            return NULL;
    return *call->arguments[p].field;
}

static int rank_of(const Call *call, int p)
{
    const YlField *field = field_at(call, p);
    return field ? field->space.rank : call->kernel->loop_count;
}

static YlMeshAxis axis_of(const Call *call, int p)
{
    const YlPort *port = &call->kernel->ports[p];
    const YlField *field = field_at(call, p);
    if (field && field->renumbered)
        return (YlMeshAxis){field->renumbered->set, field->renumbered->dimension};
    return field && port->array != YL_NO_ARRAY ? call->mesh->table->axes[port->array]
                                               : (YlMeshAxis){YL_NO_SET, 0};
}

/* The dimension at which each iteration has its own element; or NOT_ON_SET. `*fits` is cleared if
 * the kernel cannot run on the set with that port. */
static int dimension_of(const Call *call, int p, bool *fits)
{
    YlPortMode mode = call->kernel->ports[p].mode;
    YlMeshAxis axis = axis_of(call, p);
    long lo = call->box.lo[call->loop];
    int found = NOT_ON_SET;
    for (int d = 0; d < rank_of(call, p); d++) {
        const Index *index = &call->indices[p][d];
        bool is_along = index->kind == YL_ALONG && index->loop == call->loop;
        bool is_pinned = index->kind == YL_FIXED && axis.set == call->set && axis.dimension == d &&
                         index->low == lo && index->high == lo &&
                         call->box.hi[call->loop] == lo + 1;
        *fits &= !index->period;
        if (!is_along && !is_pinned)
            continue;
        *fits &= found == NOT_ON_SET && (is_pinned || (index->scale == 1 && !index->low &&
                                                       !index->high && index->divisor <= 1));
        *fits &= mode == YL_READ || !field_at(call, p) ||
                 yl_lies_on(&call->mesh->parts[call->set], field_at(call, p), d);
        found = d;
    }
    *fits &= found != NOT_ON_SET || mode == YL_READ;
    return found;
}

/* The home comes last, and has the first say. */
static bool find_set(Call *call)
{
    const YlKernel *kernel = call->kernel;
    for (int p = kernel->port_count; p--;) {
        YlMeshAxis axis = axis_of(call, p);
        const Index *index = &call->indices[p][axis.dimension];
        if (axis.set == YL_NO_SET || index->kind != YL_ALONG)
            continue;
        call->set = axis.set;
        call->loop = index->loop;
        bool fits = kernel->loops[call->loop].kind == YL_PARALLEL &&
                    call->box.lo[call->loop] >= 0 &&
                    call->box.hi[call->loop] <= call->mesh->parts[call->set].size;
        for (int other = 0; fits && other < kernel->port_count; other++)
            if (kernel->ports[other].mode != YL_HOME)
                dimension_of(call, other, &fits);
        if (fits)
            return true;
    }
    return false;
}

static void bind_off_set(YlEngine *engine, Use *use, YlField *field)
{
    Space space = field->space;
    size_t bytes = yl_type_size(field->type);
    long volume = box_volume(&use->image, space.rank);
    Memory memory = yl_pool_take(&engine->pool, volume * bytes);
    use->copy = yl_storage_packed(memory.data, space.rank, bytes, &use->image);
    use->copy.memory = memory;
    if (field->renumbered && volume == 1) {
        yl_element(engine, field, use->image.lo, memory.data);
        return;
    }
    memset(space.only, 0, sizeof space.only);
    for (int d = 0; d < space.rank; d++)
        space.cuts[d] = UNCUT;
    if (!field->renumbered && !yl_space_same_owners(&space, &field->space) &&
        box_volume(&space.box, space.rank) <= LARGEST_REPLICATED) {
        yl_engine_finish(engine);
        yl_field_remap(engine, field, &space);
    }
    yl_field_collect(engine, field, &use->image, -1, memory.data);
}

static bool is_dense(const Call *call, const Op *op, int p)
{
    bool fills = !op->is_partial;
    for (int l = 0; l < call->kernel->loop_count; l++)
        fills &= call->kernel->loops[l].kind == YL_PARALLEL && call->kernel->loops[l].step == 1;
    YlBox others = op->box;
    others.hi[op->loop] = others.lo[op->loop] + 1;
    return fills && box_volume(&op->uses[p].image, rank_of(call, p)) ==
                        box_volume(&others, call->kernel->loop_count);
}

/* Whether no iteration reads an old value that another has overwritten. */
static bool may_overwrite(const Call *call, const Op *op, int p)
{
    const Use *write = &op->uses[p];
    int rank = rank_of(call, p);
    FOR_USES (use, op) {
        if (use != write && use->previous == write->previous)
            return false;
        if (use->field == write->previous && box_meets(&use->image, &write->image, rank) &&
            memcmp(call->indices[use - op->uses], call->indices[p], rank * sizeof(Index)) != 0)
            return false;
    }
    for (int l = 0; l < call->kernel->loop_count; l++)
        if (call->kernel->loops[l].kind == YL_REDUCTION)
            FOR_USES (use, op)
                if (use->field == write->previous)
                    return false;
    return true;
}

static void bind(const Call *call, Op *op, int p)
{
    Mesh *mesh = call->mesh;
    const YlKernel *kernel = call->kernel;
    YlPortMode mode = kernel->ports[p].mode;
    YlField **holder = call->arguments[p].field;
    Use *use = &op->uses[p];
    int d = use->dimension = dimension_of(call, p, &(bool){true});
    Space space = !field_at(call, p) ? yl_line_space(mesh, op->set, d, kernel->loop_count, &op->box)
                                     : (*holder)->space;
    use->image = yl_image(call->indices[p], &space, &op->box, kernel->loop_count);
    if (d == NOT_ON_SET) {
        bind_off_set(mesh->engine, use, *holder);
        return;
    }
    use->image.lo[d] = 0;
    use->image.hi[d] = 1;
    if (mode == YL_READ) {
        use->field = yl_share_renumbered(mesh, holder, op->set, d);
    } else if (mode == YL_CARRIED) {
        int write = 0;
        while (call->arguments[write].field != holder)
            write++;
        use->field = yl_field_share(op->uses[write].field);
    } else {
        use->writes = true;
        use->is_dense = is_dense(call, op, p);
        use->previous = mode == YL_WRITE ? yl_share_renumbered(mesh, holder, op->set, d) : NULL;
        use->field = yl_field_on(mesh->engine, &space,
                                 mode == YL_WRITE ? (*holder)->type : kernel->ports[p].type);
        use->field->is_pointwise = mode == YL_DEFINE;
        for (int l = 0; l < kernel->loop_count; l++)
            use->field->steps[l] = kernel->loops[l].step;
        YlBox *support = &yl_adopt(mesh, use->field, op->set, d)->support;
        *support = use->image;
        if (use->previous)
            box_cover(support, &use->previous->renumbered->support, space.rank);
    }
}

static void enqueue_kernel(const Call *call, const void *scalars)
{
    const YlKernel *kernel = call->kernel;
    const YlLoop *loop = &kernel->loops[call->loop];
    int ports = kernel->port_count - (kernel->ports[kernel->port_count - 1].mode == YL_HOME);
    Op *op = yl_op_new(OP_KERNEL, call->set, ports);
    op->kernel = kernel;
    op->box = call->box;
    op->loop = call->loop;
    long span = op->box.hi[op->loop] - op->box.lo[op->loop];
    op->is_partial = loop->step > 1 || span < call->mesh->parts[op->set].size;
    op->needs_numbers = loop->step > 1 || loop->is_positional;
    op->only =
        span == 1 ? yl_local_number(&call->mesh->parts[op->set], op->box.lo[op->loop]) : YL_NOWHERE;
    op->scalars = yl_allocate(kernel->scalar_bytes);
    if (kernel->scalar_bytes)
        memcpy(op->scalars, scalars, kernel->scalar_bytes);
    for (int p = 0; p < ports; p++)
        bind(call, op, p);
    for (int p = 0; p < ports && op->uses[p].writes; p++) {
        op->uses[p].may_overwrite = op->uses[p].previous && may_overwrite(call, op, p);
        yl_assign(call->mesh->engine, call->arguments[p].field, yl_field_share(op->uses[p].field));
    }
    yl_op_enqueue(call->mesh, op);
}

/* Also drops the iterations that would store out of bounds; false if none is left. */
static bool resolve(Call *call)
{
    const YlKernel *kernel = call->kernel;
    YlBox box = call->box;
    for (int p = 0; p < kernel->port_count; p++) {
        memset(call->indices[p], 0, sizeof call->indices[p]);
        yl_resolve_port(&kernel->ports[p], &call->arguments[p], rank_of(call, p), call->indices[p]);
        if (kernel->ports[p].mode == YL_WRITE)
            yl_preimage(call->indices[p], rank_of(call, p), &(*call->arguments[p].field)->space.box,
                        &box);
    }
    for (int l = 0; l < kernel->loop_count; l++) {
        call->box.lo[l] += round_up(box.lo[l] - call->box.lo[l], kernel->loops[l].step);
        call->box.hi[l] = box.hi[l];
    }
    return !box_is_empty(&call->box, kernel->loop_count);
}

bool yl_mesh_launch(YlEngine *engine, const YlKernel *kernel, const YlBox *box,
                    const YlArgument *arguments, const void *scalars)
{
    Mesh *mesh = mesh_of(engine);
    Index indices[kernel->port_count][YL_MAX_RANK];
    Call call = {mesh, kernel, arguments, *box, .indices = indices};
    mesh->open_sums = 0;
    if (mesh->op_count >= YL_MOST_LAUNCHES)
        yl_mesh_finish(engine);
    if (!resolve(&call))
        return false;
    /* The runtime's own kernels, which name no array of the model, know the user's numbers. */
    bool is_models = kernel->phase;
    for (int p = 0; p < kernel->port_count; p++)
        is_models |= kernel->ports[p].array != YL_NO_ARRAY;
    if (mesh->is_active && is_models && find_set(&call)) {
        enqueue_kernel(&call, scalars);
        return true;
    }
    for (int p = 0; p < kernel->port_count; p++)
        if (kernel->ports[p].mode != YL_HOME && field_at(&call, p))
            yl_field_restore(engine, field_at(&call, p));
    return false;
}
