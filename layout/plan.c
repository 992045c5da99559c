#include "layout/plan.h"

#include "layout/machine.h"
#include "layout/pins.h"
#include "schedule/records.h"
#include "schedule/schedule.h"

#include <math.h>
#include <string.h>

static bool has_controls(const Program *program)
{
    FOR_EACH (Parameter, parameter, program->parameters)
        if (parameter->is_control)
            return true;
    return false;
}

Sweep plan_adjoint(const Plan *plan)
{
    if (!has_controls(plan->kernels))
        refuse(plan->context, plan->normal->at, "name some inputs with --control",
               "%s has no controls, and so no adjoint", plan->normal->name);
    return adjoint_of(schedule_primal(plan->kernels));
}

static double search_seconds(const Plan *plan)
{
    enum { USUAL_SECONDS = 15 };
    const char *text = plan->request.search_seconds;
    char *end = NULL;
    double seconds = text ? g_ascii_strtod(text, &end) : USUAL_SECONDS;
    if (text && (end == text || *end || !(seconds >= 0)))
        refuse(plan->context, (Position){0}, NULL, "--search-seconds needs a number, not '%s'",
               text);
    return seconds;
}

/* Alignments follow the source's phases; prices follow what the job really runs. */
static void build_space(Plan *plan)
{
    Context *context = plan->context;
    int phase_count = (int)plan->phases->len;
    Program *sweep =
        plan->request.is_gradient ? plan_adjoint(plan).program : schedule_primal(plan->kernels);
    schedule_sweep(sweep);
    const Arrays *arrays = arrays_new(plan->normal, plan->kernels, sweep);
    note_streamed_parameters(plan->kernels);
    plan->as_written = workload_new(plan->kernels, phase_count, arrays, plan->sizes);
    const Alignments *alignments = find_alignments(plan->normal, arrays, plan->as_written);
    const Workload *workload = workload_new(sweep, phase_count, arrays, plan->sizes);
    plan->space = (SearchSpace){
        context,
        arrays,
        workload,
        alignments,
        plan->normal->pins,
        {&workload->tables, &plan->machine, workload->sizes, alignments->axis_count, 1, 1},
        search_seconds(plan)};
}

static SearchSpace space_on(const Plan *plan, int ranks, int threads)
{
    SearchSpace space = plan->space;
    space.problem.ranks = ranks;
    space.problem.threads = threads;
    return space;
}

Scheme *plan_best_on(const Plan *plan, int ranks, int threads)
{
    SearchSpace space = space_on(plan, ranks, threads);
    Search search = search_schemes(&space);
    schemes_sort(search.schemes);
    schemes_name(plan->context, search.schemes, false);
    return search.unmet ? NULL : search.schemes->pdata[0];
}

const Scheme *plan_scheme_to_build(const Plan *plan)
{
    enum { SOME_RANKS = 16 };
    const double worthwhile = 0.9;
    if (plan->chosen->problem.ranks > 1 || plan->request.layout || plan->normal->pins->len ||
        plan->space.problem.axis_count == 1 || workload_does(plan->space.workload, YL_ACT_INDIRECT))
        return plan->chosen;
    SearchSpace space = space_on(plan, SOME_RANKS, 1);
    GPtrArray *schemes = search_schemes(&space).schemes;
    schemes_sort(schemes);
    schemes_name(plan->context, schemes, false);
    const Scheme *best = schemes->pdata[0];
    FOR_EACH (Scheme, scheme, schemes)
        if (scheme->stage_count == 1 && best->seconds >= worthwhile * scheme->seconds)
            return plan->chosen;
    return best;
}

static void search_on(Plan *plan, int ranks, int threads)
{
    SearchSpace space = space_on(plan, ranks, threads);
    Search search = search_schemes(&space);
    bool is_first = plan->schemes->len == 0;
    g_ptr_array_extend(plan->schemes, search.schemes, NULL, NULL);
    g_ptr_array_extend(plan->statics, search.statics, NULL, NULL);
    schemes_sort(plan->schemes);
    if (is_first || list_has(search.schemes, plan->schemes->pdata[0])) {
        plan->space = space;
        plan->search = search;
    }
}

