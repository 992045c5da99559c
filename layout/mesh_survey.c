#include "layout/mesh_survey.h"

#include "layout/mesh_data.h"
#include "layout/mesh_prices.h"

#include <stdlib.h>

double partition_seconds(const Partition *partition)
{
    return partition->quality.compute_seconds + partition->quality.communication_seconds;
}

static int by_seconds(gconstpointer a, gconstpointer b)
{
    double x = partition_seconds(*(Partition *const *)a),
           y = partition_seconds(*(Partition *const *)b);
    return (x > y) - (x < y);
}

static void free_points(void *points)
{
    yl_points_free(points);
}

/* The context comes to own the lists. */
static int **kept(Context *context, const YlTopology *topology, int **lists)
{
    for (int s = 0; s < topology->set_count; s++)
        context_own(context, lists[s], free);
    return context_own(context, (void *)lists, free);
}

static bool read_points(const Plan *plan, MeshSurvey *survey, const char *names, char *fault)
{
    YlPoints points;
    if (!yl_read_points((const char *const *)plan->request.inputs, names, survey->topology, 0, 1,
                        &points, fault))
        return false;
    yl_points_free(&survey->points);
    survey->points = points;
    return true;
}

static int **cut_by(const Plan *plan, MeshSurvey *survey, const YlCutting *cutting,
                    const YlMethod *method)
{
    char fault[YL_FAULT_BYTES];
    YlSeed seed = {0};
    bool has_seed = method->cutter == YL_BY_FILE &&
                    yl_read_seed(cutting->topology, method->argument, cutting->parts, &seed, fault);
    if (method->cutter == YL_BY_BISECTION &&
        (has_seed = read_points(plan, survey, method->argument, fault)))
        seed = (YlSeed){survey->points.set, yl_bisect(&survey->points, cutting->parts, NULL, NULL)};
    int **owners = has_seed || method->cutter == YL_BY_METIS
                       ? yl_partition(cutting, has_seed ? &seed : NULL, fault)
                       : NULL;
    if (!owners)
        refuse(plan->context, (Position){0}, NULL, "%s", fault);
    return kept(plan->context, cutting->topology, owners);
}

/* The methods without +anneal, each once; a file by its whole path, since runs start elsewhere. */
static GPtrArray *methods_to_try(const Plan *plan, MeshSurvey *survey, char **asked)
{
    Context *context = plan->context;
    GPtrArray *methods = list_new(context);
    char fault[YL_FAULT_BYTES];
    g_ptr_array_add(methods, "metis");
    if (read_points(plan, survey, "", fault))
        g_ptr_array_add(methods, "rcb");
    for (; asked && *asked; asked++) {
        YlMethod method;
        if (!yl_parse_method(*asked, &method, fault))
            refuse(context, (Position){0}, NULL, "%s", fault);
        g_autofree char *path = g_canonicalize_filename(method.argument, NULL);
        const char *text = method.cutter == YL_BY_FILE ? context_printf(context, "file:%s", path)
                           : *method.argument ? context_printf(context, "rcb:%s", method.argument)
                           : method.cutter == YL_BY_METIS ? "metis"
                                                          : "rcb";
        if (!g_ptr_array_find_with_equal_func(methods, text, g_str_equal, NULL))
            g_ptr_array_add(methods, (void *)text);
    }
    return methods;
}

MeshSurvey *survey_mesh(const Plan *plan, char **methods)
{
    Context *context = plan->context;
    if (!plan->kernels->mesh && methods && *methods)
        refuse(context, plan->normal->at, NULL, "--partition is for meshes, and %s has none",
               plan->normal->name);
    if (!plan->kernels->mesh)
        return NULL;
    MeshSurvey *survey = NEW(context, MeshSurvey);
    context_own(context, &survey->points, free_points);
    survey->partitions = list_new(context);
    const YlTopology *topology = survey->topology = read_topology(plan, &survey->why_none);
    if (!topology)
        return survey;
    survey->why_none = NULL;
    YlMeshPrices prices = mesh_prices(plan);
    YlCutting cutting = {topology, kept(context, topology, yl_canonical_order(topology)), &prices,
                         plan->chosen->problem.ranks};
    GPtrArray *all_owners = list_new(context);
    FOR_EACH (char, text, methods_to_try(plan, survey, methods)) {
        YlMethod method;
        yl_parse_method(text, &method, (char[YL_FAULT_BYTES]){0});
        int **owners = cut_by(plan, survey, &cutting, &method);
        for (int anneals = 0; anneals < 1 + (cutting.parts > 1); anneals++) {
            owners = anneals ? kept(context, topology, yl_annealed(&cutting, owners)) : owners;
            Partition *partition = NEW(context, Partition);
            *partition =
                (Partition){context_printf(context, "%s%s", text, anneals ? "+anneal" : ""),
                            .quality = yl_quality(&cutting, owners)};
            g_ptr_array_add(survey->partitions, partition);
            g_ptr_array_add(all_owners, (void *)owners);
        }
    }
    YlDescent *lineage = yl_lineage(topology, YL_NO_SET);
    survey->drawn_set = survey->points.dimensions ? survey->points.set : lineage->set;
    yl_lineage_free(topology, lineage);
    FOR_EACH (Partition, partition, survey->partitions)
        partition->owners = ((int **)all_owners->pdata[partition_at])[survey->drawn_set];
    g_ptr_array_sort(survey->partitions, by_seconds);
    return survey;
}
