#include "layout/affinity.h"

#include <math.h>
#include <string.h>

int dimension_along(const Workload *workload, const WorkStep *step, const WorkUse *use, int loop)
{
    if (loop < 0 || (step->loops[loop].is_pinned && !(step->moves >> loop & 1)))
        return -1;
    for (int d = 0; d < workload->tables.arrays[use->array].rank; d++)
        if (use->loops[d] == loop)
            return d;
    return -1;
}

static bool affinity_of(const Workload *workload, const WorkStep *step, const WorkUse *use,
                        Affinity *affinity)
{
    const YlArray *shape = &workload->tables.arrays[use->array];
    int tied = use->owner;
    const WorkUse *home = tied < 0 ? &step->home : &workload->uses[tied];
    *affinity = (Affinity){step->phase, use->array, home->array,
                           .bytes = (double)yl_type_size(shape->type)};
    affinity->bytes *= fmax(workload->sizes[step->count], 1e-3);
    bool has_edge = false, is_identity = use->array == home->array;
    for (int d = 0; d < MAX_RANK; d++) {
        int loop = d < shape->rank ? use->loops[d] : FIXED_SUBSCRIPT;
        int owner = dimension_along(workload, step, home, loop);
        affinity->dimensions[d] = owner;
        has_edge |= owner >= 0;
        is_identity &= owner < 0 || owner == d;
        if (loop >= 0)
            affinity->bytes *= fmax(workload->sizes[step->trips[loop]], 1);
    }
    return has_edge && !is_identity;
}

static void add_affinity(Context *context, GPtrArray *affinities, const Affinity *affinity)
{
    FOR_EACH_REVERSED (Affinity, known, affinities) {
        if (known->phase != affinity->phase)
            break;
        if (known->source == affinity->source && known->owner == affinity->owner &&
            memcmp(known->dimensions, affinity->dimensions, sizeof known->dimensions) == 0) {
            known->bytes += affinity->bytes;
            return;
        }
    }
    Affinity *copy = NEW(context, Affinity);
    *copy = *affinity;
    g_ptr_array_add(affinities, copy);
}

/* An alignment satisfies an edge and its reverse together, so they weigh together. */
static bool is_reverse(const Affinity *a, const Affinity *b)
{
    if (a->phase != b->phase || a->source != b->owner || a->owner != b->source)
        return false;
    for (int d = 0; d < MAX_RANK; d++)
        if (a->dimensions[d] >= 0 && b->dimensions[a->dimensions[d]] != d)
            return false;
    return true;
}

static int compare_weights(const void *a, const void *b)
{
    double left = (*(Affinity *const *)a)->weight, right = (*(Affinity *const *)b)->weight;
    return (left < right) - (left > right);
}

GPtrArray *find_affinities(Context *context, const Workload *workload)
{
    GPtrArray *affinities = list_new(context);
    for (int s = 0; s < workload->step_count; s++) {
        const WorkStep *step = &workload->steps[s];
        Affinity affinity;
        for (int u = 0; u < step->use_count && step->phase && step->home.array != YL_NO_ARRAY; u++)
            if (affinity_of(workload, step, &workload->uses[step->first_use + u], &affinity))
                add_affinity(context, affinities, &affinity);
    }
    FOR_EACH (Affinity, affinity, affinities)
        FOR_EACH (Affinity, other, affinities)
            if (other == affinity || is_reverse(affinity, other))
                affinity->weight += other->bytes;
    g_ptr_array_sort(affinities, compare_weights);
    return affinities;
}
