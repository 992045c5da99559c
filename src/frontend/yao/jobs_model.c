/* The model that jobs run. An output is an array that holds its latest level, with one more for
 * each step that a connection goes back; data with tempo is a series. */
#include "frontend/yao/translate.h"

#include <string.h>

typedef struct {
    bool *is_shifted;     /* by module: in this step, its levels have moved back already */
    GPtrArray *have_read; /* the modules that read their inputs before the next one stores */
} Step;

static const char *level_name(Context *context, const YaoModule *module, int output, long lag)
{
    const char *name = yao_output_name(context, module, output);
    return lag == 0  ? name
           : lag > 0 ? context_printf(context, "%s_back%ld", name, lag)
                     : context_printf(context, "%s_first%ld", name, -lag);
}

static bool is_series(const YaoModule *module)
{
    return module->is_tempo && !module->is_run;
}

static YaoArray array_of(Context *context, const YaoModule *module, int output, long lag)
{
    const YaoTrajectory *own = module->space->trajectory;
    const char *dimensions = yao_dimensions(context, module->space);
    const char *levels = is_series(module)
                             ? context_printf(context, "[%ld]", own->uptime + own->steps)
                         : *dimensions ? ""
                                       : "[1]";
    return (YaoArray){level_name(context, module, output, lag), "",
                      context_printf(context, "YREAL %%s%s%s", levels, dimensions)};
}

static long depth_of(const YaoProject *project, const YaoModule *module)
{
    if (!module->is_run || !module->is_tempo)
        return 0;
    long depth = project->is_accessed[module->number] ? module->space->trajectory->uptime : 0;
    FOR_EACH (YaoConnection, connection, project->graph->connections)
        if (connection->source == module && connection->reader->is_run)
            depth = MAX(depth, connection->lag);
    return depth;
}

/* The level of a series that is under way when this step starts. */
static const char *series_level(const YaoWriter *writer, const YaoModule *source, long lag)
{
    const YaoTrajectory *own = writer->trajectory, *other = source->space->trajectory;
    if (own == other)
        return context_printf(writer->context, "[YTemps - %ld]", lag);
    return context_printf(writer->context,
                          "[Ylevel%d < %ld ? 0 : Ylevel%d - %ld < %ld ? Ylevel%d - %ld : %ld]",
                          other->number, lag, other->number, lag, other->uptime + other->steps,
                          other->number, lag, other->uptime + other->steps - 1);
}

static YaoArray read_level(YaoWriter *writer, const YaoModule *reader, const YaoModule *source,
                           int output, long lag)
{
    const Step *step = writer->data;
    YaoArray array = array_of(writer->context, source, output, is_series(source) ? 0 : lag);
    if (is_series(source))
        array.level = series_level(writer, source, lag);
    else if (reader && lag && source->space->trajectory == writer->trajectory &&
             !step->is_shifted[source->number])
        array = array_of(writer->context, source, output, lag - 1);
    return array;
}

static YaoArray own_level(YaoWriter *writer, const YaoModule *module, int output, YlYaoRole role)
{
    bool exists = role == YL_YAO_RESULT || (role == YL_YAO_BEFORE && !module->is_tempo);
    return exists ? array_of(writer->context, module, output, 0) : (YaoArray){0};
}

static void shift(const YaoWriter *writer, const YaoModule *module)
{
    const Step *step = writer->data;
    for (int s = 0; !step->is_shifted[module->number] && s < module->output_count; s++)
        for (long lag = depth_of(writer->project, module); lag > 0; lag--)
            yao_put_copy(writer, module, array_of(writer->context, module, s, lag),
                         array_of(writer->context, module, s, lag - 1));
    step->is_shifted[module->number] = true;
}

/* Whether every read of its last level comes before the store that replaces what it reads. */
static bool may_overwrite(const YaoWriter *writer, const YaoModule *module, const GPtrArray *nest)
{
    const Step *step = writer->data;
    FOR_EACH (YaoConnection, own, writer->project->graph->connections)
        if (own->source == module && own->lag && own->reader->is_run &&
            (own->lag > 1 || !list_has(step->have_read, own->reader) ||
             (list_has(nest, own->reader) && !yao_is_at_own_point(own))))
            return false;
    return true;
}

/* As late as can be, so that earlier nests read the arrays in place, as they would in C. */
static void shift_before_nest(YaoWriter *writer, const GPtrArray *modules)
{
    const Step *step = writer->data;
    FOR_EACH (YaoModule, module, modules) {
        g_ptr_array_add(step->have_read, module);
        if (!may_overwrite(writer, module, modules))
            shift(writer, module);
    }
}

