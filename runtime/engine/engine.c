#include "state.h"

#include <math.h>
#include <stdlib.h>

/* Tiles follow a core's share of the last cache. */
static YlTuning tuning(const YlProblem *problem, const YlGrid *grid)
{
    enum { LEAST_TILE_BYTES = 2 << 20 };
    YlTuning chosen = YL_TUNING;
    long cores = (long)yl_ranks_per_node(problem) * problem->threads;
    long share = most(LEAST_TILE_BYTES, (long)problem->machine->node_cache_bytes * 3 / 4 / cores);
    for (int k = 0; k < 2; k++)
        chosen.tile_bytes[k] = least(chosen.tile_bytes[k], share);
    if (grid->block_per_depth)
        chosen.block_per_depth = grid->block_per_depth;
    long *settings[] = {&chosen.passes,          &chosen.depth[0],      &chosen.depth[1],
                        &chosen.block_per_depth, &chosen.tile_bytes[0], &chosen.tile_bytes[1],
                        &chosen.step_cells,      &chosen.cached_cells,  &chosen.streamed_bytes};
    char *text = getenv("YAOLAYOUT_TUNING");
    for (size_t k = 0; text && *text && k < sizeof settings / sizeof *settings; k++) {
        long value = strtol(text + (k > 0), &text, 10);
        if (value > 0)
            *settings[k] = value;
    }
    return chosen;
}

static YlEngine *engine_on(const YlProblem *problem, int rank, const YlLayout *layout,
                           const YlGrid *grids, Meter *meter)
{
    YlEngine *engine = yl_allocate(sizeof *engine);
    engine->rank = rank;
    engine->ranks = problem->ranks;
    engine->threads = problem->threads;
    engine->meter = meter;
    if (meter)
        meter->pool = &engine->pool;
    engine->memory = INFINITY;
    engine->layout = layout;
    engine->tuning = tuning(problem, grids);
    const char *overlap = getenv("YAOLAYOUT_OVERLAP");
    engine->waits_first = overlap && strcmp(overlap, "0") == 0;
    engine->pool = (Pool){.threads = problem->threads,
                          .counters = &engine->counters,
                          .meter = meter,
                          .is_dry = meter && meter->is_dry,
                          .is_poisoned = getenv("YAOLAYOUT_POISON") != NULL};
    engine->grids = yl_allocate(layout->stage_count * sizeof(Grid));
    engine->stage_grids = (const Grid **)yl_allocate(layout->stage_count * sizeof(Grid *));
    for (int s = 0; s < layout->stage_count; s++) {
        engine->grids[s].shape = grids[s];
        engine->grids[s].here = yl_coordinates_of(&engine->grids[s], engine->rank);
        int first = 0;
        while (memcmp(grids[first].ranks, grids[s].ranks, sizeof grids[s].ranks) != 0)
            first++;
        engine->stage_grids[s] = &engine->grids[first];
    }
    return engine;
}

void yl_engine_set_partitioning(YlEngine *engine, YlPartitioning partitioning)
{
    engine->partitioning = partitioning;
}

YlEngine *yl_engine_new(MPI_Comm comm, const YlLayout *layout, const YlGrid *grids, int threads)
{
    YlProblem problem = {.machine = layout->machine, .threads = threads};
    int rank = 0;
    yl_check_mpi(MPI_Comm_rank(comm, &rank));
    yl_check_mpi(MPI_Comm_size(comm, &problem.ranks));
    Meter *meter = NULL;
#ifdef YL_SIMULATED
    meter = yl_meter_new(&problem, rank, false);
#endif
    YlEngine *engine = engine_on(&problem, rank, layout, grids, meter);
    yl_check_mpi(MPI_Comm_dup(comm, &engine->comm));
    return engine;
}

YlEngine *yl_engine_dry(const YlLayout *layout, const YlGrid *grids, Meter *meter)
{
    return engine_on(&meter->problem, meter->rank, layout, grids, meter);
}

void yl_engine_free(YlEngine *engine)
{
    yl_engine_finish(engine);
    if (engine->mesh)
        (engine->mesh->free)(engine); /* SimGrid makes free() a macro */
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
    yl_pool_give(&engine->pool, &engine->seams);
    yl_pool_free(&engine->pool);
    if (!engine->pool.is_dry)
        yl_check_mpi(MPI_Comm_free(&engine->comm));
    if (engine->scratch.states)
        fclose(engine->scratch.states);
    free(engine->meter);
    free((void *)engine->sums);
    free(engine->retired);
    free(engine->followers);
    free((void *)engine->queue.launches);
    free(engine->rulers);
    free((void *)engine->stage_grids);
    free(engine->grids);
    free(engine);
}

void yl_set_steps_before(YlEngine *engine, long steps)
{
    engine->steps_before = steps;
}

long yl_steps_before(const YlEngine *engine)
{
    return engine->steps_before;
}

YlCounters *yl_engine_counters(YlEngine *engine)
{
    return &engine->counters;
}
