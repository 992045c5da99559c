/* Plans where a segment's values are kept, and runs it round its messages. */
#include "mesh/ops.h"

#include <stdlib.h>

/* Batches are halved, down to the least, until a thread's buffers are no larger than this. */
enum { BUFFER_BYTES = 28 << 10, LEAST_BATCH = 64, LINE_BYTES = 64 };

static void hold(Segment *segment, YlField *field, const Op *user, bool is_produced)
{
    if (!field)
        return;
    Value **value = &field->renumbered->value;
    if (!*value) {
        *value = &segment->values[segment->value_count++];
        **value = (Value){field, .is_produced = is_produced};
    }
    (*value)->references++;
    (*value)->last_user = user;
}

static YlBox rest_of(const YlField *field)
{
    YlBox box = field->space.box;
    box.lo[field->renumbered->dimension] = 0;
    box.hi[field->renumbered->dimension] = 1;
    return box;
}

static void find_values(Segment *segment)
{
    for (size_t k = 0; k < segment->op_count; k++)
        FOR_USES (use, segment->ops[k]) {
            hold(segment, use->previous, segment->ops[k], false);
            hold(segment, use->field, segment->ops[k], use->writes);
        }
    for (Value *v = segment->values; v < segment->values + segment->value_count; v++) {
        v->is_live = v->field->references > v->references && !v->field->renumbered->base;
        if (v->is_live && v->is_produced)
            v->need = rest_of(v->field);
    }
}

static void add_need(const YlField *field, const YlBox *box)
{
    if (field)
        box_cover(&field->renumbered->value->need, box, field->space.rank);
}

static void find_needs(Op *op)
{
    op->is_dead = op->kind == OP_KERNEL;
    FOR_USES (use, op)
        if (use->writes)
            op->is_dead &=
                box_is_empty(&use->field->renumbered->value->need, use->field->space.rank);
    FOR_USES (use, op)
        if (!op->is_dead && !use->writes)
            add_need(use->field, &use->image);
    FOR_USES (use, op) {
        const YlBox *need = use->writes ? &use->field->renumbered->value->need : NULL;
        if (need && !(use->is_dense && box_holds(&use->image, need, use->field->space.rank)))
            add_need(use->previous, need);
    }
}

/* A guarded read may fall outside the field, and one of a pointwise field finds zeros there. */
static YlBox room_for(const Value *value, long count)
{
    YlBox box = rest_of(value->field);
    box_cover(&box, &value->need, value->field->space.rank);
    box.hi[value->field->renumbered->dimension] = count;
    return box;
}

static bool has_margin(const Value *value)
{
    YlBox rest = rest_of(value->field);
    return !box_holds(&rest, &value->need, value->field->space.rank);
}

static void new_place(Segment *segment, Value *value, bool is_buffer)
{
    YlField *field = value->field;
    Storage *own = &field->renumbered->storage;
    Pool *pool = &segment->mesh->engine->pool;
    int rank = field->space.rank;
    YlBox room = room_for(value, segment->part->count);
    Place *place = value->place = &segment->places[segment->place_count++];
    *place = (Place){{rank, yl_type_size(field->type), .box = room}, is_buffer, field};
    segment->has_margins |= is_buffer && has_margin(value);
    if (is_buffer)
        return;
    if (!own->rank || !box_holds(&own->box, &room, rank)) {
        Storage old = *own;
        box_cover(&room, &old.box, rank);
        *own = yl_storage_new(pool, rank, place->storage.element_bytes, &room);
        if (has_margin(value))
            yl_storage_copy(own, NULL, &room);
        if (old.rank)
            yl_storage_copy(own, &old, &old.box);
        yl_pool_give(pool, &old.memory);
    }
    place->storage = *own;
}

static void place_result(Segment *segment, const Op *op, const Use *write)
{
    Value *value = write->field->renumbered->value;
    const Value *old = write->may_overwrite ? write->previous->renumbered->value : NULL;
    if (old && old->place && !old->is_live && old->last_user == op &&
        !(value->is_live && old->place->is_buffer))
        value->place = old->place;
    else
        new_place(segment, value, !value->is_live);
}

static void choose_places(Segment *segment)
{
    for (Value *v = segment->values; v < segment->values + segment->value_count; v++) {
        bool is_gathered = v->field->renumbered->base;
        if (!v->is_produced && !(is_gathered && box_is_empty(&v->need, v->field->space.rank)))
            new_place(segment, v, is_gathered && v->last_user->kind != OP_KEEP);
    }
    for (size_t k = 0; k < segment->op_count; k++)
        FOR_USES (use, segment->ops[k])
            if (use->writes && !segment->ops[k]->is_dead)
                place_result(segment, segment->ops[k], use);
}

/* Lays out one thread's buffers at `memory`, which may be NULL, and returns their size. */
static size_t shape_buffers(const Segment *segment, char *memory)
{
    size_t bytes = 0;
    for (Place *place = segment->places; place < segment->places + segment->place_count; place++) {
        if (!place->is_buffer)
            continue;
        place->storage.box.hi[place->holder->renumbered->dimension] = segment->batch;
        size_t size = yl_storage_shape(&place->storage, false, NOT_ROLLED, 0);
        place->storage.view.data = memory ? memory + bytes : NULL;
        bytes += round_up((long)size, LINE_BYTES) + LINE_BYTES;
    }
    return bytes;
}