static void put_hook(const YaoWriter *writer, const char *name)
{
    const YaoEntity *hook = yao_function(writer->project->headers, name);
    if (hook && writer->project->jobs_have_hooks)
        yao_put(writer, hook->at, "%s(%s);", name,
                clang_Cursor_getNumArguments(hook->cursor) ? "0" : "");
}

/* `count` is C for the number of steps before this one. */
static void put_step(YaoWriter *writer, const YaoTrajectory *own, const char *count)
{
    Context *context = writer->context;
    const YaoGraph *graph = writer->project->graph;
    Step step = {NEW_ARRAY(context, bool, graph->modules->len), list_new(context)};
    writer->trajectory = own;
    writer->data = &step;
    yao_put(writer, own->at, "{");
    yao_put_clock(writer, context_printf(context, "%ld + %s", own->uptime, count));
    FOR_EACH (YaoTrajectory, other, graph->trajectories)
        yao_put(writer, own->at, "int Ylevel%d = %ld + floor((%a + %s * %a) / %a + 1e-9);",
                other->number, other->uptime, own->offtime - other->offtime, count, own->dt,
                other->dt);
    FOR_EACH (YaoModule, module, graph->modules) {
        if (module->space->trajectory != own || !module->is_run || !module->is_tempo ||
            !writer->project->is_accessed[module->number])
            continue;
        shift(writer, module);
        for (int s = 0; s < module->output_count; s++)
            yao_put_copy(writer, module, array_of(context, module, s, 0), (YaoArray){0});
    }
    put_hook(writer, "forward_before");
    yao_put_nests(writer);
    put_hook(writer, "forward_after");
    yao_put(writer, own->at, "}");
}

static bool goes_before(const YaoTrajectory *a, long step, const YaoTrajectory *b)
{
    double start = a->offtime + (double)step * a->dt;
    return start < b->offtime || (start == b->offtime && a->number < b->number);
}

static int by_start(const void *a, const void *b)
{
    return goes_before(*(YaoTrajectory *const *)a, 0, *(YaoTrajectory *const *)b) ? -1 : 1;
}

/* C for whether the next step of `a` goes before that of `b`, which has steps left. */
static const char *leads(Context *context, const YaoTrajectory *a, const YaoTrajectory *b)
{
    return context_printf(context, "%a + Ydone%d * %a %s %a + Ydone%d * %a", a->offtime, a->number,
                          a->dt, a->number < b->number ? "<=" : "<", b->offtime, b->number, b->dt);
}

/* Runs the steps of `others` that go before the next of `main`, or all if that is NULL. */
static void put_catching_up(YaoWriter *writer, const GPtrArray *others, const YaoTrajectory *main)
{
    Context *context = writer->context;
    Position at = ((YaoTrajectory *)others->pdata[0])->at;
    yao_put(writer, at, "for (int Ygoes = 1; Ygoes;) {");
    FOR_EACH (YaoTrajectory, own, others) {
        GString *condition = context_string(context);
        g_string_printf(condition, "Ydone%d < %ld", own->number, own->steps);
        if (main)
            g_string_append_printf(condition, " && %s", leads(context, own, main));
        FOR_EACH (YaoTrajectory, rival, others)
            if (rival != own)
                g_string_append_printf(condition, " && (Ydone%d == %ld || %s)", rival->number,
                                       rival->steps, leads(context, own, rival));
        yao_put(writer, own->at, "if (%s) {", condition->str);
        put_step(writer, own, context_printf(context, "Ydone%d", own->number));
        yao_put(writer, own->at, "Ydone%d++; } else", own->number);
    }
    yao_put(writer, at, "Ygoes = 0; }");
}

/* The time loop is that of the trajectory with most steps. */
static void put_schedule(YaoWriter *writer)
{
    Context *context = writer->context;
    GPtrArray *others = list_new(context);
    YaoTrajectory *main = NULL;
    FOR_EACH (YaoTrajectory, own, writer->project->graph->trajectories) {
        if (!yao_steps(own))
            continue;
        g_ptr_array_add(others, own);
        main = !main || own->steps >= main->steps ? own : main;
    }
    g_ptr_array_remove(others, main);
    g_ptr_array_sort(others, by_start);
    while (others->len && ((YaoTrajectory *)others->pdata[0])->steps == 1 &&
           goes_before(others->pdata[0], 0, main))
        put_step(writer, g_ptr_array_steal_index(others, 0), "0");
    FOR_EACH (YaoTrajectory, own, others)
        yao_put(writer, own->at, "int Ydone%d = 0;", own->number);
    const char *count = context_printf(context, "Ydone%d", main->number);
    yao_put(writer, main->at, "for (int %s = 0; %s < %ld; %s++) {", count, count, main->steps,
            count);
    if (others->len)
        put_catching_up(writer, others, main);
    put_step(writer, main, count);
    yao_put(writer, main->at, "}");
    if (others->len)
        put_catching_up(writer, others, NULL);
    writer->project->time_loop = context_printf(context, "%s:%d", main->at.file, main->at.line);
}

