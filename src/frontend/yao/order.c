/* Which modules run, and whether their order is coherent with the connections. */
#include "frontend/yao/graph.h"

enum { MOST_STEPS_COMPARED = 1000000 };

bool yao_steps(const YaoTrajectory *trajectory)
{
    return trajectory->spaces && trajectory->steps;
}

const char *yao_axis_text(Context *context, const YaoOrder *loop)
{
    return context_printf(context, "Y%c%d", loop->is_descending ? 'B' : 'A', loop->axis + 1);
}

void yao_collect_modules(const YaoOrder *order, GPtrArray *modules)
{
    if (order->module)
        g_ptr_array_add(modules, order->module);
    else
        FOR_EACH (YaoOrder, inner, order->inner)
            yao_collect_modules(inner, modules);
}

bool yao_is_always_outside(const YaoConnection *connection)
{
    for (int a = 0; a < YAO_AXES; a++) {
        YaoCoordinate at = connection->coordinates[a];
        long last = at.axis == YAO_NO_AXIS ? 0 : connection->reader->space->extents[at.axis] - 1;
        if (at.offset + last < 0 || at.offset >= connection->source->space->extents[a])
            return true;
    }
    return false;
}

bool yao_is_same_step(const YaoConnection *connection)
{
    return connection->source->is_run && connection->reader->is_run && connection->lag == 0 &&
           connection->source->space->trajectory == connection->reader->space->trajectory &&
           !yao_is_always_outside(connection);
}

YaoReach yao_reach(const YaoConnection *connection, const YaoOrder *loop)
{
    YaoCoordinate at = connection->coordinates[loop->axis];
    if (loop->extent == 1 || (at.axis == loop->axis && at.offset == 0))
        return YAO_HERE;
    if (at.axis == loop->axis)
        return (at.offset < 0) != loop->is_descending ? YAO_BEHIND : YAO_AHEAD;
    long first = loop->is_descending ? loop->extent - 1 : 0;
    return at.axis == YAO_NO_AXIS && at.offset == first ? YAO_BEHIND_OR_HERE : YAO_AHEAD;
}

static G_NORETURN void refuse_incoherent(Context *context, const YaoConnection *connection,
                                         const char *why, const char *advice)
{
    refuse(context, connection->at, advice,
           "the order is not coherent with this ctin: '%s' reads '%s' at %s, but %s",
           connection->reader->name, connection->source->name, connection->place, why);
}

static void check_coherence(Context *context, const YaoConnection *connection)
{
    const YaoModule *source = connection->source, *reader = connection->reader;
    for (int d = 0; source->loops[d] && source->loops[d] == reader->loops[d]; d++) {
        const YaoOrder *loop = source->loops[d];
        YaoReach reach = yao_reach(connection, loop);
        if (reach == YAO_BEHIND)
            return;
        if (reach == YAO_AHEAD)
            refuse_incoherent(context, connection,
                              context_printf(context, "%s on line %d gets there later",
                                             yao_axis_text(context, loop), loop->at.line),
                              "reverse that axis, or give the source an earlier nest of its own");
    }
    if (source == reader)
        refuse_incoherent(context, connection, "that is the value which it is computing",
                          "with tempo, t-1 reads the step before");
    if (source->sequence > reader->sequence)
        refuse_incoherent(context, connection,
                          context_printf(context, "'%s' runs after it", source->name),
                          "list the source first, or leave out every order to have one derived");
}

/* Whether a step of `source` is under way whenever one of `reader` starts, and has run by then. */
static bool always_leads(const YaoTrajectory *source, const YaoTrajectory *reader)
{
    if (source->offtime > reader->offtime)
        return false;
    if (source->number < reader->number)
        return true;
    for (long n = 0; n < MIN(reader->steps, MOST_STEPS_COMPARED); n++) {
        double passed = (reader->offtime + (double)n * reader->dt - source->offtime) / source->dt;
        if (passed < (double)source->steps &&
            G_APPROX_VALUE(passed, (double)(long)(passed + 0.5), 1e-9))
            return false;
    }
    return true;
}

