#include "frontend/yao/translate.h"

#include <string.h>

/* The loops' indices; a module's own Yi, Yj and Yk are set from them. */
static const char *const indices[] = {"Y_i", "Y_j", "Y_k"};

void yao_put(const YaoWriter *writer, Position at, const char *format, ...)
{
    g_string_append(writer->body, yao_line_mark(writer->context, at));
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(writer->body, format, arguments);
    va_end(arguments);
    g_string_append_c(writer->body, '\n');
}

const char *yao_dimensions(Context *context, const YaoSpace *space)
{
    GString *text = context_string(context);
    for (int a = 0; a < YAO_AXES; a++)
        if (space->extents[a] > 1)
            g_string_append_printf(text, "[%ld]", space->extents[a]);
    return text->str;
}

const char *yao_output_name(Context *context, const YaoModule *module, int output)
{
    return module->output_count > 1 ? context_printf(context, "%s_%d", module->name, output + 1)
                                    : module->name;
}

const char *yao_filled_in(Context *context, const char *form, const char *name)
{
    GString *text = g_string_assign(context_string(context), form);
    g_string_replace(text, "%s", name, 1);
    return text->str;
}

static const char *element(const YaoWriter *writer, YaoArray array, const YaoSpace *space,
                           const char *const *point)
{
    GString *subscripts = g_string_assign(context_string(writer->context), array.level);
    for (int a = 0; a < YAO_AXES; a++)
        if (space->extents[a] > 1)
            g_string_append_printf(subscripts, "[%s]", point[a]);
    return subscripts->len ? context_printf(writer->context, "%s%s", array.name, subscripts->str)
                           : yao_filled_in(writer->context, writer->point_form, array.name);
}

static const char *input_text(YaoWriter *writer, const YaoConnection *connection)
{
    Context *context = writer->context;
    const YaoSpace *space = connection->source->space;
    if (yao_is_always_outside(connection))
        return "0";
    const char *point[YAO_AXES];
    GString *guard = context_string(context);
    for (int a = 0; a < YAO_AXES; a++) {
        YaoCoordinate at = connection->coordinates[a];
        if (at.axis == YAO_NO_AXIS) {
            point[a] = context_printf(context, "%ld", at.offset);
            continue;
        }
        const char *index = indices[at.axis];
        point[a] = at.offset ? context_printf(context, "%s %+ld", index, at.offset) : index;
        if (at.offset < 0)
            g_string_append_printf(guard, " && %s >= %ld", index, -at.offset);
        if (connection->reader->space->extents[at.axis] + at.offset > space->extents[a])
            g_string_append_printf(guard, " && %s < %ld", index, space->extents[a] - at.offset);
    }
    YaoArray array = writer->read(writer, connection->reader, connection->source,
                                  connection->output, connection->lag);
    const char *value = element(writer, array, space, point);
    return guard->len ? context_printf(context, "%s ? %s : 0", guard->str + 4, value) : value;
}

void yao_put_call(const YaoWriter *writer, const YaoModule *module, Position at,
                  const char *const *point)
{
    GString *code = context_string(writer->context);
    for (int a = 0; a < YAO_AXES; a++)
        g_string_append_printf(code, "Y%c = %s; YA%d = %ld; ", "ijk"[a],
                               a < module -> space -> rank ? point[a] : "-1", a + 1,
                               a < module->space->rank ? module->space->extents[a] : 0);
    g_string_append_printf(code, "Yforward_%s(Yout, Yin", module->original->name);
    for (int input = 0; !module->takes_array && input < module->input_count; input++)
        g_string_append_printf(code, ", Yin[%d]", input);
    yao_put(writer, at, "%s);", code->str);
}

