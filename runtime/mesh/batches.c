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

/* Eight indices stay in registers for all the siblings, whose stores are whole vectors. */
#define DEFINE_GATHER(Word)                                                                        \
    static long gather_##Word##s(const Batch *batch, const Task *task)                             \
    {                                                                                              \
        typedef Word Words __attribute__((vector_size(4 * sizeof(Word)), aligned(1), may_alias));  \
        const int *indices = task->column->indices + batch->start, siblings = task->siblings;      \
        const long count = batch->count;                                                           \
        Words *to[MOST_SIBLINGS];                                                                  \
        for (int s = 0; s < siblings; s++)                                                         \
            to[s] = (Words *)run_of(batch, &task[s].to);                                           \
        for (long e = 0; e + 8 <= count; e += 8) {                                                 \
            long at[8], signs = 0;                                                                 \
            UNROLLED for (int k = 0; k < 8; k++) signs |= at[k] = indices[e + k];                  \
            for (int s = 0; __builtin_expect(signs < 0, 0) && s < siblings; s++)                   \
                gather_runs(batch, task + s, e, e + 8);                                            \
            for (int s = 0; signs >= 0 && s < siblings; s++) {                                     \
                const Word *from = (const Word *)task[s].from.at;                                  \
                Words *out = to[s] + (e >> 2);                                                     \
                out[0] = (Words){from[at[0]], from[at[1]], from[at[2]], from[at[3]]};              \
                out[1] = (Words){from[at[4]], from[at[5]], from[at[6]], from[at[7]]};              \
            }                                                                                      \
        }                                                                                          \
        return count & -8;                                                                         \
    }

DEFINE_GATHER(double)
DEFINE_GATHER(float)

static void gather(const Batch *batch, const Task *task)
{
    long done = !task->is_scalar                ? 0
                : task->bytes == sizeof(double) ? gather_doubles(batch, task)
                                                : gather_floats(batch, task);
    for (int s = 0; done < batch->count && s < task->siblings; s++)
        gather_runs(batch, task + s, done, batch->count);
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

/* The same for single reals. With a constant count of columns, a group's indices stay in registers.
 */
YL_INLINE long scatter_reals(const Batch *batch, const Task *task, const int *const *indices,
                             const int columns, const bool is_double)
{
    const int group = columns < 8 ? 8 / columns : 1, siblings = task->siblings;
    const long count = batch->count;
    const void *from[MOST_SIBLINGS][columns];
    for (int s = 0; s < siblings; s++)
        for (int c = 0; c < columns; c++)
            from[s][c] = run_of(batch, &batch->segment->sources[task[s].first + c].lane);
    long e = 0, at[group * columns];
    for (; e + group <= count; e += group) {
        long signs = 0;
        UNROLLED for (int k = 0; k < group * columns; k++) signs |= at[k] =
            indices[k % columns][e + k / columns];
        for (int s = 0; __builtin_expect(signs < 0, 0) && s < siblings; s++)
            scatter_runs(batch, task + s, indices, e, e + group);
        for (int s = 0; signs >= 0 && s < siblings; s++) {
            void *to = task[s].to.at;
            UNROLLED for (int k = 0; k < group * columns; k++) if (is_double)(
                (double *)to)[at[k]] += ((const double *)from[s][k % columns])[e + k / columns];
            else((float *)to)[at[k]] += ((const float *)from[s][k % columns])[e + k / columns];
        }
    }
    return e;
}

YL_INLINE long scatter_by_arity(const Batch *batch, const Task *task, const int *const *indices,
                                const bool is_double)
{
    int columns = task->op->slots->column_count;
    return columns == 1   ? scatter_reals(batch, task, indices, 1, is_double)
           : columns == 2 ? scatter_reals(batch, task, indices, 2, is_double)
           : columns == 3 ? scatter_reals(batch, task, indices, 3, is_double)
           : columns == 4 ? scatter_reals(batch, task, indices, 4, is_double)
                          : 0;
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
    long done = !task->is_scalar                ? 0
                : task->bytes == sizeof(double) ? scatter_by_arity(batch, task, indices, true)
                                                : scatter_by_arity(batch, task, indices, false);
    for (int s = 0; done < batch->count && s < task->siblings; s++)
        scatter_runs(batch, task + s, indices, done, batch->count);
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
