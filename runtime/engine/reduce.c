/* Sums of distributed fields, with the same bits on any layout. */
#include "reduce.h"
#include "bins.h"
#include "yaolayout/pacer.h"

enum { ROWS_AT_ONCE = 32 };

typedef struct {
    Bins *by_thread;
    int rank, threads;
} SumScalars;

static void sum_rows(const YlBox *box, const YlView *views, const void *scalars)
{
    const SumScalars *sum = scalars;
    int last = sum->rank - 1, thread = own_thread(sum->threads);
    const double *rows[ROWS_AT_ONCE];
    long count = 0, left = box_volume(box, last);
    FOR_POINTS (row, box, last) {
        rows[count++] = view_at(views, sum->rank, sizeof(double), row);
        if (--left && count < ROWS_AT_ONCE)
            continue;
        yl_bins_add_rows(&sum->by_thread[thread], rows, count, box->hi[last] - box->lo[last]);
        count = 0;
    }
}

const YlPort yl_sink_ports[] = {OWN_PORT(YL_READ, YL_DOUBLE), OWN_PORT(YL_HOME, YL_DOUBLE)};

void yl_launch_sink(YlEngine *engine, const YlKernel *by_rank, YlField *terms, const void *scalars)
{
    YlArgument both[] = {{.field = &terms}, {.field = &terms}};
    if (!terms->is_zero)
        yl_launch(engine, &by_rank[terms->space.rank - 1], &terms->space.box, both, scalars);
}

static Bins *bins_of(YlEngine *engine, int sum)
{
    RESERVE(engine->sums, engine->sum_capacity, (size_t)sum + 1);
    while (engine->sum_count <= (size_t)sum)
        engine->sums[engine->sum_count++] = yl_allocate(engine->threads * sizeof(Bins));
    return engine->sums[sum];
}

void yl_sum(YlEngine *engine, int sum, YlField *terms)
{
    static const YlKernel kernels[] =
        OWN_KERNELS(sum_rows, SumScalars, yl_sink_ports, false, .sums = 1);
    SumScalars scalars = {bins_of(engine, sum), terms->space.rank, engine->threads};
    if (terms->renumbered)
        engine->mesh->sum(engine, scalars.by_thread, terms);
    else
        yl_launch_sink(engine, kernels, terms, &scalars);
}

void yl_reduce_all(YlEngine *engine, void *values, int count, MPI_Datatype type, MPI_Op op)
{
    if (engine->ranks == 1)
        return;
    if (engine->meter)
        yl_meter_collective(engine->meter);
    double start = MPI_Wtime();
    yl_check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, engine->comm));
    engine->counters.wait_seconds += MPI_Wtime() - start;
}

static double total_over_ranks(YlEngine *engine, Bins *bins)
{
    yl_reduce_all(engine, bins, BINS_INTEGERS, MPI_INT64_T, MPI_SUM);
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
    yl_reduce_all(engine, sums, (int)*count, MPI_INT64_T, MPI_SUM);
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
                    products[k] = term_at(a->type, x, at + k) * term_at(b->type, y, at + k);
                yl_bins_add(&bins, products, count);
            }
        }
    return total_over_ranks(engine, &bins);
}