/* Keeps the best schemes, the best of each split, and the static ones if they are few. */
static void trim_splits(GPtrArray *schemes)
{
    g_autoptr(GHashTable) splits = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GPtrArray) all = g_ptr_array_copy(schemes, NULL, NULL);
    int static_count = 0;
    FOR_EACH (Scheme, scheme, all)
        static_count += scheme->stage_count == 1;
    g_ptr_array_set_size(schemes, 0);
    FOR_EACH (Scheme, scheme, all)
        if (g_hash_table_add(splits, &scheme->problem.threads) || scheme_at < BEST_SCHEMES ||
            (scheme->stage_count == 1 && static_count <= MOST_STATIC_SCHEMES))
            g_ptr_array_add(schemes, scheme);
}

static void search_splits(Plan *plan)
{
    const PlanRequest *request = &plan->request;
    int most = (int)plan->machine.cores_per_node / MAX((int)plan->machine.ranks_per_node, 1);
    for (int threads = 1; threads <= MAX(most, 1); threads++)
        if (request->cores % threads == 0)
            search_on(plan, request->cores / threads, threads);
    trim_splits(plan->schemes);
}

Scheme *plan_find_scheme(const Plan *plan, const char *layout)
{
    guint64 place = 0;
    if (g_ascii_string_to_unsigned(layout, 10, 1, plan->schemes->len, &place, NULL))
        return plan->schemes->pdata[place - 1];
    FOR_EACH (Scheme, scheme, plan->schemes)
        if (g_str_equal(scheme->id, layout))
            return scheme;
    FOR_EACH (Scheme, unlisted, plan->statics)
        if (g_str_equal(unlisted->id, layout)) {
            g_ptr_array_add(plan->schemes, unlisted);
            return unlisted;
        }
    refuse(plan->context, (Position){0},
           "`yaolayout plan`, with the same --procs, sizes and machine, lists the schemes",
           "--layout %s is neither a number from 1 to %u nor the id of a scheme of this plan",
           layout, plan->schemes->len);
}

static void add_notes(const Plan *plan)
{
    Program *normal = plan->normal;
    if (!plan->search.is_exact)
        program_note(normal, normal->at, "search",
                     context_printf(
                         plan->context,
                         "the layouts were too many for an exact search, so it was cut short by a "
                         "limit on its %s; a better scheme may exist",
                         plan->search.is_late ? "time (--search-seconds)" : "steps"));
    if (!plan->chosen->fits)
        program_note(normal, normal->at, "memory",
                     "this scheme does not fit in a rank's memory; more nodes, or fewer ranks on "
                     "each, would help");
}

Plan *plan_layout(Program *normal, GPtrArray *phases, Program *kernels, const PlanRequest *request)
{
    Context *context = normal->context;
    Plan *plan = NEW(context, Plan);
    *plan = (Plan){.context = context,
                   .request = *request,
                   .normal = normal,
                   .kernels = kernels,
                   .phases = phases,
                   .machine = machine_read(context, request->machine_file),
                   .sizes = sizes_new(kernels, request->settings, request->inputs),
                   .schemes = list_new(context),
                   .statics = list_new(context),
                   .scaling = list_new(context)};
    if (request->ranks_per_node)
        plan->machine.ranks_per_node = request->ranks_per_node;
    build_space(plan);
    sizes_check_settings(plan->sizes, normal, request->settings);
    if (request->cores)
        search_splits(plan);
    else
        search_on(plan, MAX(request->ranks, 1), MAX(request->threads, 1));
    if (!plan->schemes->len)
        refuse_pin(&plan->space, plan->search.unmet);
    schemes_name(context, plan->statics, request->cores > 0);
    schemes_name(context, plan->schemes, request->cores > 0);
    plan->chosen =
        request->layout ? plan_find_scheme(plan, request->layout) : plan->schemes->pdata[0];
    add_notes(plan);
    return plan;
}

double plan_exhaustive_alignments(const Plan *plan)
{
    double permutations = 1, count = 0;
    for (int k = 2; k <= plan->space.problem.axis_count; k++)
        permutations *= k;
    FOR_EACH (Phase, phase, plan->phases)
        count += pow(permutations, phase->arrays->len);
    return fmin(count, 1e300);
}
