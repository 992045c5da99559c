#include "layout/search.h"

#include "layout/pins.h"
#include "layout/selection.h"

#include <math.h>
#include <string.h>

/* Beyond these, the search keeps the likeliest candidates and is no longer exact. */
enum { MOST_CANDIDATES = 100, FEWEST_GRIDS = 100, MOST_GRIDS = 500000, MOST_STEPS_PRICED = 200000 };
/* Selection adds up prices from static schemes, so it finds more than are listed. They are
 * priced as wholes, cheapest first, until that has taken so much effort. */
enum { SELECTED_SCHEMES = 8 * BEST_SCHEMES, PRICING_EFFORT = 100000 };

/* A layout for one phase, priced as part of the static scheme that has it everywhere. */
typedef struct {
    const Scheme *uniform;
    guint32 alike; /* a bit for each alignment that places the phase's arrays in this way */
    double seconds, regret;
} Candidate;

typedef struct {
    const SearchSpace *space;
    Search result;
    int phase_count;
    GPtrArray *uniform; /* of Scheme */
    bool any_fits;
    GPtrArray **candidates; /* by phase */
    int *sizes;             /* by phase */
    Selection *selection;
    double deadline;
} Searcher;

static bool is_late(Searcher *searcher)
{
    searcher->result.is_late |= processor_seconds() >= searcher->deadline;
    searcher->result.is_exact &= !searcher->result.is_late;
    return searcher->result.is_late;
}

/* The anchor's block with a border of one cell: a rough guide to a grid's worth. */
static double padded_block(const SearchSpace *space, const YlGrid *grid)
{
    const Array *anchor = space->alignments->anchor;
    const Axes *axes = space->alignments->list->pdata[0];
    double cells = broken_pin(space, 0, (Layout){0, *grid}) ? INFINITY : 1;
    for (int d = 0; d < anchor->var->rank; d++) {
        int axis = (int)axes[anchor->number][d], ranks = axis == YL_NO_AXIS ? 1 : grid->ranks[axis];
        double extent =
            space->workload->sizes[space->workload->tables.arrays[anchor->number].extents[d]];
        cells *= ceil(fmax(extent, 1) / ranks) + 2 * (ranks > 1);
    }
    return cells;
}

static int compare_grids(const void *a, const void *b, void *space)
{
    double left = padded_block(space, a), right = padded_block(space, b);
    return (left > right) - (left < right);
}

/* The likeliest come first. */
static GArray *list_grids(Searcher *searcher)
{
    const SearchSpace *space = searcher->space;
    GArray *grids = g_array_new(FALSE, FALSE, sizeof(YlGrid));
    YlGrid grid = yl_first_grid(space->problem.ranks);
    do
        g_array_append_val(grids, grid);
    while (grids->len <= MOST_GRIDS && yl_next_grid(&grid, space->problem.axis_count));
    if (grids->len > MOST_GRIDS) {
        g_array_unref(grids);
        refuse(space->context, (Position){0}, "plan for a number with fewer factors",
               "%d ranks can be laid over %d axes in more than %d ways", space->problem.ranks,
               space->problem.axis_count, MOST_GRIDS);
    }
    searcher->result.distributions = grids->len;

    guint steps = space->workload->step_count + searcher->phase_count + 100;
    guint most = MAX(FEWEST_GRIDS, MOST_STEPS_PRICED / steps / space->alignments->list->len);
    g_array_sort_with_data(grids, compare_grids, (void *)space);
    searcher->result.is_exact &= grids->len <= most;
    g_array_set_size(grids, MIN(grids->len, most));
    return grids;
}

/* Of static schemes that cost the same, that with more ranks on the first axes comes first. */
static int compare_layouts(const void *a, const void *b)
{
    const Layout *left = (*(Scheme *const *)a)->layouts, *right = (*(Scheme *const *)b)->layouts;
    int order = left->alignment - right->alignment;
    for (int axis = 0; axis < MAX_RANK && !order; axis++)
        order = right->grid.ranks[axis] - left->grid.ranks[axis];
    return order;
}

