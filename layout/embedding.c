#include "layout/embedding.h"

#include "ir/linear.h"

#include <string.h>

/* A subscript so near an end lies on the end rank of any sensible grid. */
enum { NEAR_END = 2, EVERY_AXIS = (1 << MAX_RANK) - 1 };

static int leader_of(const Array *array)
{
    return array->nodes[0] / MAX_RANK;
}

static bool has_axis(const Array *array, const Axes *axes, int axis)
{
    return memchr(axes[array->number], axis, array->var->rank);
}

/* The ends of dimension `d` of the step's home at which the use wants its array. It wants both if
 * it needs the array anywhere else. */
static YlPlanes wanted_ends(const WorkStep *step, const WorkUse *use, const Var *home, int d)
{
    int l = step->home.loops[d];
    if (l < 0)
        return (YlPlanes){1, 1};
    const KernelLoop *loop = &step->loops[l];
    if (!loop->is_pinned && use->mode != PORT_READ) /* a sum along the axis ends there */
        return (YlPlanes){loop->is_descending, !loop->is_descending};
    long from_end = 0;
    bool is_first = loop->first->kind == EXPR_INTEGER && loop->first->integer <= NEAR_END;
    bool is_last = home->extents[d] && expr_difference(home->extents[d], loop->first, &from_end) &&
                   from_end <= NEAR_END + 1;
    return loop->is_pinned && (is_first || is_last) ? (YlPlanes){is_first, !is_first}
                                                    : (YlPlanes){1, 1};
}

static void add_wishes(const Workload *workload, const WorkStep *step, const Arrays *arrays,
                       const Axes *axes, YlPlanes *planes)
{
    const Array *home = arrays_at(arrays, step->home.array);
    for (int u = 0; u < step->use_count; u++) {
        const WorkUse *use = &workload->uses[step->first_use + u];
        const Array *array = arrays_at(arrays, use->array);
        for (int d = 0; d < home->var->rank && !array->var->is_pointwise && !array->var->primal;
             d++) {
            int axis = (int)axes[home->number][d];
            if (axis == YL_NO_AXIS || has_axis(array, axes, axis))
                continue;
            YlPlanes ends = wanted_ends(step, use, home->var, d);
            planes[leader_of(array)].first |= ends.first << axis;
            planes[leader_of(array)].last |= ends.last << axis;
        }
    }
}

YlPlanes *find_planes(Context *context, const Workload *workload, const Arrays *arrays,
                      const Axes *axes, const GPtrArray *pins)
{
    const YlPlanes everywhere = {EVERY_AXIS, EVERY_AXIS};
    g_autofree YlPlanes *wishes = g_new0(YlPlanes, arrays->list->len + 1);
    for (const WorkStep *step = workload->steps; step < workload->steps + workload->step_count;
         step++)
        if (step->home.array != YL_NO_ARRAY && !step->is_replicated)
            add_wishes(workload, step, arrays, axes, wishes);
    /* Drivers and files take each rank's block of an argument. */
    FOR_EACH (Array, array, arrays->list)
        if (array->is_parameter)
            wishes[leader_of(array)] = everywhere;
    FOR_EACH (Pin, pin, pins)
        if (arrays_find(arrays, pin->array))
            wishes[leader_of(arrays_find(arrays, pin->array))] = everywhere;

    YlPlanes *planes = NEW_ARRAY(context, YlPlanes, arrays->list->len);
    bool has_any = false;
    FOR_EACH (Array, array, arrays->list) {
        YlPlanes wish = array->var->is_pointwise ? everywhere : wishes[leader_of(array)];
        planes[array->number] = (YlPlanes){wish.first & ~wish.last, wish.last & ~wish.first};
        has_any |= wish.first != wish.last;
    }
    return has_any ? planes : NULL;
}
