#include "state.h"

#include <math.h>
#include <stdlib.h>

static YlTuning tuning(void)
{
    YlTuning chosen = YL_TUNING;
    long *settings[] = {&chosen.passes,          &chosen.depth[0],      &chosen.depth[1],
                        &chosen.block_per_depth, &chosen.tile_bytes[0], &chosen.tile_bytes[1],
                        &chosen.step_cells,      &chosen.cached_cells};
    char *text = getenv("YAOLAYOUT_TUNING");
    for (size_t k = 0; text && *text && k < sizeof settings / sizeof *settings; k++) {
        long value = strtol(text + (k > 0), &text, 10);
        if (value > 0)
            *settings[k] = value;
    }
    return chosen;
}

YlEngine *yl_engine_new(MPI_Comm comm, const YlLayout *layout, const YlGrid *grids, int threads)
{
    YlEngine *engine = yl_allocate(sizeof *engine);
    yl_check_mpi(MPI_Comm_dup(comm, &engine->comm));
    yl_check_mpi(MPI_Comm_rank(comm, &engine->rank));
    yl_check_mpi(MPI_Comm_size(comm, &engine->ranks));
    engine->threads = threads;
    engine->memory = INFINITY;
    engine->layout = layout;
    engine->tuning = tuning();
    const char *overlap = getenv("YAOLAYOUT_OVERLAP");
    engine->waits_first = overlap && strcmp(overlap, "0") == 0;
    engine->pool = (Pool){.threads = threads, .counters = &engine->counters};
    engine->grids = yl_allocate(layout->stage_count * sizeof(Grid));
    engine->stage_grids = (const Grid **)yl_allocate(layout->stage_count * sizeof(Grid *));
    for (int s = 0; s < layout->stage_count; s++) {
        engine->grids[s].shape = grids[s];
        engine->grids[s].here = yl_coordinates_of(&engine->grids[s], engine->rank);
        int first = 0;
        while (memcmp(&grids[first], &grids[s], sizeof(YlGrid)) != 0)
            first++;
        engine->stage_grids[s] = &engine->grids[first];
    }
    return engine;
}

void yl_engine_set_partitioning(YlEngine *engine, YlPartitioning partitioning)
{
    engine->partitioning = partitioning;
}

void yl_engine_free(YlEngine *engine)
{
    yl_engine_finish(engine);
    if (engine->mesh)
        engine->mesh->free(engine);
    yl_exchange_free(engine);
    for (YlField *field; (field = engine->spare_fields); free(field))
        engine->spare_fields = field->next_spare;
    for (size_t k = 0; k < engine->sum_count; k++)
        free(engine->sums[k]);
    for (size_t k = 0; k < engine->retired_count; k++)
        yl_pool_give(&engine->pool, &engine->retired[k]);
    yl_pool_give(&engine->pool, &engine->zeros);
    yl_pool_give(&engine->pool, &engine->plan);
    yl_pool_give(&engine->pool, &engine->tiles);
    yl_pool_free(&engine->pool);
    yl_check_mpi(MPI_Comm_free(&engine->comm));
    free((void *)engine->sums);
    free(engine->retired);
    free((void *)engine->queue.launches);
    free(engine->rulers);
    free((void *)engine->stage_grids);
    free(engine->grids);
    free(engine);
}

YlCounters *yl_engine_counters(YlEngine *engine)
{
    return &engine->counters;
}