static void price_uniform_schemes(Searcher *searcher)
{
    const SearchSpace *space = searcher->space;
    g_autoptr(GArray) grids = list_grids(searcher);
    g_autofree Layout *layouts = g_new(Layout, searcher->phase_count + 1);
    for (guint k = 0; k < grids->len && (k == 0 || space->pins->len || !is_late(searcher)); k++)
        for (guint alignment = 0; alignment < space->alignments->list->len; alignment++) {
            for (int phase = 0; phase <= searcher->phase_count; phase++)
                layouts[phase] = (Layout){(int)alignment, g_array_index(grids, YlGrid, k)};
            Scheme *scheme = scheme_new(space, layouts);
            searcher->any_fits |= scheme->fits;
            g_ptr_array_add(searcher->uniform, scheme);
        }
    g_ptr_array_sort(searcher->uniform, compare_layouts);
    schemes_sort(searcher->uniform);
}

static int compare_regrets(const void *a, const void *b)
{
    double left = (*(Candidate *const *)a)->regret, right = (*(Candidate *const *)b)->regret;
    return (left > right) - (left < right);
}

/* Keeps those that are nearest the best, for this phase or for the whole program. */
static void prune(Searcher *searcher, GPtrArray *candidates)
{
    double least = INFINITY;
    const Scheme *best = searcher->uniform->pdata[0];
    FOR_EACH (Candidate, candidate, candidates)
        least = fmin(least, candidate->seconds);
    FOR_EACH (Candidate, candidate, candidates)
        candidate->regret = fmin(candidate->seconds / fmax(least, 1e-30),
                                 candidate->uniform->seconds / fmax(best->seconds, 1e-30));
    g_ptr_array_sort(candidates, compare_regrets);
    g_ptr_array_set_size(candidates, MOST_CANDIDATES);
    searcher->result.is_exact = false;
}

static GPtrArray *list_candidates(Searcher *searcher, int phase)
{
    const double overflow_penalty = 1e6;
    const SearchSpace *space = searcher->space;
    guint32 alike[MOST_ALIGNMENTS] = {0};
    for (guint k = 0; k < space->alignments->list->len; k++)
        alike[k] = alike_alignments(space->alignments, space->workload->arrays_of_phase[phase], k);
    GPtrArray *candidates = list_new(space->context);
    const Pin *unmet = NULL;
    /* A phase without arrays needs no choice. */
    bool is_idle = space->workload->arrays_of_phase[phase]->len == 0;
    FOR_EACH (Scheme, uniform, searcher->uniform) {
        Layout layout = uniform->layouts[0];
        const Pin *pin = is_idle ? NULL : broken_pin(space, phase, layout);
        unmet = pin && (!unmet || pin->at.line > unmet->at.line) ? pin : unmet;
        if (pin || g_bit_nth_lsf(alike[layout.alignment], -1) != layout.alignment ||
            (is_idle && candidates->len))
            continue;
        Candidate *candidate = NEW(space->context, Candidate);
        *candidate = (Candidate){uniform, alike[layout.alignment],
                                 .seconds = yl_cost_seconds(&uniform->costs[phase])};
        if (searcher->any_fits && !uniform->fits)
            candidate->seconds += overflow_penalty * uniform->seconds;
        g_ptr_array_add(candidates, candidate);
    }
    if (!candidates->len)
        searcher->result.unmet = unmet;
    if (candidates->len > MOST_CANDIDATES)
        prune(searcher, candidates);
    return candidates;
}

/* Prices going from each candidate of one phase to each of another: remapping `array`, or with
 * YL_NO_ARRAY, the change of stage itself. */
static void add_transition(Searcher *searcher, int from, int to, int array, double count)
{
    const YlProblem *problem = &searcher->space->problem;
    double *costs = selection_pair_costs(searcher->selection, MIN(from, to), MAX(from, to));
    guint from_stride = from < to ? searcher->sizes[to] : 1;
    guint to_stride = from < to ? 1 : searcher->sizes[from];
    FOR_EACH (Candidate, before, searcher->candidates[from])
        FOR_EACH (Candidate, after, searcher->candidates[to]) {
            const YlStage *a = before->uniform->stages, *b = after->uniform->stages;
            double *cost = &costs[before_at * from_stride + after_at * to_stride];
            if (array != YL_NO_ARRAY)
                *cost += count * yl_remap_seconds(problem, array, a, b);
            else if (!(before->alike & after->alike) || !grids_equal(&a->grid, &b->grid))
                *cost += count * yl_stage_change_seconds(problem);
        }
}

