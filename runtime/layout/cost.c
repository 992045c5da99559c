/* The estimator: seconds on the slowest rank, and bytes on the fullest. */
#include "engine/memory.h"
#include "probes.h"
#include "rates.h"
#include "rehearsal.h"

#include <stdlib.h>

double yl_cost_seconds(const YlCost *cost)
{
    double seconds = 0;
    for (int kind = 0; kind < YL_COST_COUNT; kind++)
        seconds += cost->seconds[kind];
    return seconds;
}

void yl_cost_add(YlCost *sum, const YlCost *cost, double times)
{
    for (int kind = 0; kind < YL_COST_COUNT; kind++)
        sum->seconds[kind] += times * cost->seconds[kind];
    sum->hidden_seconds += times * cost->hidden_seconds;
    sum->tape_bytes += times * cost->tape_bytes;
    sum->extra_bytes = greater(sum->extra_bytes, cost->extra_bytes);
}

/* Applies the machine's scales. Returns the bytes that the costs hold beside the engine's pool. */
static double settle_costs(const YlProblem *problem, YlCost *costs)
{
    const YlMachine *machine = problem->machine;
    YlCost total = {0};
    for (YlCost *cost = costs; cost <= costs + problem->workload->phase_count; cost++) {
        for (int kind = 0; kind < YL_COST_COUNT; kind++)
            cost->seconds[kind] =
                greater(0, cost->seconds[kind]) *
                (kind < YL_COST_HALOS ? machine->compute_scale : machine->communication_scale);
        yl_cost_add(&total, cost, 1);
    }
    return total.extra_bytes + total.tape_bytes;
}

/* Remaps hold all ranks back, so each stage takes as long as its own slowest. */
static void keep_slower_stages(const YlLayout *layout, YlCost *costs, const YlCost *others)
{
    int phases = layout->workload->phase_count + 1;
    double lead[layout->stage_count];
    memset(lead, 0, sizeof lead);
    for (int phase = 0; phase < phases; phase++)
        lead[layout->stage_of_phase[phase]] +=
            yl_cost_seconds(&others[phase]) - yl_cost_seconds(&costs[phase]);
    for (int phase = 0; phase < phases; phase++)
        if (lead[layout->stage_of_phase[phase]] > 0)
            costs[phase] = others[phase];
}

/* The busy probe, and those that its rehearsal calls for. Returns how many. */
static int list_players(const YlProblem *problem, Probes probes, const Verdict *first, int *ranks)
{
    int count = 0;
    ranks[count++] = probes.busy;
    if (probes.usual != probes.busy && yl_queues_for_link(problem, &first->timeline))
        ranks[count++] = probes.usual;
    for (int k = 0; k < first->rival_count; k++)
        if (count == 1 || first->rivals[k] != ranks[1])
            ranks[count++] = first->rivals[k];
    return count;
}

static YlEstimate price_layout(const YlProblem *problem, const YlLayout *layout,
                               const YlGrid *grids, Probes probes, YlCost *costs)
{
    size_t phases = problem->workload->phase_count + 1;
    YlCost *own = yl_allocate(MOST_PLAYERS * phases * sizeof(YlCost));
    Verdict verdicts[MOST_PLAYERS] = {yl_rehearse(problem, layout, grids, probes.busy, own)};
    Timeline timelines[MOST_PLAYERS];
    int ranks[MOST_PLAYERS], count = list_players(problem, probes, verdicts, ranks), usual = 0;
    for (int k = 0; k < count; k++) {
        if (k)
            verdicts[k] = yl_rehearse(problem, layout, grids, ranks[k], own + k * phases);
        timelines[k] = verdicts[k].timeline;
        usual = ranks[k] == probes.usual ? k : usual;
    }
    yl_follow_waits(timelines, count, usual, probes.unevenness);
    YlEstimate estimate = {0};
    for (int k = 0; k < count; k++) {
        double bytes = verdicts[k].bytes + settle_costs(problem, own + k * phases);
        estimate.bytes = greater(estimate.bytes, bytes);
        estimate.effort += verdicts[k].events;
        keep_slower_stages(layout, own, own + k * phases);
        yl_timeline_free(&timelines[k]);
    }
    memcpy(costs, own, phases * sizeof(YlCost));
    free(own);
    for (size_t phase = 0; phase < phases; phase++)
        estimate.seconds += yl_cost_seconds(&costs[phase]);
    return estimate;
}

YlEstimate yl_price(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase,
                    YlCost *costs)
{
    const YlWorkload *workload = problem->workload;
    size_t arrays = workload->array_count;
    int count = 0;
    for (int phase = 0; phase <= workload->phase_count; phase++)
        count = (int)most(count, stage_of_phase[phase] + 1);
    signed char(*axes)[YL_MAX_RANK] = yl_allocate(count * arrays * sizeof *axes);
    YlPlanes *planes = yl_allocate(count * arrays * sizeof *planes);
    YlGrid *grids = yl_allocate(count * sizeof *grids);
    int *first_stage = yl_allocate(arrays * sizeof(int));
    for (int stage = 0; stage < count; stage++) {
        memcpy(axes + stage * arrays, stages[stage].axes, arrays * sizeof *axes);
        if (stages[stage].planes)
            memcpy(planes + stage * arrays, stages[stage].planes, arrays * sizeof *planes);
        grids[stage] = stages[stage].grid;
    }
    for (size_t array = 0; array < arrays; array++)
        first_stage[array] = stage_of_phase[workload->arrays[array].first_phase];
    YlLayout layout = {.axis_count = problem->axis_count,
                       .array_count = workload->array_count,
                       .stage_count = count,
                       .stage_of_phase = stage_of_phase,
                       .first_stage = first_stage,
                       .axes = (const signed char(*)[YL_MAX_RANK])axes,
                       .planes = planes,
                       .workload = workload,
                       .machine = problem->machine};
    YlEstimate estimate = price_layout(
        problem, &layout, grids, yl_choose_probes(problem, stages, count, stage_of_phase), costs);
    free(first_stage);
    free(grids);
    free(planes);
    free(axes);
    return estimate;
}
