/* The YAO paper's algorithm: split a nest along the strongly connected components of its modules,
 * label each part parallel or not, and fuse the parts again by level. Deriving an order is the
 * same, but that each component also chooses its loops. */
#include "frontend/yao/graph.h"

#include <string.h>

typedef struct {
    GPtrArray *modules;
    YaoOrder loop;         /* the outermost */
    const YaoSpace *space; /* in a derived order, only spaces of one shape share loops */
    bool is_parallel;
    int level;
} Vertex;

/* The connections within a step that join two of `modules`. */
static GPtrArray *edges_among(const YaoGraph *graph, const GPtrArray *modules,
                              const GPtrArray *connections)
{
    g_autofree bool *is_member = g_new0(bool, graph->modules->len);
    FOR_EACH (YaoModule, module, modules)
        is_member[module->number] = true;
    GPtrArray *edges = list_new(graph->context);
    FOR_EACH (YaoConnection, edge, connections)
        if (is_member[edge->source->number] && is_member[edge->reader->number] &&
            yao_is_same_step(edge))
            g_ptr_array_add(edges, edge);
    return edges;
}

typedef struct {
    Context *context;
    GHashTable *edges;
    int *visits, count; /* by module; 0 before its visit, G_MAXINT once it has a component */
    GPtrArray *stack, *components;
} Tarjan;

/* Returns the earliest visit that the module reaches. */
static int visit(Tarjan *search, YaoModule *module)
{
    int own = search->visits[module->number] = ++search->count, earliest = own;
    g_ptr_array_add(search->stack, module);
    for (int input = 0; input < module->input_count; input++) {
        YaoConnection *edge = module->inputs[input];
        if (!g_hash_table_contains(search->edges, edge))
            continue;
        int reached = search->visits[edge->source->number];
        reached = reached ? reached : visit(search, edge->source);
        earliest = MIN(earliest, reached);
    }
    if (earliest < own)
        return earliest;
    GPtrArray *component = list_new(search->context);
    for (YaoModule *member = NULL; member != module;) {
        member = g_ptr_array_steal_index(search->stack, search->stack->len - 1);
        search->visits[member->number] = G_MAXINT;
        g_ptr_array_add(component, member);
    }
    g_ptr_array_add(search->components, component);
    return G_MAXINT;
}

/* Lists of modules, each after those that it reads. */
static GPtrArray *components_of(const YaoGraph *graph, const GPtrArray *modules,
                                const GPtrArray *edges)
{
    Context *context = graph->context;
    g_autofree int *visits = g_new0(int, graph->modules->len);
    Tarjan search = {context, table_new(context), visits, 0, list_new(context), list_new(context)};
    FOR_EACH (YaoConnection, edge, edges)
        g_hash_table_add(search.edges, edge);
    FOR_EACH (YaoModule, module, modules)
        if (!visits[module->number])
            visit(&search, module);
    return search.components;
}

/* How far the worst of `edges` is from leaving the loop parallel. */
static YaoReach worst_reach(const GPtrArray *edges, const YaoOrder *loop)
{
    YaoReach worst = YAO_HERE;
    FOR_EACH (YaoConnection, edge, edges)
        worst = MAX(worst, yao_reach(edge, loop));
    return worst;
}

static bool have_one_shape(const YaoSpace *a, const YaoSpace *b)
{
    return a == b || (a->rank == b->rank && memcmp(a->extents, b->extents, sizeof a->extents) == 0);
}

typedef struct {
    const YaoGraph *graph;
    const GPtrArray *edges;
    GPtrArray *vertices;
    Vertex **vertex_of; /* by module */
} Fusion;

static bool may_fuse(const Fusion *fusion, const Vertex *a, const Vertex *b)
{
    if (a->is_parallel != b->is_parallel || a->loop.axis != b->loop.axis ||
        a->loop.is_descending != b->loop.is_descending || !have_one_shape(a->space, b->space))
        return false;
    FOR_EACH (YaoConnection, edge, fusion->edges)
        if (fusion->vertex_of[edge->source->number] == a &&
            fusion->vertex_of[edge->reader->number] == b &&
            yao_reach(edge, &a->loop) > (a->is_parallel ? YAO_HERE : YAO_BEHIND_OR_HERE))
            return false;
    return true;
}

static void claim_modules(const Fusion *fusion, Vertex *vertex)
{
    FOR_EACH (YaoModule, module, vertex->modules)
        fusion->vertex_of[module->number] = vertex;
}