static void pose_selection(Searcher *searcher)
{
    const Workload *workload = searcher->space->workload;
    searcher->selection =
        selection_new(searcher->space->context, searcher->phase_count + 1, searcher->sizes);
    for (int phase = 0; phase <= searcher->phase_count; phase++)
        FOR_EACH (Candidate, candidate, searcher->candidates[phase])
            selection_costs(searcher->selection, phase)[candidate_at] = candidate->seconds;
    FOR_EACH (ArrayFlow, flow, workload->flows)
        add_transition(searcher, flow->from, flow->to, flow->array, workload->sizes[flow->count]);
    const WorkStep *last = NULL;
    for (const WorkStep *step = workload->steps; step < workload->steps + workload->step_count;
         step++) {
        if (step->is_replicated || !workload->arrays_of_phase[step->phase]->len)
            continue;
        if (last && last->phase != step->phase)
            add_transition(searcher, last->phase, step->phase, YL_NO_ARRAY,
                           fmin(workload->sizes[last->count], workload->sizes[step->count]));
        last = step;
    }
}

/* Each run of phases that can share an alignment does, so that they form one stage. */
static Scheme *scheme_of_choice(const Searcher *searcher, const int *choice)
{
    const SearchSpace *space = searcher->space;
    g_autofree Layout *layouts = g_new0(Layout, searcher->phase_count + 1);
    guint32 shared = G_MAXUINT32;
    int start = 0;
    bool has_grid = false;
    for (int phase = 0; phase <= searcher->phase_count; phase++) {
        const Candidate *candidate = searcher->candidates[phase]->pdata[choice[phase]];
        Layout layout = candidate->uniform->layouts[0];
        if (!space->workload->arrays_of_phase[phase]->len) {
            layouts[phase] = has_grid ? layouts[phase - 1] : layout;
            continue;
        }
        if (has_grid && (!(shared & candidate->alike) ||
                         !grids_equal(&layout.grid, &layouts[phase - 1].grid))) {
            start = phase;
            shared = G_MAXUINT32;
        }
        has_grid = true;
        shared &= candidate->alike;
        for (int member = start; member <= phase; member++)
            layouts[member] = (Layout){g_bit_nth_lsf(shared, -1), layout.grid};
    }
    return scheme_new(space, layouts);
}

static void add_once(GPtrArray *schemes, Scheme *scheme)
{
    FOR_EACH (Scheme, known, schemes)
        if (schemes_equal(known, scheme))
            return;
    g_ptr_array_add(schemes, scheme);
}

/* A scheme that only adds remaps around the minor phases of a better one tells nothing new. Such
 * schemes stay only if the list would be short without them. */
static void drop_variants(GPtrArray *schemes)
{
    const double minor = 0.02;
    for (guint k = schemes->len - 1; k > 0 && schemes->len > BEST_SCHEMES; k--) {
        const Scheme *scheme = schemes->pdata[k];
        bool is_variant = false;
        for (guint better = 0; better < k && scheme->stage_count > 1 && !is_variant; better++)
            is_variant = scheme_share_changed(schemes->pdata[better], scheme) < minor;
        if (is_variant)
            g_ptr_array_remove_index(schemes, k);
    }
}

static guint remapped_arrays(const Scheme *scheme)
{
    guint count = scheme->stage_count > 1;
    FOR_EACH (Remap, remap, scheme->remaps)
        count += remap->arrays->len;
    return count;
}

