#include "layout/alignment.h"

#include "ir/linear.h"
#include "layout/embedding.h"

#include <string.h>

/* A partition of the graph's nodes into components that lie along one axis. It is an array of
 * labels by node; a family of arrays has one set of nodes. */
typedef int Components;

typedef struct {
    Components *components;
    double weight;
} Group;

typedef struct {
    Context *context;
    const Arrays *arrays;
    const Workload *workload;
    Alignments *result;
    int node_count;
    bool *is_spanned; /* by node: some nest runs along it, or a pin splits it */
} Aligner;

static int node_of(const Aligner *aligner, int array, int d)
{
    return arrays_at(aligner->arrays, array)->nodes[d];
}

static Components *components_new(const Aligner *aligner)
{
    Components *components = g_new(Components, aligner->node_count + 1);
    for (int node = 0; node < aligner->node_count; node++)
        components[node] = node;
    return components;
}

static bool holds(const Components *components, int first_node, int rank, int label)
{
    for (int d = 0; d < rank; d++)
        if (components[first_node + d] == label)
            return true;
    return false;
}

/* Returns false if that would put two dimensions of an array along one axis. */
static bool join(const Aligner *aligner, Components *components, int a, int b)
{
    int kept = components[a], dropped = components[b];
    if (kept == dropped)
        return true;
    FOR_EACH (Array, array, aligner->arrays->list) {
        int first = array->number * MAX_RANK, rank = array->var->rank;
        if (holds(components, first, rank, kept) && holds(components, first, rank, dropped))
            return false;
    }
    for (int node = 0; node < aligner->node_count; node++)
        if (components[node] == dropped)
            components[node] = kept;
    return true;
}

static bool satisfy(const Aligner *aligner, Components *components, const Affinity *affinity)
{
    bool is_satisfied = true;
    for (int d = 0; d < MAX_RANK; d++)
        if (affinity->dimensions[d] >= 0)
            is_satisfied &= join(aligner, components, node_of(aligner, affinity->source, d),
                                 node_of(aligner, affinity->owner, affinity->dimensions[d]));
    return is_satisfied;
}

/* The edges of a phase that remain once heavier ones have had their way. */
static GPtrArray *resolve_conflicts(const Aligner *aligner, int phase)
{
    g_autofree Components *components = components_new(aligner);
    GPtrArray *kept = list_new(aligner->context);
    FOR_EACH (Affinity, affinity, aligner->result->affinities)
        if (affinity->phase == phase && satisfy(aligner, components, affinity))
            g_ptr_array_add(kept, affinity);
    return kept;
}

static bool merge(const Aligner *aligner, Group *group, const GPtrArray *edges)
{
    size_t bytes = sizeof(Components) * aligner->node_count;
    g_autofree Components *trial = components_new(aligner);
    memcpy(trial, group->components, bytes);
    double weight = 0;
    FOR_EACH (Affinity, affinity, edges) {
        if (!satisfy(aligner, trial, affinity))
            return false;
        weight += affinity->bytes;
    }
    memcpy(group->components, trial, bytes);
    group->weight += weight;
    return true;
}

static Group *add_group(const Aligner *aligner, GPtrArray *groups)
{
    Group *group = NEW(aligner->context, Group);
    group->components = context_own(aligner->context, components_new(aligner), g_free);
    g_ptr_array_add(groups, group);
    return group;
}

static int compare_groups(const void *a, const void *b)
{
    double left = (*(Group *const *)a)->weight, right = (*(Group *const *)b)->weight;
    return (left < right) - (left > right);
}

/* Each phase joins the first group that it does not conflict with. */
static GPtrArray *form_groups(const Aligner *aligner)
{
    GPtrArray *groups = list_new(aligner->context);
    add_group(aligner, groups);
    for (int phase = 1; phase <= aligner->workload->tables.phase_count; phase++) {
        const GPtrArray *edges = resolve_conflicts(aligner, phase);
        guint k = 0;
        while (k < groups->len && !merge(aligner, groups->pdata[k], edges))
            k++;
        if (k == groups->len)
            merge(aligner, add_group(aligner, groups), edges);
    }
    if (groups->len > MOST_ALIGNMENTS)
        g_ptr_array_sort(groups, compare_groups);
    return groups;
}

