/* The inner loops: runs a segment's tasks on each batch of a thread's elements. */
#include "engine/bins.h"
#include "mesh/ops.h"

typedef struct {
    const Segment *segment;
    int thread, granule, start, count;
    long shift;    /* from the first thread's buffers to this one's, in bytes */
    YlView *views; /* by port */
} Batch;

static inline char *run_of(const Batch *batch, const Lane *lane)
{
    return lane->at + (lane->is_buffer ? batch->shift : batch->start * lane->step);
}

static void copy(const Batch *batch, const Task *task)
{
    char *to = run_of(batch, &task->to);
    const char *from = task->from.at ? run_of(batch, &task->from) : NULL;
    bool is_packed =
        task->to.step == (long)task->bytes && (!from || task->from.step == task->to.step);
    size_t bytes = is_packed ? batch->count * task->bytes : task->bytes;
    for (int e = 0; e < (is_packed ? 1 : batch->count); e++)
        if (from)
            copy_run(to + e * task->to.step, from + e * task->from.step, bytes);
        else
            memset(to + e * task->to.step, 0, bytes);
}

/* Four at a time, so that the kernel's vector loads find whole stores. */
#define GATHER_WORDS(Word)                                                                         \
    for (; e + 4 <= count; e += 4) {                                                               \
        typedef Word Words __attribute__((vector_size(4 * sizeof(Word)), aligned(1), may_alias));  \
        const Word *words = (const Word *)from;                                                    \
        ((Words *)to)[e / 4] = (Words){words[indices[e]], words[indices[e + 1]],                   \
                                       words[indices[e + 2]], words[indices[e + 3]]};              \
    }

static void gather(const Batch *batch, const Task *task)
{
    const int *restrict indices = task->column->indices + batch->start;
    const char *restrict from = task->from.at;
    char *restrict to = run_of(batch, &task->to);
    const long count = batch->count, bytes = (long)task->bytes;
    const long to_step = task->to.step, from_step = task->from.step;
    bool is_plain =
        task->column->is_plain[batch->granule] && to_step == bytes && from_step == bytes;
    long e = 0;
    if (is_plain && bytes == sizeof(double))
        GATHER_WORDS(double)
    if (is_plain && bytes == sizeof(float))
        GATHER_WORDS(float)
    for (; e < count; e++)
        if (indices[e] >= 0)
            copy_run(to + e * to_step, from + indices[e] * from_step, bytes);
        else if (indices[e] != YL_NOWHERE)
            copy_run(to + e * to_step, task->aside.at + aside(indices[e]) * task->aside.step,
                     bytes);
        else
            memset(to + e * to_step, 0, bytes);
}

/* A load may have to wait for the addresses of all earlier stores, so a group's come first. */
#define ADD_GROUPS(Type, columns, group)                                                           \
    for (; e + (group) <= count; e += (group)) {                                                   \
        Type *targets[(group) * (columns)];                                                        \
        _Pragma("GCC unroll 8") for (int k = 0; k < (group) * (columns); k++) targets[k] =         \
            (Type *)to + indices[k % (columns)][e + k / (columns)];                                \
        __asm__("" ::: "memory");                                                                  \
        _Pragma("GCC unroll 8") for (int k = 0; k < (group) * (columns); k++) * targets[k] +=      \
            ((const Type *)from[k % (columns)])[e + k / (columns)];                                \
    }

#define DEFINE_ADDER(Type)                                                                         \
    static void add_##Type##s(char *to, const char *const *all_from,                               \
                              const int *const *all_indices, int columns, long count)              \
    {                                                                                              \
        const char *const from[] = {all_from[0], all_from[columns > 1],                            \
                                    all_from[columns > 2 ? 2 : 0]};                                \
        const int *const indices[] = {all_indices[0], all_indices[columns > 1],                    \
                                      all_indices[columns > 2 ? 2 : 0]};                           \
        long e = 0;                                                                                \
        if (columns == 1)                                                                          \
            ADD_GROUPS(Type, 1, 8)                                                                 \
        if (columns == 2)                                                                          \
            ADD_GROUPS(Type, 2, 4)                                                                 \
        if (columns == 3)                                                                          \
            ADD_GROUPS(Type, 3, 2)                                                                 \
        for (; e < count; e++)                                                                     \
            for (int c = 0; c < columns; c++)                                                      \
                ((Type *)to)[all_indices[c][e]] += ((const Type *)all_from[c])[e];                 \
    }

DEFINE_ADDER(double)
DEFINE_ADDER(float)

/* Element by element, so that the order at a target does not depend on where batches begin. */
static void scatter(const Batch *batch, const Task *task)
{
    const Slots *slots = task->op->slots;
    const Source *sources = batch->segment->sources + task->first;
    const int columns = slots->column_count, count = batch->count, *indices[columns + 1];
    const char *from[columns + 1];
    const long bytes = (long)task->bytes;
    const Lane to = task->to, slot = task->aside;
    YlType type = task->op->target->type;
    bool is_plain = to.step == bytes;
    for (int c = 0; c < columns; c++) {
        bool is_direct = slots->columns[c].is_plain[batch->granule];
        indices[c] = (is_direct ? sources[c].column : &slots->columns[c])->indices + batch->start;
        from[c] = run_of(batch, &sources[c].lane);
        is_plain &= is_direct && sources[c].lane.step == bytes;
    }
    is_plain &= columns > 0;
    if (is_plain && type == YL_DOUBLE && bytes == sizeof(double)) {
        add_doubles(to.at, from, indices, columns, count);
    } else if (is_plain && type == YL_FLOAT && bytes == sizeof(float)) {
        add_floats(to.at, from, indices, columns, count);
    } else {
        for (int e = 0; e < count; e++)
            for (int c = 0; c < columns; c++) {
                const char *value = from[c] + e * sources[c].lane.step;
                if (indices[c][e] >= 0)
                    add_run(type, to.at + indices[c][e] * to.step, value, bytes);
                else if (indices[c][e] != YL_NOWHERE)
                    copy_run(slot.at + aside(indices[c][e]) * slot.step, value, bytes);
            }
    }
}