/* The traffic that phases save on the static schemes that have their layouts. */
static double traffic_saved(const Searcher *searcher, const Scheme *scheme)
{
    double saving = 0;
    FOR_EACH (Scheme, uniform, searcher->uniform)
        for (int phase = 0; phase <= searcher->phase_count; phase++)
            if (layouts_equal(uniform->layouts, &scheme->layouts[scheme->stage_of_phase[phase]]))
                saving += uniform->costs[phase].seconds[YL_COST_MEMORY] -
                          scheme->costs[phase].seconds[YL_COST_MEMORY];
    return saving;
}

static double far_seconds(const Scheme *scheme)
{
    return scheme->total.seconds[YL_COST_FETCHES] + scheme->total.seconds[YL_COST_PIPELINES];
}

/* The estimate cannot tell so small a gain from none, so the scheme that remaps less is kept.
 * Cutting chains short seems to save traffic, which real runs seldom do. So no more of that is
 * believed than the scheme gains on fetches and pipelines, which do cause traffic. */
static void drop_bare_gains(const Searcher *searcher, GPtrArray *schemes)
{
    const double barely = 0.06;
    for (guint k = schemes->len; k--;) {
        const Scheme *scheme = schemes->pdata[k];
        double saving = traffic_saved(searcher, scheme);
        bool is_bare = false;
        for (guint worse = k + 1; worse < schemes->len && !is_bare; worse++) {
            const Scheme *other = schemes->pdata[worse];
            double gain = fmax(0, far_seconds(other) - far_seconds(scheme));
            double seconds = scheme->seconds + fmax(0, saving - gain);
            is_bare = other->fits && seconds > (1 - barely) * other->seconds &&
                      remapped_arrays(other) < remapped_arrays(scheme);
        }
        if (is_bare)
            g_ptr_array_remove_index(schemes, k);
    }
}

static void gather_schemes(Searcher *searcher)
{
    GPtrArray *schemes = searcher->result.schemes;
    GPtrArray *allowed = searcher->result.statics;
    FOR_EACH (Scheme, uniform, searcher->uniform)
        if (!broken_pin(searcher->space, 0, uniform->layouts[0]))
            g_ptr_array_add(allowed, uniform);
    for (guint k = 0; k < MIN(allowed->len, BEST_SCHEMES); k++)
        g_ptr_array_add(schemes, allowed->pdata[k]);

    bool is_exact = false;
    const GPtrArray *choices =
        selection_solve(searcher->selection, SELECTED_SCHEMES, searcher->deadline, &is_exact);
    searcher->result.is_exact &= is_exact;
    double effort = 0;
    FOR_EACH (int, choice, choices) {
        if ((effort > PRICING_EFFORT && choice_at >= BEST_SCHEMES) ||
            (choice_at && is_late(searcher)))
            break;
        Scheme *scheme = scheme_of_choice(searcher, choice);
        effort += scheme->effort;
        add_once(schemes, scheme);
    }
    schemes_sort(schemes);
    drop_bare_gains(searcher, schemes);
    drop_variants(schemes);
    g_ptr_array_set_size(schemes, (int)MIN(schemes->len, BEST_SCHEMES));
    FOR_EACH (Scheme, uniform, allowed)
        if (allowed->len <= MOST_STATIC_SCHEMES || uniform_at == 0)
            add_once(schemes, uniform);
}

Search search_schemes(const SearchSpace *space)
{
    Context *context = space->context;
    int phase_count = space->workload->tables.phase_count;
    Searcher searcher = {
        .space = space,
        .result = {.schemes = list_new(context), .statics = list_new(context), .is_exact = true},
        .deadline = processor_seconds() + space->seconds,
        .phase_count = phase_count,
        .uniform = list_new(context),
        .candidates = NEW_ARRAY(context, GPtrArray *, phase_count + 1),
        .sizes = NEW_ARRAY(context, int, phase_count + 1)};
    price_uniform_schemes(&searcher);
    for (int phase = 0; phase <= phase_count && !searcher.result.unmet; phase++) {
        searcher.candidates[phase] = list_candidates(&searcher, phase);
        searcher.sizes[phase] = (int)searcher.candidates[phase]->len;
    }
    if (!searcher.result.unmet) {
        pose_selection(&searcher);
        gather_schemes(&searcher);
    }
    return searcher.result;
}