static void mark_spanned(Aligner *aligner, const GPtrArray *pins)
{
    const Workload *workload = aligner->workload;
    for (int s = 0; s < workload->step_count; s++) {
        const WorkStep *step = &workload->steps[s];
        for (int l = 0; l < step->loop_count && step->home.array != YL_NO_ARRAY; l++) {
            int d = dimension_along(aligner->workload, step, &step->home, l);
            if (d >= 0)
                aligner->is_spanned[node_of(aligner, step->home.array, d)] = true;
        }
    }
    FOR_EACH (Affinity, affinity, aligner->result->affinities)
        for (int d = 0; d < MAX_RANK; d++)
            if (affinity->dimensions[d] >= 0)
                aligner->is_spanned[node_of(aligner, affinity->source, d)] = true;
    FOR_EACH (Pin, pin, pins) {
        const Array *array = arrays_find(aligner->arrays, pin->array);
        bool is_replicated = !memchr(pin->is_block, true, pin->array->rank);
        for (int d = 0; array && d < pin->array->rank; d++) {
            bool *is_spanned = &aligner->is_spanned[node_of(aligner, array->number, d)];
            *is_spanned = pin->is_block[d] || (*is_spanned && !is_replicated);
        }
    }
}

static bool is_placed(const Aligner *aligner, const Array *array, int d)
{
    return aligner->is_spanned[node_of(aligner, array->number, d)] &&
           !(array->time_dimensions >> d & 1);
}

static int spanned_rank(const Aligner *aligner, const Array *array)
{
    int rank = 0;
    for (int d = 0; d < array->var->rank; d++)
        rank += is_placed(aligner, array, d);
    return rank;
}

/* The state array of highest rank. Failing that, any array that a nest runs over. */
static const Array *choose_anchor(const Aligner *aligner)
{
    const Array *anchor = NULL;
    int best = 0;
    FOR_EACH (Array, array, aligner->arrays->list) {
        int rank = spanned_rank(aligner, array);
        int merit = ((array->is_source * 2 + array->is_written) * (MAX_RANK + 1) + rank) * 2 +
                    array->is_parameter;
        if (rank && merit > best && !array->var->is_pointwise && !array->var->primal) {
            best = merit;
            anchor = array;
        }
    }
    return anchor;
}

/* Giving the components their axes. Lower ranks come last, so embeddings are chosen late. */
typedef struct {
    const Aligner *aligner;
    const Components *components;
    int *axis_of; /* by label */
    Axes *axes;
    Axes template; /* by dimension of the anchor */
} Placement;

static int lay_out_template(const Array *anchor, Axes template)
{
    int count = 0;
    memset(template, YL_NO_AXIS, sizeof(Axes));
    for (int k = 0; anchor && k < anchor->var->rank; k++) {
        int d = declared_dimension(anchor->var, k);
        if (!(anchor->time_dimensions >> d & 1))
            template[d] = (signed char)count++;
    }
    return MAX(count, 1);
}

static int label_of(const Placement *placement, const Array *array, int d)
{
    return placement->components[node_of(placement->aligner, array->number, d)];
}

/* Whether an array with a dimension in that component has another along `axis`. */
static bool is_rival_along(const Placement *placement, int label, int axis)
{
    FOR_EACH (Array, array, placement->aligner->arrays->list) {
        if (!holds(placement->components, array->number * MAX_RANK, array->var->rank, label))
            continue;
        for (int d = 0; d < array->var->rank; d++)
            if (placement->axis_of[label_of(placement, array, d)] == axis)
                return true;
    }
    return false;
}

/* Prefers the axis of a dimension of the anchor with a like extent, then a like position. */
static int free_axis(const Placement *placement, const Array *array, int d, unsigned taken)
{
    const Var *anchor = placement->aligner->result->anchor->var;
    int best = YL_NO_AXIS, best_merit = -1;
    for (int k = anchor->rank - 1; k >= 0; k--) {
        int axis = (int)placement->template[k];
        long difference = 0;
        if (axis == YL_NO_AXIS || taken >> axis & 1)
            continue;
        int merit = 4 * !is_rival_along(placement, label_of(placement, array, d), axis) +
                    2 * expr_difference(anchor->extents[k], array->var->extents[d], &difference) +
                    (anchor->rank - k == array->var->rank - d);
        if (merit > best_merit) {
            best_merit = merit;
            best = axis;
        }
    }
    return best;
}

static void place(Placement *placement, const Array *array)
{
    signed char *axes = placement->axes[array->number];
    unsigned taken = 0;
    for (int d = 0; d < array->var->rank; d++) {
        int axis = placement->axis_of[label_of(placement, array, d)];
        if (is_placed(placement->aligner, array, d) && axis != YL_NO_AXIS && !(taken >> axis & 1)) {
            axes[d] = (signed char)axis;
            taken |= 1U << axis;
        }
    }
    for (int d = array->var->rank - 1; d >= 0; d--) {
        if (!is_placed(placement->aligner, array, d) || axes[d] != YL_NO_AXIS)
            continue;
        int axis = free_axis(placement, array, d, taken);
        int *wanted = &placement->axis_of[label_of(placement, array, d)];
        axes[d] = (signed char)axis;
        taken |= axis == YL_NO_AXIS ? 0 : 1U << axis;
        *wanted = *wanted == YL_NO_AXIS ? axis : *wanted;
    }
}

