/* Sums, minima and maxima of distributed fields, with the same bits on any layout. */
#include "bins.h"
#include "state.h"
#include "yaolayout/pacer.h"

#include <math.h>

typedef struct {
    Bins *by_thread;
    int rank, threads;
} SumScalars;

static void sum_rows(const YlBox *box, const YlView *views, const void *scalars)
{
    const SumScalars *sum = scalars;
    /* Outside the engine's own team, the number is the thread's in a driver's team. */
    int last = sum->rank - 1, thread = omp_get_thread_num() % sum->threads;
    FOR_POINTS (row, box, last)
        yl_bins_add(&sum->by_thread[thread], view_at(views, sum->rank, sizeof(double), row),
                    box->hi[last] - box->lo[last]);
}

#define EACH_DIMENSION(make) make(0), make(1), make(2), make(3), make(4), make(5), make(6)
#define OWN_INDEX(d) {YL_ALONG, d, 1, 0, 0, 1}
#define UNIT_LOOP(d) {.kind = YL_PARALLEL, .step = 1}
#define SUM_KERNEL(d)                                                                              \
    {sum_rows, 0,         sizeof(SumScalars), (d) + 1, {EACH_DIMENSION(UNIT_LOOP)},                \
     2,        sum_ports, {.sums = 1}}

static const YlPort sum_ports[] = {{YL_READ, YL_NO_ARRAY, {EACH_DIMENSION(OWN_INDEX)}, YL_DOUBLE},
                                   {YL_HOME, YL_NO_ARRAY, {EACH_DIMENSION(OWN_INDEX)}, YL_DOUBLE}};
static const YlKernel sum_kernels[] = {SUM_KERNEL(0), SUM_KERNEL(1), SUM_KERNEL(2), SUM_KERNEL(3),
                                       SUM_KERNEL(4), SUM_KERNEL(5), SUM_KERNEL(6)};

static Bins *bins_of(YlEngine *engine, int sum)
{
    RESERVE(engine->sums, engine->sum_capacity, (size_t)sum + 1);
    while (engine->sum_count <= (size_t)sum)
        engine->sums[engine->sum_count++] = yl_allocate(engine->threads * sizeof(Bins));
    return engine->sums[sum];
}

void yl_sum(YlEngine *engine, int sum, YlField *terms)
{
    YlArgument both[] = {{.field = &terms}, {.field = &terms}};
    SumScalars scalars = {bins_of(engine, sum), terms->space.rank, engine->threads};
    if (terms->renumbered)
        engine->mesh->sum(engine, scalars.by_thread, terms);
    else if (!terms->is_zero)
        yl_launch(engine, &sum_kernels[scalars.rank - 1], &terms->space.box, both, &scalars);
}

static void reduce_all(YlEngine *engine, void *values, int count, MPI_Datatype type, MPI_Op op)
{
    if (engine->ranks == 1)
        return;
    double start = MPI_Wtime();
    yl_check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, engine->comm));
    engine->counters.wait_seconds += MPI_Wtime() - start;
}

static double total_over_ranks(YlEngine *engine, Bins *bins)
{
    reduce_all(engine, bins, BINS_INTEGERS, MPI_INT64_T, MPI_SUM);
    return yl_bins_total(bins);
}

double yl_total(YlEngine *engine, int sum)
{
    yl_engine_finish(engine);
    Bins *by_thread = bins_of(engine, sum);
    for (int thread = 1; thread < engine->threads; thread++)
        yl_bins_merge(by_thread, &by_thread[thread]);
    double total = total_over_ranks(engine, by_thread);
    memset(by_thread, 0, engine->threads * sizeof(Bins));
    return total;
}

long *yl_export_sums(YlEngine *engine, long *count)
{
    yl_engine_finish(engine);
    Bins *sums = yl_allocate(engine->sum_count * sizeof(Bins));
    for (size_t sum = 0; sum < engine->sum_count; sum++)
        for (int thread = 0; thread < engine->threads; thread++)
            yl_bins_merge(&sums[sum], &engine->sums[sum][thread]);
    *count = (long)engine->sum_count * BINS_INTEGERS;
    reduce_all(engine, sums, (int)*count, MPI_INT64_T, MPI_SUM);
    return (long *)sums;
}