static void put_module(YaoWriter *writer, const YaoModule *module, Position at)
{
    const YaoSpace *space = module->space;
    const char *point[YAO_AXES];
    for (int a = 0; a < YAO_AXES; a++)
        point[a] = space->extents[a] > 1 ? indices[a] : "0";
    yao_put(writer, at, "{ YREAL Yin[%d], Yout[%d];", MAX(1, module->input_count),
            module->output_count);
    for (int input = 0; input < module->input_count; input++)
        yao_put(writer, module->inputs[input]->at, "Yin[%d] = %s;", input,
                input_text(writer, module->inputs[input]));
    for (int s = 0; s < module->output_count; s++) {
        YaoArray before = writer->own(writer, module, s, YL_YAO_BEFORE);
        yao_put(writer, at, "Yout[%d] = %s;", s,
                before.name ? element(writer, before, space, point) : "0");
    }
    yao_put_call(writer, module, at, point);
    for (int s = 0; s < module->output_count; s++) {
        const char *result =
            element(writer, writer->own(writer, module, s, YL_YAO_RESULT), space, point);
        YaoArray probe = writer->own(writer, module, s, YL_YAO_PROBE);
        if (probe.name) /* a plain sum would lose the sign of a zero */
            yao_put(writer, at, "%s = -(-Yout[%d] - %s);", result, s,
                    element(writer, probe, space, point));
        else
            yao_put(writer, at, "%s = Yout[%d];", result, s);
    }
    yao_put(writer, at, "}");
}

static void open_loop(const YaoWriter *writer, YaoOrder loop)
{
    const char *index = indices[loop.axis];
    if (loop.extent == 1)
        yao_put(writer, loop.at, "{");
    else if (loop.is_descending)
        yao_put(writer, loop.at, "for (int %s = %ld; %s >= 0; %s--) {", index, loop.extent - 1,
                index, index);
    else
        yao_put(writer, loop.at, "for (int %s = 0; %s < %ld; %s++) {", index, index, loop.extent,
                index);
}

static void open_space(const YaoWriter *writer, const YaoSpace *space, Position at)
{
    for (int a = 0; a < YAO_AXES; a++)
        open_loop(writer, (YaoOrder){.at = at, .axis = a, .extent = space->extents[a]});
}

static void put_order(YaoWriter *writer, const YaoOrder *order)
{
    if (order->module) {
        put_module(writer, order->module, order->at);
        return;
    }
    open_loop(writer, *order);
    FOR_EACH (YaoOrder, inner, order->inner)
        put_order(writer, inner);
    yao_put(writer, order->at, "}");
}

bool yao_is_at_own_point(const YaoConnection *connection)
{
    for (int a = 0; a < YAO_AXES; a++) {
        YaoOrder loop = {.axis = a, .extent = connection->reader->space->extents[a]};
        if (yao_reach(connection, &loop) != YAO_HERE)
            return false;
    }
    return true;
}

/* If no point needs another, the loops may follow the arrays' own order. */
static bool has_independent_points(const GPtrArray *modules)
{
    const YaoSpace *space = ((YaoModule *)modules->pdata[0])->space;
    FOR_EACH (YaoModule, module, modules) {
        if (memcmp(module->space->extents, space->extents, sizeof space->extents) != 0)
            return false;
        for (int input = 0; input < module->input_count; input++) {
            const YaoConnection *connection = module->inputs[input];
            if (yao_is_same_step(connection) && list_has(modules, connection->source) &&
                !yao_is_at_own_point(connection))
                return false;
        }
    }
    return true;
}

static GPtrArray *orders_to_run(const YaoProject *project, const YaoTrajectory *trajectory)
{
    if (project->keeps_order)
        return trajectory->written;
    GPtrArray *orders = list_new(project->context);
    FOR_EACH (YaoNest, nest, trajectory->nests)
        g_ptr_array_add(orders, nest->order);
    return orders;
}

void yao_put_nests(YaoWriter *writer)
{
    FOR_EACH (YaoOrder, order, orders_to_run(writer->project, writer->trajectory)) {
        GPtrArray *modules = list_new(writer->context);
        yao_collect_modules(order, modules);
        if (!modules->len)
            continue;
        if (writer->before_nest)
            writer->before_nest(writer, modules);
        if (writer->project->keeps_order || !has_independent_points(modules)) {
            put_order(writer, order);
            continue;
        }
        open_space(writer, ((YaoModule *)modules->pdata[0])->space, order->at);
        FOR_EACH (YaoModule, module, modules)
            put_module(writer, module, module->at);
        yao_put(writer, order->at, "}}}");
    }
}