static bool touches_placed(const Placement *placement, const Array *array)
{
    for (int d = 0; d < array->var->rank; d++)
        if (placement->axis_of[label_of(placement, array, d)] != YL_NO_AXIS)
            return true;
    return false;
}

static void place_all(Placement *placement)
{
    const Aligner *aligner = placement->aligner;
    for (int rank = MAX_RANK; rank > 0; rank--) {
        g_autoptr(GPtrArray) waiting = g_ptr_array_new();
        FOR_EACH (Array, array, aligner->arrays->list)
            if (array_leads(array) && spanned_rank(aligner, array) == rank)
                g_ptr_array_add(waiting, array);
        while (waiting->len) {
            guint next = 0;
            while (next < waiting->len && !touches_placed(placement, waiting->pdata[next]))
                next++;
            place(placement, g_ptr_array_remove_index(waiting, next % waiting->len));
        }
    }
    arrays_follow(aligner->arrays, placement->axes);
}

/* The group's own edges stand; the other phases get what they can, heaviest edge first. */
static Axes *import_everywhere(const Aligner *aligner, Group *group)
{
    const Array *anchor = aligner->result->anchor;
    FOR_EACH (Affinity, affinity, aligner->result->affinities)
        satisfy(aligner, group->components, affinity);

    g_autofree int *axis_of = g_new(int, aligner->node_count + 1);
    Axes *axes = NEW_ARRAY(aligner->context, Axes, aligner->arrays->list->len);
    memset(axes, YL_NO_AXIS, sizeof(Axes) * aligner->arrays->list->len);
    for (int node = 0; node < aligner->node_count; node++)
        axis_of[node] = YL_NO_AXIS;
    Placement placement = {aligner, group->components, axis_of, axes, {0}};
    aligner->result->axis_count = lay_out_template(anchor, placement.template);
    if (!anchor)
        return axes;
    for (int d = 0; d < anchor->var->rank; d++)
        axis_of[label_of(&placement, anchor, d)] = (int)placement.template[d];
    place_all(&placement);
    return axes;
}

/* Pins may contradict the graph. This group lays the nth split dimension of each along one axis. */
static void add_pinned_group(const Aligner *aligner, const GPtrArray *pins, GPtrArray *groups)
{
    const Group *group = add_group(aligner, groups);
    int first[MAX_RANK], known = 0;
    FOR_EACH (Pin, pin, pins) {
        const Array *array = arrays_find(aligner->arrays, pin->array);
        for (int d = 0, nth = 0; array && d < pin->array->rank; d++) {
            if (!pin->is_block[d])
                continue;
            if (nth == known)
                first[known++] = node_of(aligner, array->number, d);
            join(aligner, group->components, first[nth++], node_of(aligner, array->number, d));
        }
    }
}

static void add_alignment(const Aligner *aligner, Axes *axes)
{
    FOR_EACH (Axes, known, aligner->result->list)
        if (memcmp(known, axes, sizeof(Axes) * aligner->arrays->list->len) == 0)
            return;
    g_ptr_array_add(aligner->result->list, axes);
}

guint32 alike_alignments(const Alignments *alignments, const GPtrArray *arrays, guint alignment)
{
    const Axes *axes = alignments->list->pdata[alignment];
    guint32 alike = 0;
    FOR_EACH (Axes, other, alignments->list) {
        bool is_alike = true;
        FOR_EACH (Array, array, arrays)
            is_alike &= memcmp(axes[array->number], other[array->number], sizeof(Axes)) == 0;
        alike |= (guint32)is_alike << other_at;
    }
    return alike;
}

Alignments *find_alignments(const Program *program, const Arrays *arrays, const Workload *workload)
{
    Context *context = program->context;
    Alignments *result = NEW(context, Alignments);
    result->affinities = find_affinities(context, workload);
    result->list = list_new(context);
    int node_count = (int)arrays->list->len * MAX_RANK;
    Aligner aligner = {context, arrays,     workload,
                       result,  node_count, NEW_ARRAY(context, bool, node_count)};
    mark_spanned(&aligner, program->pins);
    result->anchor = choose_anchor(&aligner);
    GPtrArray *groups = form_groups(&aligner);
    if (program->pins->len > 1)
        add_pinned_group(&aligner, program->pins, groups);
    FOR_EACH (Group, group, groups)
        if (result->list->len < MOST_ALIGNMENTS)
            add_alignment(&aligner, import_everywhere(&aligner, group));
    result->planes = list_new(context);
    FOR_EACH (Axes, axes, result->list)
        g_ptr_array_add(result->planes,
                        find_planes(context, workload, arrays, axes, program->pins));
    for (int phase = 1; phase <= workload->tables.phase_count; phase++)
        for (guint k = 0; k < result->list->len; k++)
            result->candidates +=
                g_bit_nth_lsf(alike_alignments(result, workload->arrays_of_phase[phase], k), -1) ==
                (int)k;
    return result;
}
