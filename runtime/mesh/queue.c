/* The mesh's queue: takes gathers and sums, and is cut into segments that run together. */
#include "mesh/ops.h"

#include <stdlib.h>

Op *yl_op_new(OpKind kind, int set, size_t use_count)
{
    Op *op = yl_allocate(sizeof *op);
    *op = (Op){kind, set, .uses = yl_allocate(use_count * sizeof(Use)), use_count, use_count};
    return op;
}

void yl_op_enqueue(Mesh *mesh, Op *op)
{
    RESERVE(mesh->ops, mesh->op_capacity, mesh->op_count + 1);
    op->number = mesh->op_count;
    mesh->ops[mesh->op_count++] = op;
    mesh->open_sums = op->target ? mesh->open_sums + 1 : 0;
    FOR_USES (use, op)
        if (use->writes)
            use->field->renumbered->producer = op;
    if (op->target)
        op->target->renumbered->producer = op;
}

static void op_free(YlEngine *engine, Op *op)
{
    if (op->target)
        op->target->renumbered->producer = NULL;
    FOR_USES (use, op) {
        if (use->writes)
            use->field->renumbered->producer = NULL;
        yl_field_release(engine, use->field);
        yl_field_release(engine, use->previous);
        yl_pool_give(&engine->pool, &use->copy.memory);
    }
    yl_field_release(engine, op->target);
    yl_field_release(engine, op->previous);
    free(op->uses);
    free(op->scalars);
    free(op);
}

/* How many operations must have run before a field can be used; as a whole, or batch by batch. */
static size_t ready_after(const YlField *field, bool is_whole)
{
    const Renumbered *own = field ? field->renumbered : NULL;
    if (own && own->base)
        return ready_after(own->base, true);
    return own && own->producer && (is_whole || own->producer->target) ? own->producer->number + 1
                                                                       : 0;
}

static size_t segment_end(const Mesh *mesh, size_t first)
{
    for (size_t k = first + 1; k < mesh->op_count; k++) {
        const Op *op = mesh->ops[k];
        size_t end = op->set != mesh->ops[first]->set ? k : ready_after(op->previous, true);
        FOR_USES (use, op)
            end = most((long)end, most((long)ready_after(use->field, false),
                                       (long)ready_after(use->previous, false)));
        if (end > first)
            return end;
    }
    return mesh->op_count;
}

void yl_mesh_finish(YlEngine *engine)
{
    Mesh *mesh = mesh_of(engine);
    if (mesh->is_holding)
        return;
    for (size_t first = 0; first < mesh->op_count;) {
        size_t end = segment_end(mesh, first);
        yl_run_segment(mesh, mesh->ops + first, end - first);
        while (first < end)
            op_free(engine, mesh->ops[first++]);
    }
    mesh->op_count = 0;
    mesh->open_sums = 0;
}

static Use whole_use(YlField *shared, int map)
{
    const Renumbered *own = shared->renumbered;
    return (Use){.field = shared, .dimension = own->dimension, .image = own->support, .map = map};
}

static Op *enqueue_reader(Mesh *mesh, OpKind kind, YlField *field)
{
    Op *op = yl_op_new(kind, field->renumbered->set, 1);
    op->uses[0] = whole_use(yl_field_share(field), 0);
    yl_op_enqueue(mesh, op);
    return op;
}

void yl_materialise(Mesh *mesh, YlField *field)
{
    Renumbered *own = field->renumbered;
    yl_mesh_finish(mesh->engine);
    if (!own->base)
        return;
    enqueue_reader(mesh, OP_KEEP, field);
    yl_mesh_finish(mesh->engine);
    yl_assign(mesh->engine, &own->base, NULL);
}

void yl_mesh_sum(YlEngine *engine, Bins *by_thread, YlField *terms)
{
    enqueue_reader(mesh_of(engine), OP_SUM, terms)->bins = by_thread;
}

void yl_inherit(Mesh *mesh, YlField *field, YlField *previous)
{
    Renumbered *own = field->renumbered;
    if (previous && previous->references == 1) {
        own->storage = previous->renumbered->storage;
        previous->renumbered->storage.memory = (Memory){0};
        return;
    }
    const Part *part = &mesh->parts[own->set];
    own->storage = yl_storage_along(mesh, field, own->dimension, part->count);
#pragma omp parallel for num_threads(part->threads) if (part->count > YL_LEAST_THREADED_WORK)
    for (int thread = 0; thread < part->threads; thread++) {
        YlBox share = box_part(&own->storage.box, own->dimension, thread, part->threads);
        yl_storage_copy(&own->storage, previous ? &previous->renumbered->storage : NULL, &share);
    }
}

/* What a map reads or adds to must have storage. */
static YlField *share_target(Mesh *mesh, YlField **array, int map, int d)
{
    YlField *shared = yl_share_renumbered(mesh, array, mesh->table->maps[map].to, d);
    if (shared && shared->renumbered->base)
        yl_materialise(mesh, shared);
    return shared;
}

static void add_through(Mesh *mesh, int map, int d, YlField **array, YlField **values)
{
    YlEngine *engine = mesh->engine;
    const YlMeshMap *sets = &mesh->table->maps[map];
    int along = d + (*values)->space.rank - (*array)->space.rank;
    YlField *given = yl_share_renumbered(mesh, values, sets->from, along);
    if (!given)
        return;
    Op *op = NULL;
    for (size_t k = mesh->op_count - mesh->open_sums; k < mesh->op_count; k++)
        op = mesh->ops[k]->target == *array ? mesh->ops[k] : op;
    if (!op || op->set != sets->from || (*array)->references > 2 ||
        (*array)->renumbered->set != sets->to || (*array)->renumbered->dimension != d) {
        op = yl_op_new(OP_SCATTER, sets->from, 0);
        op->previous = share_target(mesh, array, map, d);
        op->target = yl_field_on(engine, &(*array)->space, (*array)->type);
        yl_adopt(mesh, op->target, sets->to, d);
        yl_assign(engine, array, yl_field_share(op->target));
        yl_op_enqueue(mesh, op);
    }
    RESERVE(op->uses, op->use_capacity, op->use_count + 1);
    op->uses[op->use_count++] = whole_use(given, map);
    YlBox layers = yl_without_leading(&given->renumbered->support, along - d);
    box_cover(&op->box, &layers, op->target->space.rank);
    FOR_USES (use, op) {
        int leading = use->dimension - d;
        use->image = use->field->space.box;
        memcpy(use->image.lo + leading, op->box.lo, op->target->space.rank * sizeof(long));
        memcpy(use->image.hi + leading, op->box.hi, op->target->space.rank * sizeof(long));
    }
}

void yl_mesh_move(YlEngine *engine, YlIndirectMode mode, int map, int dimension, YlField **array,
                  YlField **values, YlField *flags)
{
    Mesh *mesh = mesh_of(engine);
    if (mode == YL_ADD) {
        add_through(mesh, map, dimension, array, values);
        return;
    }
    mesh->open_sums = 0;
    if (mode != YL_GATHER) {
        yl_store_through(mesh, mode, map, dimension, array, values, flags);
        return;
    }
    YlField *base = share_target(mesh, array, map, dimension);
    yl_assign(engine, values, yl_field_on(engine, &(*values)->space, (*array)->type));
    if (!base)
        return;
    Renumbered *own = yl_adopt(mesh, *values, mesh->table->maps[map].from,
                               dimension + (*values)->space.rank - base->space.rank);
    own->base = base;
    own->map = map;
}
