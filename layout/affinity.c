#include "layout/affinity.h"

#include <math.h>
#include <string.h>

int dimension_along(const Workload *workload, const YlStep *step, const YlUse *use, int loop)
{
    unsigned moves =
        step->use_count ? g_array_index(workload->ties, Tie, step->first_use).moves : 0;
    if (loop < 0 || (step->loops[loop].is_pinned && !(moves >> loop & 1)))
        return -1;
    for (int d = 0; d < workload->tables.shapes[use->array].rank; d++)
        if (use->loops[d] == loop)
            return d;
    return -1;
}

static bool affinity_of(const Workload *workload, const YlStep *step, const YlUse *use,
                        Affinity *affinity)
{
    const YlShape *shape = &workload->tables.shapes[use->array];
    int tied = g_array_index(workload->ties, Tie, use - workload->tables.uses).owner;
    const YlUse *home = tied < 0 ? &step->home : &workload->tables.uses[tied];
    *affinity = (Affinity){step->phase, use->array, home->array, .bytes = shape->element_bytes};
    affinity->bytes *= fmax(workload->sizes[step->count], 1e-3);
    bool has_edge = false, is_identity = use->array == home->array;
    for (int d = 0; d < MAX_RANK; d++) {
        int loop = d < shape->rank ? use->loops[d] : YL_FIXED_SUBSCRIPT;
        int owner = dimension_along(workload, step, home, loop);
        affinity->dimensions[d] = owner;
        has_edge |= owner >= 0;
        is_identity &= owner < 0 || owner == d;
        if (loop >= 0)
            affinity->bytes *= fmax(workload->sizes[step->loops[loop].trips], 1);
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
    const YlWorkload *tables = &workload->tables;
    GPtrArray *affinities = list_new(context);
    for (int s = 0; s < tables->step_count; s++) {
        const YlStep *step = &tables->steps[s];
        Affinity affinity;
        for (int u = 0; u < step->use_count && step->phase && step->home.array != YL_NO_ARRAY; u++)
            if (affinity_of(workload, step, &tables->uses[step->first_use + u], &affinity))
                add_affinity(context, affinities, &affinity);
    }
    FOR_EACH (Affinity, affinity, affinities)
        FOR_EACH (Affinity, other, affinities)
            if (other == affinity || is_reverse(affinity, other))
                affinity->weight += other->bytes;
    g_ptr_array_sort(affinities, compare_weights);
    return affinities;
}
