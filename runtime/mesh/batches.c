/* The inner loops: runs a segment's tasks on each batch of a thread's elements. */
#include "engine/bins.h"
#include "mesh/ops.h"

#define UNROLLED _Pragma("GCC unroll 8")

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

static void gather_runs(const Batch *batch, const Task *task, long first, long end)
{
    const int *indices = task->column->indices + batch->start;
    char *to = run_of(batch, &task->to) + first * task->to.step;
    for (long e = first; e < end; e++, to += task->to.step)
        if (indices[e] >= 0)
            copy_run(to, task->from.at + indices[e] * task->from.step, task->bytes);
        else if (indices[e] != YL_NOWHERE)
            copy_run(to, task->aside.at + aside(indices[e]) * task->aside.step, task->bytes);
        else
            memset(to, 0, task->bytes);
}

/* The same for single words, from `e` up to the first four with an index that is not local. */
#define DEFINE_PICKER(Word, siblings)                                                              \
    static long pick_##Word##_##siblings(const Batch *batch, const Task *task, long e)             \
    {                                                                                              \
        typedef Word Words __attribute__((vector_size(4 * sizeof(Word)), aligned(1)));             \
        const int *indices = task->column->indices + batch->start;                                 \
        Word *to[siblings];                                                                        \
        const Word *from[siblings];                                                                \
        UNROLLED for (int s = 0; s < (siblings); s++) to[s] = (Word *)run_of(batch, &task[s].to);  \
        UNROLLED for (int s = 0; s < (siblings); s++) from[s] = (const Word *)task[s].from.at;     \
        for (const long count = batch->count; e + 4 <= count; e += 4) {                            \
            const long a = indices[e], b = indices[e + 1], c = indices[e + 2], d = indices[e + 3]; \
            if ((a | b | c | d) < 0)                                                               \
                break;                                                                             \
            UNROLLED for (int s = 0; s < (siblings); s++) * (Words *)(to[s] + e) =                 \
                (Words){from[s][a], from[s][b], from[s][c], from[s][d]};                           \
        }                                                                                          \
        return e;                                                                                  \
    }

DEFINE_PICKER(float, 1)
DEFINE_PICKER(float, 2)
DEFINE_PICKER(float, 3)
DEFINE_PICKER(double, 1)
DEFINE_PICKER(double, 2)
DEFINE_PICKER(double, 3)

static void gather(const Batch *batch, const Task *task)
{
    static long (*const pickers[][MOST_SIBLINGS])(const Batch *, const Task *, long) = {
        {pick_float_1, pick_float_2, pick_float_3}, {pick_double_1, pick_double_2, pick_double_3}};
    for (long e = 0, end; e < batch->count; e = end) {
        if (task->is_scalar)
            e = pickers[task->bytes == sizeof(double)][task->siblings - 1](batch, task, e);
        end = task->is_scalar ? least(e + 4, batch->count) : batch->count;
        for (int s = 0; e < end && s < task->siblings; s++)
            gather_runs(batch, task + s, e, end);
    }
}

/* Element by element, so that the order at a target does not depend on where batches begin. */
static void scatter_runs(const Batch *batch, const Task *task, const int *const *indices,
                         long first, long end)
{
    const Source *sources = batch->segment->sources + task->first;
    for (long e = first; e < end; e++)
        for (int c = 0; c < task->op->slots->column_count; c++) {
            const char *value = run_of(batch, &sources[c].lane) + e * sources[c].lane.step;
            int index = indices[c][e];
            if (index >= 0)
                add_run(task->op->target->type, task->to.at + index * task->to.step, value,
                        task->bytes);
            else if (index != YL_NOWHERE)
                copy_run(task->aside.at + aside(index) * task->aside.step, value, task->bytes);
        }
}

/* The same for single reals, from `e` up to the first group with an index that is not local. A load
 * may have to wait for the addresses of all earlier stores, so those are kept in registers. */