static void check_crossing(Context *context, const YaoConnection *connection)
{
    const YaoTrajectory *own = connection->reader->space->trajectory;
    const YaoTrajectory *other = connection->source->space->trajectory;
    if (own != other && connection->reader->is_run && connection->source->is_run &&
        connection->source->is_tempo && !always_leads(other, own))
        refuse_incoherent(context, connection,
                          context_printf(context, "a step of '%s' runs before the one of '%s'",
                                         own->name, other->name),
                          "declare the source's trajectory first, and start it no later");
}

static void start_module(const YaoGraph *graph, YaoModule *module)
{
    module->is_run = true;
    for (int input = 0; input < module->input_count; input++)
        if (!module->inputs[input])
            refuse(graph->context, module->at, "give it a ctin", "nothing feeds input %d of '%s'",
                   input + 1, module->name);
}

/* With no `order spaceintraj` at all, every space that computes something steps. */
static void list_spaces(const YaoGraph *graph)
{
    FOR_EACH (YaoTrajectory, trajectory, graph->trajectories)
        if (trajectory->spaces)
            return;
    FOR_EACH (YaoSpace, space, graph->spaces)
        FOR_EACH (YaoModule, module, graph->modules) {
            YaoTrajectory *trajectory = space->trajectory;
            if (module->space != space || module->is_data)
                continue;
            if (!trajectory->spaces)
                trajectory->spaces = list_new(graph->context);
            list_add_once(trajectory->spaces, space);
        }
}

static void derive_order(YaoGraph *graph, YaoTrajectory *trajectory)
{
    GPtrArray *modules = list_new(graph->context);
    FOR_EACH (YaoModule, module, graph->modules)
        if (!module->is_data && list_has(trajectory->spaces, module->space)) {
            start_module(graph, module);
            g_ptr_array_add(modules, module);
        }
    yao_derive_nests(graph, trajectory, modules);
    FOR_EACH (YaoNest, nest, trajectory->nests)
        g_ptr_array_add(trajectory->written, nest->order);
}

static void number_modules(const YaoGraph *graph, const YaoTrajectory *trajectory)
{
    GPtrArray *modules = list_new(graph->context);
    FOR_EACH (YaoOrder, order, trajectory->written)
        yao_collect_modules(order, modules);
    FOR_EACH (YaoModule, module, modules) {
        start_module(graph, module);
        module->sequence = (int)module_at;
    }
}

static void arrange_step(YaoGraph *graph, YaoTrajectory *trajectory)
{
    if (graph->is_derived)
        derive_order(graph, trajectory);
    FOR_EACH (YaoSpace, space, trajectory->spaces)
        g_ptr_array_extend(trajectory->written, space->orders, NULL, NULL);
    number_modules(graph, trajectory);
    if (graph->is_derived)
        return;
    FOR_EACH (YaoConnection, connection, graph->connections)
        if (connection->reader->space->trajectory == trajectory && yao_is_same_step(connection))
            check_coherence(graph->context, connection);
    FOR_EACH (YaoOrder, order, trajectory->written)
        yao_split_and_fuse(graph, trajectory, order);
}

void yao_arrange(YaoGraph *graph)
{
    graph->is_derived = true;
    FOR_EACH (YaoSpace, space, graph->spaces)
        graph->is_derived &= space->orders->len == 0;
    list_spaces(graph);
    guint nest_count = 0;
    FOR_EACH (YaoTrajectory, trajectory, graph->trajectories) {
        if (yao_steps(trajectory))
            arrange_step(graph, trajectory);
        nest_count += trajectory->nests->len;
    }
    FOR_EACH (YaoConnection, connection, graph->connections)
        check_crossing(graph->context, connection);
    if (!nest_count)
        refuse(graph->context, (Position){graph->file, 1, 1},
               "declare a module with inputs, and name its space in 'order spaceintraj'",
               "the description runs no module");
}