static void sum(const Batch *batch, const Task *task)
{
    const char *terms = run_of(batch, &task->from);
    bool is_packed = task->from.step == (long)task->bytes;
    for (int e = 0; e < (is_packed ? 1 : batch->count); e++)
        yl_bins_add(&task->op->bins[batch->thread], (const double *)(terms + e * task->from.step),
                    (long)(task->bytes / sizeof(double)) * (is_packed ? batch->count : 1));
}

/* The body sees the local elements from `start` up to `end` under numbers from `first`. */
static void call_body(const Batch *batch, const Task *task, long start, long end, long first)
{
    const Op *op = task->op;
    const BoundPort *ports = batch->segment->ports + task->first;
    YlView *views = batch->views + task->first;
    for (size_t p = 0; p < op->use_count; p++) {
        long held = ports[p].is_buffer || ports[p].is_zero ? batch->start : 0;
        views[p].origin = ports[p].view.origin + (start - first - held) * ports[p].stride;
    }
    YlBox box = op->box;
    box.lo[op->loop] = first;
    box.hi[op->loop] = first + end - start;
    op->kernel->body(&box, views, op->scalars);
}

static void compute(const Batch *batch, const Task *task)
{
    const Op *op = task->op;
    const int *originals = batch->segment->part->originals;
    long lo = op->box.lo[op->loop], hi = op->box.hi[op->loop],
         step = op->kernel->loops[op->loop].step;
    long start = batch->start, end = start + batch->count;
    if (hi == lo + 1) {
        if (op->only >= start && op->only < end)
            call_body(batch, task, op->only, op->only + 1, lo);
        return;
    }
    for (long stop; start < end; start = stop) {
        long number = op->is_partial || op->needs_numbers ? originals[start] : lo;
        stop = op->is_partial || op->needs_numbers ? start + 1 : end;
        if (number < lo || number >= hi || (step > 1 && (number - lo) % step))
            continue;
        while (!op->needs_numbers && stop < end && originals[stop] >= lo && originals[stop] < hi)
            stop++;
        call_body(batch, task, start, stop, op->needs_numbers ? number : start);
    }
}

static void run_granules(const Segment *segment, int thread, int first, int end)
{
    static void (*const steps[])(const Batch *, const Task *) = {copy, gather, compute, scatter,
                                                                 sum};
    YlView views[segment->port_count + 1];
    Batch batch = {segment, thread, .shift = thread * (long)segment->thread_bytes, .views = views};
    for (size_t p = 0; p < segment->port_count; p++) {
        views[p] = segment->ports[p].view;
        if (segment->ports[p].is_buffer)
            views[p].data = (char *)views[p].data + batch.shift;
    }
    for (batch.granule = first; batch.granule < end; batch.granule++) {
        int stop = granule_start(segment->part, batch.granule + 1);
        for (batch.start = granule_start(segment->part, batch.granule); batch.start < stop;
             batch.start += batch.count) {
            batch.count = (int)least(segment->batch, stop - batch.start);
            for (const Task *task = segment->tasks; task < segment->tasks + segment->task_count;
                 task++)
                steps[task->kind](&batch, task);
        }
    }
}

void yl_run_stretch(const Segment *segment, Stretch stretch)
{
    const Part *part = segment->part;
    long elements = stretch == BORDER ? part->count - part->interior : part->interior;
#pragma omp parallel for num_threads(                                                              \
        segment->mesh->engine->threads) if (part->threads > 1 &&                                   \
                                                elements * segment->element_work >=                \
                                                        YL_LEAST_THREADED_WORK)
    for (int thread = 0; thread < part->threads; thread++) {
        int first, end;
        stretch_of(part, stretch, thread, &first, &end);
        if (first < end)
            run_granules(segment, thread, first, end);
    }
}

/* Threads part where the target changes. */
static long arrival_at(const Slots *slots, long count, long thread, long threads)
{
    long k = count * thread / threads;
    while (k && k < count && slots->targets[k] == slots->targets[k - 1])
        k++;
    return k;
}

void yl_add_arrivals(const Mesh *mesh, const Op *scatter)
{
    const Slots *slots = scatter->slots;
    const Renumbered *own = scatter->target->renumbered;
    int d = own->dimension, rank = own->storage.rank;
    long count = slots->route.served[mesh->engine->ranks];
    int threads =
        box_volume(&scatter->served.box, rank) < YL_LEAST_THREADED_WORK ? 1 : mesh->engine->threads;
    Lanes lanes = lanes_of(scatter->box, rank, d);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int thread = 0; thread < threads; thread++) {
        long first = arrival_at(slots, count, thread, threads);
        long end = arrival_at(slots, count, thread + 1, threads);
        FOR_LANES (point, lanes) {
            Lane to = lane_at(&own->storage, d, point, false);
            Lane from = lane_at(&scatter->served, d, point, false);
            for (long k = first; k < end; k++)
                add_run(scatter->target->type, to.at + slots->targets[k] * to.step,
                        from.at + slots->arrivals[k] * from.step,
                        lanes.length * own->storage.element_bytes);
        }
    }
}
