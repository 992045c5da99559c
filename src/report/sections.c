#include "report/sections.h"

#include "report/facts.h"

#include <math.h>

static const char *or_none(Context *context, const GPtrArray *texts)
{
    return texts->len ? joined(context, texts, ", ") : "none";
}

static const char *sizes_text(const Plan *plan, bool are_assumed)
{
    GPtrArray *texts = list_new(plan->context);
    FOR_EACH (Size, size, plan->sizes->used)
        if (size->is_assumed == are_assumed)
            g_ptr_array_add(texts,
                            context_printf(plan->context, "%s=%.0f", size->name, size->value));
    return texts->len ? joined(plan->context, texts, ", ") : NULL;
}

TextTable *roles_table(const Plan *plan)
{
    Context *context = plan->context;
    const Program *normal = plan->normal;
    GPtrArray *costs = list_new(context), *controls = list_new(context);
    FOR_EACH (Parameter, parameter, normal->parameters) {
        if (parameter->is_cost)
            g_ptr_array_add(costs,
                            parameter->is_result ? "the returned value" : (char *)parameter->name);
        if (parameter->is_control)
            g_ptr_array_add(controls, (void *)parameter->name);
    }
    const Stmt *time_loop = find_time_loop(normal);
    TextTable *table = text_table_new(
        context, "ll", "entry",
        context_printf(context, "%s (%s)", normal->name, position_text(context, normal->at)));
    text_table_add(table, "cost", or_none(context, costs));
    text_table_add(table, "controls", or_none(context, controls));
    text_table_add(table, "time loop", time_loop ? position_text(context, time_loop->at) : "none");
    const char *given = sizes_text(plan, false), *assumed = sizes_text(plan, true);
    if (given)
        text_table_add(table, "sizes", given);
    if (assumed)
        text_table_add(table, "assumed",
                       context_printf(context, "%s (--set or --in gives the real ones)", assumed));
    text_table_add(table, "machine",
                   plan->request.machine_file
                       ? plan->request.machine_file
                       : "a typical cluster (`yaolayout calibrate` measures yours)");
    return table;
}

static const char *loops_text(Context *context, const Phase *phase)
{
    GPtrArray *texts = list_new(context);
    FOR_EACH (Stmt, loop, phase->loops) {
        char *text =
            context_printf(context, "%s %s", loop->var->name, loop_kind_names[loop->loop_kind]);
        if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
            g_ptr_array_add(texts, text);
    }
    return joined(context, texts, ", ");
}

TextTable *phases_table(const Plan *plan)
{
    Context *context = plan->context;
    TextTable *table = text_table_new(context, "rlll", "phase", "at", "loops", "arrays");
    FOR_EACH (Phase, phase, plan->phases) {
        GPtrArray *names = list_new(context);
        FOR_EACH (Var, array, phase->arrays)
            g_ptr_array_add(names, (void *)array->name);
        Position at = phase->nest->at;
        at.file = context_own(context, g_path_get_basename(at.file ? at.file : ""), g_free);
        text_table_add(table, context_printf(context, "%d", phase->id), position_text(context, at),
                       loops_text(context, phase), joined(context, names, " "));
    }
    return table;
}

static const char *main_message_cost(const Scheme *scheme)
{
    int largest = YL_COST_HALOS;
    for (int kind = largest; kind < YL_COST_COUNT; kind++)
        if (scheme->total.seconds[kind] > scheme->total.seconds[largest])
            largest = kind;
    return scheme->total.seconds[largest] > 0 ? cost_kind_names[largest] : "";
}

TextTable *schemes_table(const Plan *plan, guint most)
{
    Context *context = plan->context;
    TextTable *table = text_table_new(context, "rlrrrlrrl", "layout", "id", "time", "compute",
                                      "messages", "mostly", "memory/rank", "core-hours", "");
    FOR_EACH (Scheme, scheme, plan->schemes)
        if (scheme_at < most || scheme == plan->chosen)
            text_table_add(
                table,
                context_printf(context, "%s%u", scheme == plan->chosen ? "> " : "", scheme_at + 1),
                scheme->id, seconds_text(context, scheme->seconds),
                seconds_text(context, scheme->compute_seconds),
                seconds_text(context, scheme_communication_seconds(scheme)),
                main_message_cost(scheme), bytes_text(context, scheme->bytes_per_rank),
                context_printf(context, "%.3g", scheme_core_hours(scheme)),
                scheme->fits ? "" : "does not fit in memory");
    return table;
}

static const char *stage_arrays_text(const Plan *plan, const Scheme *scheme, int first, int last)
{
    GPtrArray *texts = list_new(plan->context);
    for (int id = first; id <= last; id++) {
        const Phase *phase = plan->phases->pdata[id - 1];
        FOR_EACH (Var, array, phase->arrays) {
            const char *text = alignment_text(plan, scheme, phase, array);
            if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
                g_ptr_array_add(texts, (void *)text);
        }
    }
    return joined(plan->context, texts, " ");
}

