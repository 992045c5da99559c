/* Spells a planned segment out as the steps of a batch. */
#include "mesh/ops.h"

static void add_task(Segment *segment, Task task)
{
    RESERVE(segment->tasks, segment->task_capacity, segment->task_count + 1);
    segment->tasks[segment->task_count++] = task;
}

static const Place *place_of(const YlField *field)
{
    return field ? field->renumbered->value->place : NULL;
}

static Lane lane_in(const Place *place, int d, const long *point)
{
    return lane_at(&place->storage, d, point, place->is_buffer);
}

static YlBox needed_part(const YlField *field)
{
    YlBox need = field->renumbered->value->need;
    box_clip(&need, &field->space.box, field->space.rank);
    return need;
}

static void add_gathers(Segment *segment, const YlField *field)
{
    const Renumbered *own = field->renumbered, *base = own->base->renumbered;
    const Map *map = &segment->mesh->maps[own->map];
    const Place *place = place_of(field);
    int d = base->dimension, leading = own->dimension - d;
    YlBox need = needed_part(field);
    Lanes lanes = lanes_of(yl_without_leading(&need, leading), base->storage.rank, d);
    for (int c = 0; c < map->column_count; c++) {
        Storage column = yl_column_of(&place->storage, &field->space.box, leading, c);
        FOR_LANES (point, lanes)
            add_task(segment, (Task){TASK_GATHER, lane_at(&column, d, point, place->is_buffer),
                                     lane_at(&base->storage, d, point, false),
                                     lane_at(&base->ghosts[own->set], d, point, false),
                                     lanes.length * column.element_bytes,
                                     .column = &segment->mesh->columns[map->first_column + c]});
    }
}

/* Brings along the needed elements that a kernel does not write. */
static void add_pass_through(Segment *segment, const Use *write)
{
    const Place *to = place_of(write->field), *from = place_of(write->previous);
    int rank = to->storage.rank, d = write->dimension;
    YlBox need = needed_part(write->field), pieces[2 * YL_MAX_RANK];
    need.lo[d] = 0;
    need.hi[d] = 1;
    int count = to == from
                    ? 0
                    : box_minus(&need, write->is_dense ? &write->image : &(YlBox){0}, rank, pieces);
    while (count--) {
        Lanes lanes = lanes_of(pieces[count], rank, d);
        FOR_LANES (point, lanes)
            add_task(segment, (Task){TASK_COPY, lane_in(to, d, point),
                                     from ? lane_in(from, d, point) : (Lane){0},
                                     .bytes = lanes.length * to->storage.element_bytes});
    }
}

/* Every element of the set reads the same run of zeros, or a batch of them if it lies last. */
static BoundPort zero_port(const Segment *segment, const Use *use)
{
    YlField like = {0};
    YlBox reach = use->image;
    for (int d = 0; d < YL_MAX_RANK; d++)
        like.space.rank = reach.lo[d] < reach.hi[d] ? d + 1 : like.space.rank;
    reach.hi[use->dimension] = GRANULE;
    return (BoundPort){yl_zero_view(segment->mesh->engine, &like, &reach),
                       use->dimension == like.space.rank - 1, .is_zero = true};
}

static void add_kernel(Segment *segment, const Op *op)
{
    RESERVE(segment->ports, segment->port_capacity, segment->port_count + op->use_count);
    Task task = {TASK_KERNEL, .op = op, .first = segment->port_count};
    FOR_USES (use, op) {
        const Place *place = place_of(use->field);
        if (use->writes)
            add_pass_through(segment, use);
        segment->ports[segment->port_count++] =
            place ? (BoundPort){place->storage.view, stride_along(&place->storage, use->dimension),
                                .is_buffer = place->is_buffer}
            : use->dimension == NOT_ON_SET ? (BoundPort){.view = use->copy.view}
                                           : zero_port(segment, use);
    }
    add_task(segment, task);
    long span = op->box.hi[op->loop] - op->box.lo[op->loop];
    segment->element_work =
        most(segment->element_work, box_volume(&op->box, op->kernel->loop_count) / span);
}

