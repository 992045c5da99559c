#include "report/graph.h"

#include "frontend/yao/project.h"

static const char *label_of(const YaoNest *nest)
{
    return nest->is_parallel ? "parallel" : "serial";
}

/* As `order` would say it, with brackets where loops stand side by side. */
static void put_order(GString *out, Context *context, const YaoOrder *order)
{
    g_string_append(out, order->module ? order->module->name : yao_axis_text(context, order));
    for (guint k = 0; !order->module && k < order->inner->len; k++) {
        const YaoOrder *inner = order->inner->pdata[k];
        bool is_set_off = !inner->module && order->inner->len > 1;
        g_string_append(out, is_set_off ? " [" : " ");
        put_order(out, context, inner);
        g_string_append(out, is_set_off ? "]" : "");
    }
}

static const char *order_text(Context *context, const YaoOrder *order)
{
    GString *out = context_string(context);
    put_order(out, context, order);
    return out->str;
}

/* A line a source, with the places that the module reads it at. */
static void add_sources(GPtrArray *lines, Context *context, const YaoModule *module)
{
    GPtrArray *sources = list_new(context);
    for (int input = 0; input < module->input_count; input++)
        list_add_once(sources, module->inputs[input]->source);
    FOR_EACH (YaoModule, source, sources) {
        GPtrArray *places = list_new(context);
        for (int input = 0; input < module->input_count; input++) {
            const YaoConnection *own = module->inputs[input];
            char *place =
                context_printf(context, "(%s)%s", own->place, own->is_critical ? " critical" : "");
            if (own->source == source &&
                !g_ptr_array_find_with_equal_func(places, place, g_str_equal, NULL))
                g_ptr_array_add(places, place);
        }
        g_ptr_array_add(places, NULL);
        g_autofree char *text = g_strjoinv(", ", (char **)places->pdata);
        g_ptr_array_add(lines,
                        context_printf(context, "%s -> %s: %s", source->name, module->name, text));
    }
}

GPtrArray *graph_lines(const Plan *plan)
{
    Context *context = plan->context;
    GPtrArray *lines = list_new(context);
    if (!plan->normal->yao)
        return lines;
    const YaoGraph *graph = plan->normal->yao->graph;
    FOR_EACH (YaoModule, module, graph->modules)
        if (module->is_run)
            add_sources(lines, context, module);
    FOR_EACH (YaoConnection, own, graph->connections)
        if (own->is_critical)
            g_ptr_array_add(lines, context_printf(context, "critical edge: %s -> %s at %s (%s:%d)",
                                                  own->source->name, own->reader->name, own->place,
                                                  own->at.file, own->at.line));
    FOR_EACH (YaoTrajectory, trajectory, graph->trajectories)
        FOR_EACH (YaoNest, nest, trajectory->nests)
            g_ptr_array_add(lines, context_printf(context, "%snest %u of %s, %s: %s",
                                                  graph->is_derived ? "derived " : "", nest_at + 1,
                                                  trajectory->name, label_of(nest),
                                                  order_text(context, nest->order)));
    return lines;
}

json_t *graph_json(const Plan *plan)
{
    const YaoGraph *graph = plan->normal->yao->graph;
    json_t *edges = json_array(), *nests = json_array();
    FOR_EACH (YaoConnection, own, graph->connections)
        json_array_append_new(edges, json_pack("{ss si ss si ss si sb}", "from", own->source->name,
                                               "output", own->output + 1, "to", own->reader->name,
                                               "input", own->input + 1, "at", own->place, "line",
                                               own->at.line, "critical", own->is_critical));
    FOR_EACH (YaoTrajectory, trajectory, graph->trajectories)
        FOR_EACH (YaoNest, nest, trajectory->nests) {
            json_t *modules = json_array();
            FOR_EACH (YaoModule, module, nest->modules)
                json_array_append_new(modules, json_string(module->name));
            json_array_append_new(nests,
                                  json_pack("{ss ss so ss}", "trajectory", trajectory->name, "kind",
                                            label_of(nest), "modules", modules, "order",
                                            order_text(plan->context, nest->order)));
        }
    return json_pack("{so so sb}", "edges", edges, "nests", nests, "derived", graph->is_derived);
}