void yao_put_copy(const YaoWriter *writer, const YaoModule *module, YaoArray to, YaoArray from)
{
    open_space(writer, module->space, module->at);
    yao_put(writer, module->at, "%s = %s; }}}", element(writer, to, module->space, indices),
            from.name ? element(writer, from, module->space, indices) : "0");
}

void yao_put_clock(const YaoWriter *writer, const char *time)
{
    const YaoTrajectory *own = writer->trajectory;
    yao_put(writer, own->at, "YTemps = %s; YidTraj = %d; YNBUPTIME = %ld; YNBALLTIME = %ld;", time,
            own->number, own->uptime, own->uptime + own->steps);
}

typedef struct {
    YaoWriter *writer;
    GString *pointers, *functions;
    GHashTable *declared;
} Accessors;

/* The entry's arrays reach an accessor through pointers. */
static void put_case(const Accessors *own, const YaoModule *module, int output, long lag,
                     const char *condition)
{
    YaoWriter *writer = own->writer;
    YaoArray array = writer->read(writer, NULL, module, output, lag);
    const char *pointer = context_printf(writer->context, "Yto_%s", array.name);
    if (g_hash_table_add(own->declared, (void *)pointer)) {
        GString *type = g_string_assign(context_string(writer->context), array.declaration);
        const char *first = strchr(type->str, '[');
        if (first)
            g_string_erase(type, first - type->str, (gssize)strcspn(first, "]") + 1);
        const char *declarator = context_printf(writer->context, first ? "(*%s)" : "%s", pointer);
        g_string_append_printf(own->pointers, "static %s = 0;\n",
                               yao_filled_in(writer->context, type->str, declarator));
        yao_put(writer, module->at, "%s = %s;", pointer, array.name);
    }
    array.name = pointer;
    array.level = *array.level ? "[Y4]" : "";
    g_string_append_printf(
        own->functions, " if (YidTraj == %d && Ys == %d%s) return %s;", writer->trajectory->number,
        output, *array.level ? "" : condition,
        element(writer, array, module->space, (const char *[]){"Y1", "Y2", "Y3"}));
}

static void put_cases(const Accessors *own, const YaoModule *module, int output)
{
    Context *context = own->writer->context;
    const YaoTrajectory *trajectory = module->space->trajectory;
    if (!module->is_tempo)
        put_case(own, module, output, 0, "");
    if (!module->is_tempo || trajectory != own->writer->trajectory)
        return;
    for (long lag = 0; lag <= trajectory->uptime; lag++)
        put_case(own, module, output, lag, context_printf(context, " && Y4 == YTemps - %ld", lag));
    for (long level = 0; level < trajectory->uptime; level++)
        put_case(own, module, output, -1 - level, context_printf(context, " && Y4 == %ld", level));
}

const char *yao_accessor_text(YaoWriter *writer)
{
    Context *context = writer->context;
    const YaoGraph *graph = writer->project->graph;
    Accessors own = {writer, context_string(context), context_string(context),
                     name_table_new(context)};
    FOR_EACH (YaoModule, module, graph->modules) {
        if (!writer->project->is_accessed[module->number])
            continue;
        g_string_append_printf(own.functions, "%sstatic YREAL YS_%s(%s) {",
                               yao_line_mark(context, module->at), module->name,
                               yao_accessor_parameters(context, module));
        for (int a = 0; a < module->space->rank; a++)
            g_string_append_printf(own.functions, " if (Y%d < 0 || Y%d >= %ld) return 0;", a + 1,
                                   a + 1, module->space->extents[a]);
        FOR_EACH (YaoTrajectory, trajectory, graph->trajectories) {
            writer->trajectory = trajectory;
            for (int s = 0; yao_steps(trajectory) && s < module->output_count; s++)
                put_cases(&own, module, s);
        }
        g_string_append(own.functions,
                        " assert(!\"a forward may read this module in its own trajectory, at an "
                        "initial level or at most uptime steps back\"); return 0; }\n");
    }
    return g_string_append(own.pointers, own.functions->str)->str;
}
