#include "layout/scheme.h"

#include <math.h>
#include <string.h>

YlStage stage_of_layout(const SearchSpace *space, Layout layout)
{
    return (YlStage){space->alignments->list->pdata[layout.alignment], layout.grid,
                     space->alignments->planes->pdata[layout.alignment]};
}

bool grids_equal(const YlGrid *a, const YlGrid *b)
{
    return memcmp(a->ranks, b->ranks, sizeof a->ranks) == 0;
}

const char *grid_text(Context *context, const YlGrid *grid, int axis_count)
{
    GString *text = context_string(context);
    for (int axis = 0; axis < axis_count; axis++)
        g_string_append_printf(text, axis ? "x%d" : "%d", grid->ranks[axis]);
    return text->str;
}

bool layouts_equal(const Layout *a, const Layout *b)
{
    return a->alignment == b->alignment && grids_equal(&a->grid, &b->grid);
}

int stage_plane(const YlStage *stage, int array, int axis)
{
    YlPlanes planes = stage->planes ? stage->planes[array] : (YlPlanes){0};
    return (planes.last >> axis & 1) - (planes.first >> axis & 1);
}

const YlStage *scheme_stage(const Scheme *scheme, int phase)
{
    return &scheme->stages[scheme->stage_of_phase[phase]];
}

static void form_stages(const SearchSpace *space, const Layout *layouts, Scheme *scheme)
{
    int phase_count = space->workload->tables.phase_count;
    g_autofree Layout *distinct = g_new(Layout, phase_count + 1);
    scheme->stage_of_phase = NEW_ARRAY(space->context, int, phase_count + 1);
    for (int phase = phase_count > 0; phase <= phase_count; phase++) {
        int stage = 0;
        while (stage < scheme->stage_count && !layouts_equal(&distinct[stage], &layouts[phase]))
            stage++;
        distinct[stage] = layouts[phase];
        scheme->stage_count = MAX(scheme->stage_count, stage + 1);
        scheme->stage_of_phase[phase] = stage;
    }
    scheme->layouts = NEW_ARRAY(space->context, Layout, scheme->stage_count);
    scheme->stages = NEW_ARRAY(space->context, YlStage, scheme->stage_count);
    for (int stage = 0; stage < scheme->stage_count; stage++) {
        scheme->layouts[stage] = distinct[stage];
        scheme->stages[stage] = stage_of_layout(space, distinct[stage]);
    }
}

static Remap *remap_between(Context *context, GPtrArray *remaps, int from, int to)
{
    FOR_EACH (Remap, remap, remaps)
        if (remap->from == from && remap->to == to)
            return remap;
    Remap *remap = NEW(context, Remap);
    *remap = (Remap){from, to, .arrays = list_new(context)};
    g_ptr_array_add(remaps, remap);
    return remap;
}

static void list_remaps(const SearchSpace *space, Scheme *scheme)
{
    scheme->remaps = list_new(space->context);
    FOR_EACH (ArrayFlow, flow, space->workload->flows) {
        const YlStage *from = scheme_stage(scheme, flow->from),
                      *to = scheme_stage(scheme, flow->to);
        double count = space->workload->sizes[flow->count];
        if (count <= 0 || !yl_needs_remap(&scheme->problem, flow->array, from, to))
            continue;
        Remap *remap = remap_between(space->context, scheme->remaps, flow->from, flow->to);
        g_ptr_array_add(remap->arrays, arrays_at(space->arrays, flow->array));
        remap->count = fmax(remap->count, count);
        remap->seconds += count * yl_remap_seconds(&scheme->problem, flow->array, from, to);
    }
}

static bool splits_a_plane(const Scheme *scheme)
{
    for (const YlStage *stage = scheme->stages; stage < scheme->stages + scheme->stage_count;
         stage++)
        for (int array = 0; stage->planes && array < scheme->problem.workload->array_count; array++)
            for (int axis = 0; axis < scheme->problem.axis_count; axis++)
                if (stage->grid.ranks[axis] > 1 && stage_plane(stage, array, axis))
                    return true;
    return false;
}