TextTable *layout_table(const Plan *plan, const Scheme *scheme)
{
    Context *context = plan->context;
    int count = (int)plan->phases->len, axis_count = scheme->problem.axis_count;
    GString *heading = g_string_assign(context_string(context), "grid I");
    for (int axis = 1; axis < axis_count; axis++)
        g_string_append_printf(heading, "x%c", 'I' + axis);
    TextTable *table =
        text_table_new(context, "llrl", "phases", heading->str, "time", "arrays along the axes");
    for (int first = 1, last = 1; first <= count; first = ++last) {
        double seconds = yl_cost_seconds(&scheme->costs[first]);
        while (last < count && scheme->stage_of_phase[last + 1] == scheme->stage_of_phase[first])
            seconds += yl_cost_seconds(&scheme->costs[++last]);
        text_table_add(table,
                       first == last ? context_printf(context, "%d", first)
                                     : context_printf(context, "%d-%d", first, last),
                       grid_text(context, &scheme_stage(scheme, first)->grid, axis_count),
                       seconds_text(context, seconds),
                       stage_arrays_text(plan, scheme, first, last));
    }
    return table;
}

TextTable *scaling_table(Context *context, const GPtrArray *schemes)
{
    TextTable *table = text_table_new(context, "rlrrrrrl", "ranks", "best scheme", "time",
                                      "speed-up", "efficiency", "memory/rank", "core-hours", "");
    const Scheme *base = schemes->pdata[0];
    FOR_EACH (Scheme, scheme, schemes) {
        double speed_up = scheme->seconds > 0 ? base->seconds / scheme->seconds : 1;
        double efficiency = speed_up * base->problem.ranks / scheme->problem.ranks;
        text_table_add(table, context_printf(context, "%d", scheme->problem.ranks), scheme->id,
                       seconds_text(context, scheme->seconds),
                       context_printf(context, "%.2f", speed_up),
                       context_printf(context, "%.0f%%", 100 * efficiency),
                       bytes_text(context, scheme->bytes_per_rank),
                       context_printf(context, "%.3g", scheme_core_hours(scheme)),
                       scheme->fits ? "" : "does not fit in memory");
    }
    return table;
}

static const char *counted(Context *context, double count, const char *noun)
{
    return context_printf(context, count < 1e15 ? "%.0f %s%s" : "%.3g %s%s", count, noun,
                          count == 1 ? "" : "s");
}

const char *search_sentence(const Plan *plan)
{
    Context *context = plan->context;
    double alignments = (double)plan->space.alignments->candidates;
    double distributions = (double)plan->search.distributions;
    return context_printf(
        context,
        "%s (of %s) and %s make %s; keeping each alignment's best distribution would leave %.0f. "
        "The selection is %s.",
        counted(context, alignments, "candidate alignment"),
        context_printf(context, "%.15g", plan_exhaustive_alignments(plan)),
        counted(context, distributions, "distribution"),
        counted(context, alignments * distributions, "layout"), alignments,
        plan->search.is_exact ? "exact" : "time-limited");
}

const char *choice_sentence(const Plan *plan)
{
    Context *context = plan->context;
    const Scheme *scheme = plan->chosen;
    return context_printf(
        context, "%s on %s x %s: an estimated %s for the %s job, %s a rank, %.3g core-hours",
        scheme->id, counted(context, scheme->problem.ranks, "rank"),
        counted(context, scheme->problem.threads, "thread"), seconds_text(context, scheme->seconds),
        plan->request.is_gradient ? "gradient" : "forward",
        bytes_text(context, scheme->bytes_per_rank), scheme_core_hours(scheme));
}

static void add_line_once(GPtrArray *lines, char *line)
{
    if (!g_ptr_array_find_with_equal_func(lines, line, g_str_equal, NULL))
        g_ptr_array_add(lines, line);
}

GPtrArray *serial_loop_lines(const Plan *plan)
{
    Context *context = plan->context;
    GPtrArray *lines = list_new(context);
    FOR_EACH (Phase, phase, plan->phases)
        FOR_EACH (Stmt, loop, phase->loops)
            if (loop->loop_kind == LOOP_SERIAL)
                add_line_once(lines,
                              context_printf(context, "%s: loop %s: %s",
                                             position_text(context, loop->at), loop->var->name,
                                             loop->why_serial ? loop->why_serial
                                                              : "its trips depend on each other"));
    return lines;
}

GPtrArray *remap_lines(const Plan *plan, const Scheme *scheme)
{
    Context *context = plan->context;
    GPtrArray *lines = list_new(context);
    FOR_EACH (Remap, remap, scheme->remaps)
        g_ptr_array_add(lines, context_printf(context, "remaps %s from phase %d to %d, %s: %s",
                                              joined(context, remap_names(context, remap), ", "),
                                              remap->from, remap->to,
                                              counted(context, ceil(remap->count), "time"),
                                              seconds_text(context, remap->seconds)));
    return lines;
}

GPtrArray *note_lines(const Plan *plan)
{
    Context *context = plan->context;
    GPtrArray *lines = list_new(context);
    FOR_EACH (Note, note, plan->normal->notes)
        g_ptr_array_add(lines,
                        context_printf(context, "%s: %s: %s", position_text(context, note->at),
                                       note->kind, note->text));
    return lines;
}