#define DEFINE_ADDER(Type, columns, siblings)                                                      \
    static long add_##Type##_##columns##_##siblings(const Task *task, const char *const *from,     \
                                                    const int *const *all_indices, long e,         \
                                                    long count)                                    \
    {                                                                                              \
        enum { GROUP = (columns) > 2 ? 1 : 4 / (columns) };                                        \
        Type *to[siblings];                                                                        \
        const int *indices[columns];                                                               \
        UNROLLED for (int s = 0; s < (siblings); s++) to[s] = (Type *)task[s].to.at;               \
        UNROLLED for (int c = 0; c < (columns); c++) indices[c] = all_indices[c];                  \
        for (; e + GROUP <= count; e += GROUP) {                                                   \
            long at[GROUP * (columns)], signs = 0;                                                 \
            UNROLLED for (int k = 0; k < GROUP * (columns); k++) signs |= at[k] =                  \
                indices[k % (columns)][e + k / (columns)];                                         \
            if (signs < 0)                                                                         \
                break;                                                                             \
            UNROLLED for (int k = 0; k < GROUP * (columns); k++)                                   \
                UNROLLED for (int s = 0; s < (siblings); s++) to[s][at[k]] +=                      \
                ((const Type *)from[s * (columns) + k % (columns)])[e + k / (columns)];            \
        }                                                                                          \
        return e;                                                                                  \
    }

enum { MOST_FAST_COLUMNS = 4 };
#define BY_SIBLINGS(make, Type, columns)                                                           \
    make(Type, columns, 1) make(Type, columns, 2) make(Type, columns, 3)
#define BY_COLUMNS(make, Type)                                                                     \
    BY_SIBLINGS(make, Type, 1)                                                                     \
    BY_SIBLINGS(make, Type, 2) BY_SIBLINGS(make, Type, 3) BY_SIBLINGS(make, Type, 4)
#define NAME_ADDER(Type, columns, siblings) add_##Type##_##columns##_##siblings,

BY_COLUMNS(DEFINE_ADDER, float)
BY_COLUMNS(DEFINE_ADDER, double)

typedef long Adder(const Task *task, const char *const *from, const int *const *indices, long e,
                   long count);

static void scatter_reals(const Batch *batch, const Task *task, const int *const *indices)
{
    static Adder *const adders[][MOST_FAST_COLUMNS * MOST_SIBLINGS] = {
        {BY_COLUMNS(NAME_ADDER, float)}, {BY_COLUMNS(NAME_ADDER, double)}};
    int columns = task->op->slots->column_count;
    Adder *add =
        adders[task->bytes == sizeof(double)][(columns - 1) * MOST_SIBLINGS + task->siblings - 1];
    const char *from[MOST_SIBLINGS * MOST_FAST_COLUMNS];
    for (int k = 0; k < task->siblings * columns; k++)
        from[k] =
            run_of(batch, &batch->segment->sources[task[k / columns].first + k % columns].lane);
    for (long e = 0; (e = add(task, from, indices, e, batch->count)) < batch->count; e++)
        for (int s = 0; s < task->siblings; s++)
            scatter_runs(batch, task + s, indices, e, e + 1);
}

static void scatter(const Batch *batch, const Task *task)
{
    const Slots *slots = task->op->slots;
    const Source *sources = batch->segment->sources + task->first;
    const int *indices[slots->column_count + 1];
    for (int c = 0; c < slots->column_count; c++) {
        bool is_direct = slots->columns[c].is_plain[batch->granule];
        indices[c] = (is_direct ? sources[c].column : &slots->columns[c])->indices + batch->start;
    }
    if (task->is_scalar && slots->column_count && slots->column_count <= MOST_FAST_COLUMNS)
        scatter_reals(batch, task, indices);
    else
        for (int s = 0; s < task->siblings; s++)
            scatter_runs(batch, task + s, indices, 0, batch->count);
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
                 task += task->siblings)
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
