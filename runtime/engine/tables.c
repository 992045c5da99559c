/* Each rank looks elements up in its own copy of a table, or gathers its own sums for them. So no
 * iteration sends a request, and the kernels join the chain. */
#include "tables.h"

#include "bins.h"
#include "points.h"
#include "reduce.h"

#include <stdlib.h>

enum { LOOKUPS_AN_ENTRY = 4, TERMS_AN_ENTRY = 256, MOST_SUMS = 4096, BATCH = 128 };

/* Terms wait here, since bins take many at a time. */
typedef struct {
    long count;
    double terms[BATCH];
} Batch;

/* Entry 0 is for the iterations that name no element. */
typedef struct {
    int rank, threads;
    YlType type;
    unsigned long entries;
    void *elements;
    Batch *batches; /* by thread, and then by entry */
    Bins *sums;     /* likewise */
} Table;

static inline unsigned long entry_of(const Table *table, long place)
{
    return (unsigned long)place < table->entries ? (unsigned long)place : 0;
}

static inline void look_up_row(Table table, const long *where, char *values, long length,
                               size_t size)
{
    for (long k = 0; k < length; k++)
        memcpy(values + k * size, (char *)table.elements + entry_of(&table, where[k]) * size, size);
}

static void look_up(const YlBox *box, const YlView *views, const void *scalars)
{
    const Table *table = scalars;
    int last = table->rank - 1;
    long length = box->hi[last] - box->lo[last];
    size_t size = yl_type_size(table->type);
    FOR_POINTS (row, box, last) {
        char *values = view_at(&views[0], table->rank, size, row);
        const long *where = view_at(&views[1], table->rank, sizeof(long), row);
        if (size == sizeof(double))
            look_up_row(*table, where, values, length, sizeof(double));
        else
            look_up_row(*table, where, values, length, sizeof(float));
    }
}

static void tally(const YlBox *box, const YlView *views, const void *scalars)
{
    const Table table = *(const Table *)scalars;
    int last = table.rank - 1;
    long length = box->hi[last] - box->lo[last];
    Batch *batches = table.batches + own_thread(table.threads) * table.entries;
    FOR_POINTS (row, box, last) {
        const void *terms = view_at(&views[0], table.rank, yl_type_size(table.type), row);
        const long *where = view_at(&views[1], table.rank, sizeof(long), row);
        for (long k = 0; k < length; k++) {
            Batch *batch = &batches[entry_of(&table, where[k])];
            batch->terms[batch->count++] = term_at(table.type, terms, k);
            if (batch->count == BATCH) {
                yl_bins_add(&table.sums[batch - table.batches], batch->terms, BATCH);
                batch->count = 0;
            }
        }
    }
}

static Table table_for(const YlEngine *engine, const YlField *array, const YlField *where)
{
    return (Table){where->space.rank, engine->threads, array->type,
                   .entries = 1 + box_volume(&array->space.box, array->space.rank)};
}

#define LOOKUP_WORK .operations = 1, .accesses = 4, .is_scalar = true
#define TALLY_WORK .operations = 4, .accesses = 9, .sums = 1, .is_scalar = true

/* The launch takes over the table's elements. */
static void launch(YlEngine *engine, YlIndirectMode mode, const Table *table, YlField **values,
                   YlField *where)
{
    static const YlPort lookup_ports[] = {OWN_PORT(YL_WRITE, 0), OWN_PORT(YL_READ, 0),
                                          OWN_PORT(YL_HOME, 0)};
    static const YlPort tally_ports[] = {OWN_PORT(YL_READ, 0), OWN_PORT(YL_READ, 0),
                                         OWN_PORT(YL_HOME, 0)};
    static const YlKernel lookups[] = OWN_KERNELS(look_up, Table, lookup_ports, false, LOOKUP_WORK);
    static const YlKernel tallies[] = OWN_KERNELS(tally, Table, tally_ports, false, TALLY_WORK);
    const YlArgument arguments[] = {{.field = values}, {.field = &where}, {.field = &where}};
    if (mode == YL_GATHER)
        yl_assign(engine, values, yl_field_on(engine, &where->space, table->type));
    Launch *bound =
        yl_launch_bind(engine, (mode == YL_GATHER ? lookups : tallies) + table->rank - 1,
                       &where->space.box, arguments, table);
    bound->belongings = table->elements;
    yl_launch_submit(engine, bound);
}

/* Leaves the sums of all threads and ranks in the first thread's bins. */
static void merge_sums(YlEngine *engine, const Table *table)
{
    for (unsigned long k = 0; k < table->threads * table->entries; k++) {
        yl_bins_add(&table->sums[k], table->batches[k].terms, table->batches[k].count);
        if (k >= table->entries)
            yl_bins_merge(&table->sums[k % table->entries], &table->sums[k]);
    }
    yl_reduce_all(engine, table->sums + 1, (int)(table->entries - 1) * BINS_INTEGERS, MPI_INT64_T,
                  MPI_SUM);
}

static void add_totals(const Table *table, const YlField *array)
{
    const Space *space = &array->space;
    YlBox block = yl_field_block(array);
    if (box_is_empty(&block, space->rank))
        return;
    FOR_POINTS (index, &block, space->rank) {
        void *element = storage_at(&array->storage, index);
        const Bins *sum = &table->sums[1 + box_ordinal(&space->box, space->rank, index)];
        double total = yl_bins_total(sum), value = term_at(table->type, element, 0) + total;
        if (total == 0) /* or a negative zero would lose its sign */
            continue;
        if (table->type == YL_DOUBLE)
            *(double *)element = value;
        else if (table->type == YL_FLOAT)
            *(float *)element = (float)value;
        else
            *(int *)element = (int)(long)value;
    }
}

bool yl_is_table(const YlEngine *engine, YlIndirectMode mode, const YlField *whole,
                 const YlField *where)
{
    long entries = box_volume(&whole->space.box, whole->space.rank);
    long iterations = box_volume(&where->space.box, where->space.rank);
    if (iterations <= MOST_POINTS)
        return false;
    if (mode == YL_GATHER)
        return entries <= iterations / engine->ranks / LOOKUPS_AN_ENTRY;
    bool fits_a_double =
        whole->type == YL_DOUBLE || whole->type == YL_FLOAT || whole->type == YL_INT;
    return mode == YL_ADD && fits_a_double &&
           entries <= least(MOST_SUMS, iterations / TERMS_AN_ENTRY);
}

void yl_use_table(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                  YlField *where)
{
    Table table = table_for(engine, *array, where);
    yl_field_restore(engine, where);
    if (mode == YL_GATHER) {
        size_t size = yl_type_size(table.type);
        table.elements = yl_allocate(table.entries * size);
        yl_field_collect(engine, *array, &(*array)->space.box, EVERY_RANK,
                         (char *)table.elements + size);
        launch(engine, mode, &table, values, where);
        return;
    }
    yl_field_restore(engine, *values);
    table.batches = yl_allocate(table.threads * table.entries * sizeof(Batch));
    table.sums = yl_allocate(table.threads * table.entries * sizeof(Bins));
    launch(engine, mode, &table, values, where);
    yl_field_write(engine, array); /* which runs the queue */
    merge_sums(engine, &table);
    add_totals(&table, *array);
    free(table.batches);
    free(table.sums);
}

void yl_rehearse_table(YlEngine *engine, YlIndirectMode mode, const YlField *array,
                       YlField **values, YlField *where)
{
    Table table = table_for(engine, array, where);
    launch(engine, mode, &table, values, where);
}