static void make_buffers(Segment *segment)
{
    Mesh *mesh = segment->mesh;
    segment->batch = GRANULE;
    while ((segment->thread_bytes = shape_buffers(segment, NULL)) > BUFFER_BYTES &&
           segment->batch > (segment->thread_bytes > 1 << 20 ? 1 : LEAST_BATCH))
        segment->batch /= 2;
    size_t bytes = segment->thread_bytes * segment->part->threads;
    shape_buffers(segment, yl_pool_reserve(&mesh->engine->pool, &mesh->buffers, bytes + 1));
    if (segment->has_margins)
        memset(mesh->buffers.data, 0, bytes);
}

/* A field keeps its ghosts, so that the reverse sweep need not fetch them again. */
static void fetch_ghosts(Mesh *mesh, const Renumbered *gathered, Storage *packed)
{
    const YlField *base = gathered->base;
    Renumbered *own = base->renumbered;
    int ranks = mesh->engine->ranks, d = own->dimension;
    if (!own->ghosts)
        own->ghosts = YL_LIST(Storage, mesh->table->set_count);
    Storage *ghosts = &own->ghosts[gathered->set];
    if (ghosts->rank)
        return;
    const Halo *halo = halo_of(mesh, gathered->map);
    *ghosts = yl_storage_along(mesh, base, d, halo->route.asked[ranks]);
    *packed = yl_storage_along(mesh, base, d, halo->route.served[ranks]);
    yl_copy_elements(packed, NULL, &own->storage, halo->lent, d, packed->box.hi[d], &packed->box);
    yl_route_add(mesh, &halo->route, true, ghosts, packed, d);
}

static void start_scatter(Mesh *mesh, Op *op)
{
    int maps[op->use_count], d = op->target->renumbered->dimension, ranks = mesh->engine->ranks;
    FOR_USES (use, op)
        maps[use - op->uses] = use->map;
    op->slots = yl_slots_for(mesh, maps, (int)op->use_count, false);
    YlField layers = *op->target;
    layers.space.box = op->box;
    op->asked = yl_storage_along(mesh, &layers, d, op->slots->route.asked[ranks]);
    op->served = yl_storage_along(mesh, &layers, d, op->slots->route.served[ranks]);
    yl_inherit(mesh, op->target, op->previous);
}

static void overlap(const Segment *segment, Stretch stretch)
{
    YlEngine *engine = segment->mesh->engine;
    yl_exchange_begin(engine);
    if (engine->waits_first)
        yl_exchange_end(engine);
    yl_run_stretch(segment, stretch);
    yl_exchange_end(engine);
}

static void execute(Segment *segment)
{
    Mesh *mesh = segment->mesh;
    Pool *pool = &mesh->engine->pool;
    Op **end = segment->ops + segment->op_count;
    Storage *packed = YL_LIST(Storage, segment->value_count);
    for (Op **op = segment->ops; op < end; op++)
        if ((*op)->target)
            start_scatter(mesh, *op);
    for (size_t v = 0; v < segment->value_count; v++)
        if (segment->values[v].place && segment->values[v].field->renumbered->base)
            fetch_ghosts(mesh, segment->values[v].field->renumbered, &packed[v]);
    yl_list_tasks(segment);

    overlap(segment, FIRST_HALF);
    yl_run_stretch(segment, BORDER);
    /* Slots that stay on this rank are still being filled. */
    for (Op **op = segment->ops; op < end; op++)
        if ((*op)->target)
            yl_route_send(mesh, &(*op)->slots->route, false, &(*op)->asked, &(*op)->served,
                          (*op)->target->renumbered->dimension);
    overlap(segment, SECOND_HALF);
    for (Op **op = segment->ops; op < end; op++)
        if ((*op)->target) {
            yl_route_keep(mesh, &(*op)->slots->route, false, &(*op)->asked, &(*op)->served,
                          (*op)->target->renumbered->dimension);
            yl_add_arrivals(mesh, *op);
            yl_pool_give(pool, &(*op)->asked.memory);
            yl_pool_give(pool, &(*op)->served.memory);
        }
    for (size_t v = 0; v < segment->value_count; v++)
        yl_pool_give(pool, &packed[v].memory);
    free(packed);
}

/* Hands storage on to the fields that overwrote it. */
static void settle(const Segment *segment)
{
    for (const Value *v = segment->values; v < segment->values + segment->value_count; v++) {
        Renumbered *own = v->field->renumbered;
        if (v->place && !v->place->is_buffer && v->place->holder != v->field) {
            own->storage = v->place->storage;
            v->place->holder->renumbered->storage = (Storage){0};
            v->place->holder = v->field;
        }
        own->value = NULL;
    }
}

void yl_run_segment(Mesh *mesh, Op **ops, size_t count)
{
    size_t most_values = 0;
    for (size_t k = 0; k < count; k++)
        most_values += 2 * ops[k]->use_count;
    Segment segment = {mesh,
                       ops,
                       count,
                       &mesh->parts[ops[0]->set],
                       YL_LIST(Value, most_values),
                       .places = YL_LIST(Place, most_values),
                       .element_work = 1};
    find_values(&segment);
    for (size_t k = count; k--;)
        find_needs(ops[k]);
    choose_places(&segment);
    make_buffers(&segment);
    execute(&segment);
    settle(&segment);
    void *taken[] = {segment.values, segment.places, segment.tasks, segment.ports, segment.sources};
    for (size_t k = 0; k < sizeof taken / sizeof *taken; k++)
        free(taken[k]);
}