void yl_import_sums(YlEngine *engine, const long *integers, long count)
{
    yl_engine_finish(engine);
    for (size_t sum = 0; sum < engine->sum_count; sum++)
        memset(engine->sums[sum], 0, engine->threads * sizeof(Bins));
    for (int sum = 0; sum < count / BINS_INTEGERS; sum++) {
        Bins *own = bins_of(engine, sum);
        if (engine->rank == 0)
            yl_bins_merge(own, (const Bins *)integers + sum);
    }
}

static double real_at(const YlField *field, const void *row, long k)
{
    return field->type == YL_FLOAT ? ((const float *)row)[k] : ((const double *)row)[k];
}

double yl_field_dot(YlEngine *engine, YlField *a, YlField *b)
{
    enum { BATCH = 1024 };
    yl_engine_finish(engine);
    if (!yl_space_same_owners(&a->space, &b->space))
        yl_field_remap(engine, b, &a->space);
    yl_field_read(engine, b);
    YlBlock block = yl_field_read(engine, a);
    int last = a->space.rank - 1;
    Bins bins = {0};
    if (block.is_first_copy && block.data)
        FOR_POINTS (row, &block.box, last) {
            const void *x = storage_at(&a->storage, row), *y = storage_at(&b->storage, row);
            long length = block.box.hi[last] - block.box.lo[last];
            for (long at = 0; at < length; at += BATCH) {
                double products[BATCH];
                long count = least(BATCH, length - at);
                for (long k = 0; k < count; k++)
                    products[k] = real_at(a, x, at + k) * real_at(b, y, at + k);
                yl_bins_add(&bins, products, count);
            }
        }
    return total_over_ranks(engine, &bins);
}

/* The greatest of sign * term on this rank, and its first place in row-major order. */
static double local_extreme(const YlField *terms, int sign, long *place)
{
    const Space *space = &terms->space;
    int last = space->rank - 1;
    YlBox block = yl_field_block(terms);
    double best = -INFINITY;
    if (terms->is_zero || box_is_empty(&block, space->rank))
        return best;
    FOR_POINTS (row, &block, last) {
        long start = 0, step = terms->steps[last], skipped = block.lo[last] - space->box.lo[last];
        bool is_visited = true;
        for (int d = 0; d <= last; d++) {
            start = start * (space->box.hi[d] - space->box.lo[d]) + row[d] - space->box.lo[d];
            is_visited &= d == last || (row[d] - space->box.lo[d]) % terms->steps[d] == 0;
        }
        const double *values = storage_at(&terms->storage, row);
        long length = is_visited ? block.hi[last] - block.lo[last] : 0;
        for (long k = round_up(skipped, step) - skipped; k < length; k += step)
            if (__builtin_expect(sign * values[k] > best, 0)) {
                best = sign * values[k];
                *place = start + k;
            }
    }
    return best;
}

bool yl_extreme(YlEngine *engine, YlField *terms, int sign, double *best, long *position)
{
    yl_engine_finish(engine);
    if (engine->meter)
        yl_meter_scan(engine->meter, terms);
    long place = FAR;
    double own = terms->renumbered ? engine->mesh->extreme(engine, terms, sign, &place)
                                   : local_extreme(terms, sign, &place);
    double overall = own;
    reduce_all(engine, &overall, 1, MPI_DOUBLE, MPI_MAX);
    if (overall == -INFINITY || overall <= sign * *best)
        return false;
    /* Zeros of both signs are equal, so the winner's sign travels with its place. */
    place = own == overall ? 2 * place + (signbit(own) != 0) : 2 * FAR;
    reduce_all(engine, &place, 1, MPI_LONG, MPI_MIN);
    *best = sign * copysign(overall, place % 2 ? -1 : 1);
    place /= 2;
    const YlBox *box = &terms->space.box;
    for (int d = terms->space.rank - 1; d >= 0; d--) {
        position[d] = box->lo[d] + place % (box->hi[d] - box->lo[d]);
        place /= box->hi[d] - box->lo[d];
    }
    return true;
}