/* Arrays stay embedded with their planes unless the scheme is faster with them replicated. */
static YlEstimate price_and_embed(Context *context, Scheme *scheme)
{
    int phases = scheme->problem.workload->phase_count + 1;
    scheme->costs = NEW_ARRAY(context, YlCost, phases);
    YlEstimate embedded =
        yl_price(&scheme->problem, scheme->stages, scheme->stage_of_phase, scheme->costs);
    if (!splits_a_plane(scheme))
        return embedded;
    g_autofree YlStage *stages = g_memdup2(scheme->stages, sizeof(YlStage) * scheme->stage_count);
    g_autofree YlCost *costs = g_new(YlCost, phases);
    for (int stage = 0; stage < scheme->stage_count; stage++)
        stages[stage].planes = NULL;
    YlEstimate replicated = yl_price(&scheme->problem, stages, scheme->stage_of_phase, costs);
    embedded.effort = replicated.effort += embedded.effort;
    if (embedded.seconds <= replicated.seconds * 1.01)
        return embedded;
    memcpy(scheme->stages, stages, sizeof(YlStage) * scheme->stage_count);
    memcpy(scheme->costs, costs, sizeof(YlCost) * phases);
    return replicated;
}

Scheme *scheme_new(const SearchSpace *space, const Layout *layouts)
{
    const YlProblem *problem = &space->problem;
    int phase_count = space->workload->tables.phase_count;
    Scheme *scheme = NEW(space->context, Scheme);
    scheme->problem = *problem;
    form_stages(space, layouts, scheme);
    list_remaps(space, scheme);
    YlEstimate estimate = price_and_embed(space->context, scheme);
    scheme->seconds = estimate.seconds;
    scheme->effort = estimate.effort;
    for (int phase = 0; phase <= phase_count; phase++)
        yl_cost_add(&scheme->total, &scheme->costs[phase], 1);
    for (int kind = 0; kind < YL_COST_HALOS; kind++)
        scheme->compute_seconds += scheme->total.seconds[kind];
    scheme->bytes_per_rank = ceil(estimate.bytes);
    scheme->fits = scheme->bytes_per_rank <= yl_memory_per_rank(problem);
    return scheme;
}

static bool agree_on(const Scheme *a, const Scheme *b, int phase)
{
    return layouts_equal(&a->layouts[a->stage_of_phase[phase]],
                         &b->layouts[b->stage_of_phase[phase]]);
}

bool schemes_equal(const Scheme *a, const Scheme *b)
{
    for (int phase = 0; phase <= a->problem.workload->phase_count; phase++)
        if (!agree_on(a, b, phase))
            return false;
    return true;
}

double scheme_share_changed(const Scheme *a, const Scheme *b)
{
    double seconds = 0;
    for (int phase = 1; phase <= a->problem.workload->phase_count; phase++)
        if (!agree_on(a, b, phase))
            seconds += yl_cost_seconds(&a->costs[phase]) - a->costs[phase].seconds[YL_COST_REMAPS];
    return seconds / fmax(a->seconds, 1e-30);
}

static int compare_schemes(const void *a, const void *b)
{
    const Scheme *left = *(Scheme *const *)a, *right = *(Scheme *const *)b;
    if (left->fits != right->fits)
        return left->fits ? -1 : 1;
    if (left->seconds != right->seconds)
        return left->seconds < right->seconds ? -1 : 1;
    return left->stage_count - right->stage_count;
}

void schemes_sort(GPtrArray *schemes)
{
    g_ptr_array_sort(schemes, compare_schemes);
}

/* Its stages' grids, each followed by "a2", "a3", ... unless it has the first alignment. A lone
 * number would be read as a place in the list, so it is followed by "r". */
static const char *plain_name(Context *context, const Scheme *scheme, bool with_threads)
{
    GString *name = context_string(context);
    for (int stage = 0; stage < scheme->stage_count; stage++) {
        const Layout *layout = &scheme->layouts[stage];
        g_string_append_printf(name, "%s%s", stage ? "/" : "",
                               grid_text(context, &layout->grid, scheme->problem.axis_count));
        if (layout->alignment)
            g_string_append_printf(name, "a%d", layout->alignment + 1);
    }
    if (with_threads)
        g_string_append_printf(name, "t%d", scheme->problem.threads);
    if (strspn(name->str, "0123456789") == name->len)
        g_string_append_c(name, 'r');
    return name->str;
}

void schemes_name(Context *context, GPtrArray *schemes, bool with_threads)
{
    GHashTable *taken = name_table_new(context);
    FOR_EACH (Scheme, scheme, schemes) {
        const char *name = plain_name(context, scheme, with_threads);
        scheme->id = name;
        for (int copy = 2; !g_hash_table_add(taken, (void *)scheme->id); copy++)
            scheme->id = context_printf(context, "%s.%d", name, copy);
    }
}

double scheme_communication_seconds(const Scheme *scheme)
{
    double seconds = 0;
    for (int kind = YL_COST_HALOS; kind < YL_COST_COUNT; kind++)
        seconds += scheme->total.seconds[kind];
    return seconds;
}

double scheme_core_hours(const Scheme *scheme)
{
    return scheme->seconds * scheme->problem.ranks * scheme->problem.threads / 3600;
}