static void add_sources(Segment *segment, const Use *use, int d, const long *point)
{
    const Map *map = &segment->mesh->maps[use->map];
    const Place *place = place_of(use->field);
    RESERVE(segment->sources, segment->source_capacity, segment->source_count + map->column_count);
    for (int c = 0; c < map->column_count; c++) {
        Storage column =
            yl_column_of(&place->storage, &use->field->space.box, use->dimension - d, c);
        segment->sources[segment->source_count++] =
            (Source){lane_at(&column, d, point, place->is_buffer),
                     &segment->mesh->columns[map->first_column + c]};
    }
}

static void add_scatter(Segment *segment, const Op *op)
{
    const Storage *target = &op->target->renumbered->storage;
    int d = op->target->renumbered->dimension;
    Lanes lanes = lanes_of(op->box, target->rank, d);
    FOR_LANES (point, lanes) {
        add_task(segment, (Task){TASK_SCATTER, lane_at(target, d, point, false),
                                 .aside = lane_at(&op->asked, d, point, false),
                                 .bytes = lanes.length * target->element_bytes, .op = op,
                                 .first = segment->source_count});
        FOR_USES (use, op)
            add_sources(segment, use, d, point);
    }
}

static void add_sum(Segment *segment, const Op *op)
{
    const Use *terms = op->uses;
    Lanes lanes = lanes_of(terms->image, terms->field->space.rank, terms->dimension);
    FOR_LANES (point, lanes)
        add_task(segment,
                 (Task){TASK_SUM, .from = lane_in(place_of(terms->field), terms->dimension, point),
                        .bytes = lanes.length * sizeof(double), .op = op});
}

static bool is_scalar(const Segment *segment, const Task *task)
{
    long bytes = (long)task->bytes;
    if (task->to.step != bytes || (bytes != sizeof(double) && bytes != sizeof(float)))
        return false;
    if (task->kind != TASK_SCATTER)
        return task->kind == TASK_GATHER && task->from.step == bytes;
    bool is_packed = task->op->target->type == (bytes == sizeof(double) ? YL_DOUBLE : YL_FLOAT);
    for (int c = 0; c < task->op->slots->column_count; c++)
        is_packed &= segment->sources[task->first + c].lane.step == bytes;
    return is_packed;
}

static bool are_siblings(const Task *a, const Task *b)
{
    return a->is_scalar && b->is_scalar && a->bytes == b->bytes &&
           (a->kind == TASK_GATHER ? a->column == b->column : a->op->slots == b->op->slots);
}

/* Neighbouring gathers, and neighbouring scatters, do not depend on each other. */
static void find_siblings(const Segment *segment)
{
    Task *end = segment->tasks + segment->task_count;
    for (Task *task = segment->tasks; task < end; task++)
        task->is_scalar = is_scalar(segment, task);
    for (Task *task = segment->tasks; task < end; task += task->siblings) {
        task->siblings = 1;
        for (Task *other = task + 1; task->is_scalar && other < end && other->kind == task->kind &&
                                     task->siblings < MOST_SIBLINGS;
             other++)
            if (are_siblings(task, other)) {
                Task displaced = task[task->siblings];
                task[task->siblings++] = *other;
                *other = displaced;
            }
    }
}

void yl_list_tasks(Segment *segment)
{
    for (const Value *v = segment->values; v < segment->values + segment->value_count; v++)
        if (v->place && v->field->renumbered->base)
            add_gathers(segment, v->field);
    for (size_t k = 0; k < segment->op_count; k++) {
        const Op *op = segment->ops[k];
        if (op->kind == OP_KERNEL && !op->is_dead)
            add_kernel(segment, op);
        else if (op->kind == OP_SCATTER)
            add_scatter(segment, op);
        else if (op->kind == OP_SUM)
            add_sum(segment, op);
    }
    find_siblings(segment);
}