static bool is_read(const YaoProject *project, const YaoModule *module)
{
    FOR_EACH (YaoConnection, connection, project->graph->connections)
        if (connection->source == module && connection->reader->is_run)
            return true;
    return project->is_accessed[module->number];
}

static void mark_sources(const YaoModule *module, bool *is_marked)
{
    for (int input = 0; module->is_run && input < module->input_count; input++) {
        const YaoModule *source = module->inputs[input]->source;
        if (!is_marked[source->number]) {
            is_marked[source->number] = true;
            mark_sources(source, is_marked);
        }
    }
}

/* The files leave out a module that only passes values, within a step, to one that they hold. */
static void choose_filed(YaoProject *project)
{
    const GPtrArray *modules = project->graph->modules;
    bool *is_source = NEW_ARRAY(project->context, bool, modules->len);
    project->is_filed = NEW_ARRAY(project->context, bool, modules->len);
    FOR_EACH (YaoModule, module, modules) {
        bool is_wanted = module->is_target || module->is_observed || depth_of(project, module) ||
                         project->is_accessed[module->number] || !is_read(project, module);
        if ((project->is_filed[module->number] =
                 module->is_run ? is_wanted : is_read(project, module)))
            mark_sources(module, is_source);
    }
    FOR_EACH (YaoModule, module, modules)
        project->is_filed[module->number] |= module->is_run && !is_source[module->number];
}

static long filed_levels(const YaoProject *project, const YaoModule *module)
{
    return MAX(depth_of(project, module), project->is_filed[module->number]);
}

static void declare_arrays(const YaoWriter *writer, const YaoModule *module, GString *parameters)
{
    Context *context = writer->context;
    const YaoProject *project = writer->project;
    long filed = filed_levels(project, module), depth = depth_of(project, module);
    long firsts = project->is_accessed[module->number] ? depth : 0;
    for (int s = 0; s < module->output_count; s++) {
        for (long lag = -firsts; lag <= depth; lag++) {
            YaoArray array = array_of(context, module, s, lag);
            const char *declaration = yao_filled_in(context, array.declaration, array.name);
            if (lag >= 0 && lag < filed)
                g_string_append_printf(parameters, "%s\n%s%s", parameters->len ? "," : "",
                                       yao_line_mark(context, module->at), declaration);
            else if (module->is_run)
                g_string_append_printf(writer->body, "%s%s = {};\n",
                                       yao_line_mark(context, module->at), declaration);
        }
        for (long level = 0; level < firsts; level++)
            yao_put_copy(writer, module, array_of(context, module, s, -1 - level),
                         array_of(context, module, s, depth - 1 - level));
    }
}

Program *yao_jobs_model(YaoProject *project)
{
    Context *context = project->context;
    YaoWriter writer = {.project = project,
                        .context = context,
                        .body = context_string(context),
                        .is_job = true,
                        .point_form = "%s[0]",
                        .read = read_level,
                        .own = own_level,
                        .before_nest = shift_before_nest};
    GString *parameters = context_string(context);
    choose_filed(project);
    FOR_EACH (YaoModule, module, project->graph->modules)
        declare_arrays(&writer, module, parameters);
    const char *accessors = yao_accessor_text(&writer);
    put_schedule(&writer);
    GPtrArray *kept = list_copy(context, project->in_modules);
    FOR_EACH (YaoEntity, entity, project->in_hooks)
        if (project->jobs_have_hooks)
            list_add_once(kept, entity);
    return yao_read_model(&writer, (YaoEntry){kept, accessors, parameters->str},
                          &project->jobs_sources);
}

void yao_assign_job_roles(Program *program, bool picks_controls)
{
    const YaoProject *project = program->yao;
    GHashTable *modules = name_table_new(program->context);
    FOR_EACH (YaoModule, module, project->graph->modules)
        for (int s = 0; s < module->output_count; s++)
            for (long lag = filed_levels(project, module); lag--;)
                g_hash_table_insert(modules, (void *)level_name(program->context, module, s, lag),
                                    module);
    FOR_EACH (Parameter, parameter, program->parameters) {
        const YaoModule *module = g_hash_table_lookup(modules, parameter->name);
        if (picks_controls)
            parameter->is_control = module && module->is_target;
        /* As under YAO, a state that is never set starts at 0. */
        parameter->is_optional |= module && module->is_run && !module->is_target;
    }
}
