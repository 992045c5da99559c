#include "report/facts.h"

#include <math.h>
#include <string.h>

const char *const loop_kind_names[] = {
    [LOOP_PARALLEL] = "parallel", [LOOP_REDUCTION] = "reduction", [LOOP_SERIAL] = "serial"};

const char *const cost_kind_names[YL_COST_COUNT] = {"arithmetic", "memory",      "imbalance",
                                                    "overhead",   "halos",       "fetches",
                                                    "pipelines",  "collectives", "remaps"};

/* A scratch array that kernels hold with more dimensions in front keeps its name. */
static const Array *array_in_kernels(const Plan *plan, const Phase *phase, const Var *var)
{
    const Array *own = arrays_find(plan->space.arrays, var);
    const GPtrArray *used = plan->as_written->arrays_of_phase[phase->id];
    FOR_EACH (Array, array, used)
        if (!list_has(used, own) && !array->is_source && !array->var->is_pointwise &&
            array->var->rank >= var->rank && g_str_equal(array->var->name, var->name))
            return array;
    return own;
}

const char *plane_name(const Plan *plan, const Scheme *scheme, const Phase *phase, const Var *array,
                       int axis)
{
    const Array *held = arrays_find(plan->space.arrays, array);
    int end = held ? stage_plane(scheme_stage(scheme, phase->id), held->number, axis) : 0;
    return !end ? NULL : end < 0 ? "first" : "last";
}

int declared_axis(const Plan *plan, const Scheme *scheme, const Phase *phase, const Var *array,
                  int k)
{
    const Array *held = array_in_kernels(plan, phase, array);
    int d = declared_dimension(array, k) + held->var->rank - array->rank;
    return (int)scheme_stage(scheme, phase->id)->axes[held->number][d];
}

int anchor_dimension(const Plan *plan, int axis)
{
    const Array *anchor = plan->space.alignments->anchor;
    for (int k = 0; anchor && k < anchor->var->rank; k++) {
        int d = declared_dimension(anchor->var, k);
        if (!(anchor->time_dimensions >> d & 1) && axis-- == 0)
            return d;
    }
    return -1;
}

int stride_along(const Plan *plan, const Array *array, int d, int axis)
{
    const Workload *workload = plan->as_written;
    const YlArray *shapes = workload->tables.arrays;
    int along = anchor_dimension(plan, axis);
    if (along < 0)
        return 1;
    double cells = workload->sizes[shapes[plan->space.alignments->anchor->number].extents[along]];
    double own = workload->sizes[shapes[array->number].extents[d]];
    double stride = round(cells / fmax(own, 1));
    return stride >= 2 && stride < own && fabs(stride * own - cells) <= 2 * stride ? (int)stride
                                                                                   : 1;
}

const char *alignment_text(const Plan *plan, const Scheme *scheme, const Phase *phase,
                           const Var *array)
{
    GString *text = g_string_assign(context_string(plan->context), array->name);
    for (int k = 0; k < array->rank; k++) {
        int axis = declared_axis(plan, scheme, phase, array, k);
        g_string_append(text, k ? ", " : "(");
        const Array *held = array_in_kernels(plan, phase, array);
        int stride = stride_along(
            plan, held, declared_dimension(array, k) + held->var->rank - array->rank, axis);
        if (stride > 1)
            g_string_append_printf(text, "%d", stride);
        if (axis == YL_NO_AXIS)
            g_string_append_c(text, '*');
        else
            g_string_append_c(text, (char)('I' + axis));
    }
    g_string_append_c(text, ')');
    for (int axis = 0; axis < scheme->problem.axis_count; axis++) {
        const char *end = plane_name(plan, scheme, phase, array, axis);
        if (end)
            g_string_append_printf(text, "[%s %c]", end, 'I' + axis);
    }
    return text->str;
}

static void find_marked(Stmt *stmt, void *found)
{
    if (stmt->is_time_loop)
        *(const Stmt **)found = stmt;
}

const Stmt *find_time_loop(const Program *normal)
{
    const Stmt *found = NULL;
    block_walk(normal->body, find_marked, (void *)&found);
    return found;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *remap_names(Context *context, const Remap *remap)
{
    GPtrArray *names = list_new(context);
    FOR_EACH (Array, array, remap->arrays)
        if (!g_ptr_array_find_with_equal_func(names, array->var->name, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)array->var->name);
    g_ptr_array_sort(names, compare_texts);
    return names;
}

const char *joined(Context *context, const GPtrArray *texts, const char *separator)
{
    GString *out = context_string(context);
    FOR_EACH (char, text, texts)
        g_string_append_printf(out, "%s%s", text_at ? separator : "", text);
    return out->str;
}

const char *position_text(Context *context, Position at)
{
    return context_printf(context, "%s:%d", at.file ? at.file : "", at.line);
}

const char *seconds_text(Context *context, double seconds)
{
    if (seconds == 0)
        return "0";
    if (seconds < 0.9995e-3)
        return context_printf(context, "%.3g us", seconds * 1e6);
    if (seconds < 0.9995)
        return context_printf(context, "%.3g ms", seconds * 1e3);
    return context_printf(context, seconds > 99 && seconds < 1e7 ? "%.0f s" : "%.3g s", seconds);
}

const char *bytes_text(Context *context, double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1000;
    return context_printf(context, "%.3g %s", bytes, units[unit]);
}

char **source_lines(Context *context, const char *file)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(file, &text, &length, NULL))
        refuse(context, (Position){0}, NULL, "cannot read %s a second time", file);
    if (length && text[length - 1] == '\n')
        text[length - 1] = '\0';
    return context_own(context, g_strsplit(text, "\n", -1), (GDestroyNotify)g_strfreev);
}