/* Fuses one vertex of level `upper` with one of level `lower`, if it can. */
static bool fuse_pair(const Fusion *fusion, int upper, int lower, bool is_parallel)
{
    FOR_EACH (Vertex, a, fusion->vertices)
        for (guint k = 0; a->level == upper && k < fusion->vertices->len; k++) {
            Vertex *b = fusion->vertices->pdata[k];
            if (b == a || b->level != lower || b->is_parallel != is_parallel ||
                !may_fuse(fusion, a, b))
                continue;
            g_ptr_array_extend(a->modules, b->modules, NULL, NULL);
            claim_modules(fusion, a);
            g_ptr_array_remove_index(fusion->vertices, k);
            return true;
        }
    return false;
}

/* Returns the number of levels, with those of one label fused within each. */
static int organise_levels(const Fusion *fusion)
{
    int count = 1;
    FOR_EACH (Vertex, vertex, fusion->vertices)
        vertex->level = 1;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        FOR_EACH (YaoConnection, edge, fusion->edges) {
            const Vertex *from = fusion->vertex_of[edge->source->number];
            Vertex *to = fusion->vertex_of[edge->reader->number];
            if (from == to || to->level > from->level)
                continue;
            to->level = from->level + 1;
            count = MAX(count, to->level);
            has_moved = true;
        }
    }
    for (int level = 1; level <= count; level++)
        while (fuse_pair(fusion, level, level, true) || fuse_pair(fusion, level, level, false))
            continue;
    return count;
}

static int by_level(const void *a, const void *b)
{
    return (*(Vertex *const *)a)->level - (*(Vertex *const *)b)->level;
}

static void fuse_by_level(const YaoGraph *graph, GPtrArray *vertices, const GPtrArray *edges)
{
    Fusion fusion = {graph, edges, vertices,
                     NEW_ARRAY(graph->context, Vertex *, graph->modules->len)};
    FOR_EACH (Vertex, vertex, vertices)
        claim_modules(&fusion, vertex);
    for (int level = 1, count = organise_levels(&fusion); level < count;) {
        if (fuse_pair(&fusion, level, level + 1, true) ||
            fuse_pair(&fusion, level, level + 1, false))
            count = organise_levels(&fusion);
        else
            level++;
    }
    g_ptr_array_sort(vertices, by_level);
}

static void add_nest(Context *context, YaoTrajectory *trajectory, YaoOrder *order, bool is_parallel)
{
    YaoNest *nest = NEW(context, YaoNest);
    *nest = (YaoNest){order, list_new(context), is_parallel};
    yao_collect_modules(order, nest->modules);
    g_ptr_array_add(trajectory->nests, nest);
}

static void mark_critical(const GPtrArray *edges, const YaoOrder *loop)
{
    FOR_EACH (YaoConnection, edge, edges)
        edge->is_critical = yao_reach(edge, loop) != YAO_HERE;
}

/* The order without the other modules, or NULL if that leaves nothing. */
static YaoOrder *only(Context *context, const YaoOrder *order, const GPtrArray *modules)
{
    if (order->module)
        return list_has(modules, order->module) ? (YaoOrder *)order : NULL;
    YaoOrder *copy = NEW(context, YaoOrder);
    *copy = *order;
    copy->inner = list_new(context);
    FOR_EACH (YaoOrder, inner, order->inner) {
        YaoOrder *kept = only(context, inner, modules);
        if (kept)
            g_ptr_array_add(copy->inner, kept);
    }
    return copy->inner->len ? copy : NULL;
}

void yao_split_and_fuse(YaoGraph *graph, YaoTrajectory *trajectory, const YaoOrder *written)
{
    Context *context = graph->context;
    GPtrArray *modules = list_new(context), *vertices = list_new(context);
    yao_collect_modules(written, modules);
    const GPtrArray *edges = edges_among(graph, modules, graph->connections);
    mark_critical(edges, written);
    FOR_EACH (GPtrArray, component, components_of(graph, modules, edges)) {
        Vertex *vertex = NEW(context, Vertex);
        YaoReach reach = worst_reach(edges_among(graph, component, edges), written);
        *vertex = (Vertex){component, *written, .is_parallel = reach == YAO_HERE};
        g_ptr_array_add(vertices, vertex);
    }
    fuse_by_level(graph, vertices, edges);
    FOR_EACH (Vertex, vertex, vertices)
        add_nest(context, trajectory, only(context, written, vertex->modules), vertex->is_parallel);
}

/* A loop on one of `axes` that respects every edge, a parallel one if there is any. */
static bool choose_loop(const GPtrArray *modules, const GPtrArray *edges, unsigned axes,
                        YaoOrder *loop)
{
    const YaoModule *first = modules->pdata[0];
    for (YaoReach allowed = YAO_HERE; allowed < YAO_AHEAD; allowed += YAO_BEHIND_OR_HERE)
        for (int choice = 0; choice < 2 * YAO_AXES; choice++) {
            int axis = choice / 2;
            *loop = (YaoOrder){.at = first->at,
                               .axis = axis,
                               .is_descending = choice % 2,
                               .extent = first->space->extents[axis]};
            if (axes & 1U << axis && worst_reach(edges, loop) <= allowed)
                return true;
        }
    return false;
}

static G_NORETURN void refuse_cycle(Context *context, const GPtrArray *edges)
{
    const YaoConnection *edge = edges->pdata[edges->len - 1];
    refuse(context, edge->at, "read one of them at t-1",
           "no order is coherent with this ctin: '%s' reads '%s' at %s, in a cycle within one step",
           edge->reader->name, edge->source->name, edge->place);
}

static void add_loops(const YaoGraph *graph, const GPtrArray *modules, const GPtrArray *edges,
                      unsigned axes, GPtrArray *out);

static YaoOrder *filled_loop(const YaoGraph *graph, YaoOrder head, const GPtrArray *modules,
                             const GPtrArray *edges, unsigned axes)
{
    YaoOrder *loop = NEW(graph->context, YaoOrder);
    *loop = head;
    loop->inner = list_new(graph->context);
    GPtrArray *left = list_new(graph->context);
    FOR_EACH (YaoConnection, edge, edges)
        if (yao_reach(edge, loop) != YAO_BEHIND)
            g_ptr_array_add(left, edge);
    add_loops(graph, modules, left, axes & ~(1U << loop->axis), loop->inner);
    return loop;
}

static void add_loops(const YaoGraph *graph, const GPtrArray *modules, const GPtrArray *edges,
                      unsigned axes, GPtrArray *out)
{
    YaoOrder loop;
    if (choose_loop(modules, edges, axes, &loop)) {
        g_ptr_array_add(out, filled_loop(graph, loop, modules, edges, axes));
    } else if (modules->len == 1 && !edges->len) {
        YaoOrder *call = NEW(graph->context, YaoOrder);
        *call = (YaoOrder){.at = loop.at, .module = modules->pdata[0]};
        g_ptr_array_add(out, call);
    } else {
        const GPtrArray *components = components_of(graph, modules, edges);
        if (components->len == 1)
            refuse_cycle(graph->context, edges);
        FOR_EACH (GPtrArray, component, components)
            add_loops(graph, component, edges_among(graph, component, edges), axes, out);
    }
}

static unsigned axes_of(const YaoSpace *space)
{
    return (1U << space->rank) - 1;
}

void yao_derive_nests(YaoGraph *graph, YaoTrajectory *trajectory, const GPtrArray *modules)
{
    Context *context = graph->context;
    GPtrArray *vertices = list_new(context);
    const GPtrArray *edges = edges_among(graph, modules, graph->connections);
    FOR_EACH (GPtrArray, component, components_of(graph, modules, edges)) {
        const GPtrArray *own = edges_among(graph, component, edges);
        Vertex *vertex = NEW(context, Vertex);
        *vertex = (Vertex){component, .space = ((YaoModule *)component->pdata[0])->space};
        FOR_EACH (YaoModule, module, component)
            if (!have_one_shape(module->space, vertex->space))
                refuse_cycle(context, own);
        if (!choose_loop(component, own, axes_of(vertex->space), &vertex->loop))
            refuse_cycle(context, own);
        vertex->is_parallel = worst_reach(own, &vertex->loop) == YAO_HERE;
        g_ptr_array_add(vertices, vertex);
    }
    fuse_by_level(graph, vertices, edges);
    FOR_EACH (Vertex, vertex, vertices) {
        const GPtrArray *own = edges_among(graph, vertex->modules, edges);
        mark_critical(own, &vertex->loop);
        add_nest(context, trajectory,
                 filled_loop(graph, vertex->loop, vertex->modules, own, axes_of(vertex->space)),
                 vertex->is_parallel);
    }
}
