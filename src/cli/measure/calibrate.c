/* Times the training set, and moves the machine's constants until the estimator predicts it. */
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/measure/batch.h"
#include "cli/measure/training.h"
#include "cli/pipeline.h"
#include "cli/process.h"
#include "layout/fit.h"
#include "layout/machine.h"
#include "report/facts.h"
#include "report/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOWHERE ((Position){0})
#define CASE_SECONDS 0.03
/* The training set has no mesh. */
#define PICKS_AN_INDIRECT_ACCESS 5
/* Whole models take so much longer than training kernels with the same counts. */
#define MODEL_SLOWDOWN 1.06

typedef struct {
    Measurement measurement; /* first, so that a list of these is a list of those */
    const char *loop;
    int extents[TRAINING_AXES], trips, threads, is_gradient;
    YlGrid grid;
} Sample;

typedef struct {
    Context *context;
    const Plan *plans[2]; /* of the forward and of the gradient */
    YlMachine machine;
    GPtrArray *samples;
} Calibration;

static void plan_training(Context *context, const Plan **plans)
{
    const char *path = path_in(context, scratch_directory(context), "training.c");
    write_file(context, path, training_source, -1, 0666);
    char **files = NEW_ARRAY(context, char *, 2);
    files[0] = (char *)path;
    static char *controls[] = {"start", NULL};
    Analysis analysis =
        analyse_model(context, &(Options){.sources.files = files, .roles.controls = controls});
    char **none = files + 1;
    for (int k = 0; k < 2; k++)
        plans[k] = plan_layout(analysis.normal, analysis.phases, analysis.kernels,
                               &(PlanRequest){.settings = none, .inputs = none, .is_gradient = k});
}

static long argument_of(const Sample *sample, const Parameter *parameter)
{
    for (int axis = 0; axis < TRAINING_AXES; axis++)
        if (g_str_equal(parameter->name, training_extents[axis]))
            return sample->extents[axis];
    return g_str_equal(parameter->name, sample->loop) ? sample->trips : 0;
}

static char *settings_of(const Plan *plan, const Sample *sample)
{
    GString *text = g_string_assign(context_string(plan->context), "k=0.5,start=0.5");
    FOR_EACH (Parameter, parameter, plan->kernels->parameters)
        if (!type_is_real(parameter->var->type))
            g_string_append_printf(text, ",%s=%ld", parameter->name,
                                   argument_of(sample, parameter));
    return text->str;
}

/* Lays the sample out on its grid, on the machine that is being fitted. */
static Scheme *lay_out(Calibration *calibration, Sample *sample)
{
    const Plan *plan = calibration->plans[sample->is_gradient != 0];
    SearchSpace space = plan->space;
    g_autofree long *integers = g_new0(long, plan->kernels->parameters->len);
    FOR_EACH (Parameter, parameter, plan->kernels->parameters)
        integers[parameter_at] = argument_of(sample, parameter);
    double *sizes = NEW_ARRAY(plan->context, double, space.problem.workload->formula_count);
    yl_evaluate_formulas(space.problem.workload, integers, sizes);
    space.problem.sizes = sizes;
    space.problem.machine = &calibration->machine;
    space.problem.threads = sample->threads;
    for (int axis = 0; axis < TRAINING_AXES; axis++)
        space.problem.ranks *= sample->grid.ranks[axis];
    g_autofree Layout *layouts = g_new(Layout, plan->phases->len + 1);
    for (guint phase = 0; phase <= plan->phases->len; phase++)
        layouts[phase] = (Layout){0, sample->grid};
    sample->measurement.scheme = scheme_new(&space, layouts);
    sample->measurement.scheme->id = "training";
    return sample->measurement.scheme;
}

static Sample *sample_of(Context *context, const TrainingCase *training, int ranks)
{
    Sample *sample = NEW(context, Sample);
    *sample = (Sample){.loop = training->loop,
                       .threads = training->cores == TWO_THREADS ? 2 : 1,
                       .is_gradient = training->cores == TWO_RANKS_IN_REVERSE,
                       .grid = yl_first_grid(1)};
    sample->grid.ranks[training->axis] = ranks;
    for (int axis = 0; axis < TRAINING_AXES; axis++)
        sample->extents[axis] = training->extents[axis] * sample->grid.ranks[axis];
    return sample;
}

static void choose_trips(Calibration *calibration, Sample *sample, double seconds)
{
    enum { PROBE = 64, FEWEST = 8, MOST = 100000 };
    sample->trips = PROBE;
    sample->trips =
        (int)CLAMP(PROBE * seconds / lay_out(calibration, sample)->seconds, FEWEST, MOST);
}

static json_t *add_trial(Calibration *calibration, Batch *batch, Sample *sample)
{
    const Scheme *scheme = lay_out(calibration, sample);
    const int *extents = sample->extents, *ranks = sample->grid.ranks;
    if (!batch->layouts->len)
        batch_add_layout(batch, calibration->plans[0], scheme, false);
    Trial *trial = batch_add_trial(batch, 1, scheme->problem.ranks, sample->threads);
    add_words(trial->words,
              (const char *[]){sample->is_gradient ? "gradient" : "forward", "--repeat", "3",
                               "--grid",
                               grid_text(calibration->context, &sample->grid, TRAINING_AXES),
                               "--set", settings_of(calibration->plans[0], sample), NULL});
    return json_pack("[siib[iii][iii]]", sample->loop, sample->trips, sample->threads,
                     sample->is_gradient, extents[0], extents[1], extents[2], ranks[0], ranks[1],
                     ranks[2]);
}

static bool run_training(Calibration *calibration, Batch *batch)
{
    const Options *options = batch->options;
    bool is_simulated = g_str_equal(options->on, "simgrid");
    int all_ranks = options->has_procs ? options->procs : 2;
    json_t *samples = json_array();
    for (const TrainingCase *training = training_cases; training->loop; training++) {
        if ((training->cores == ALL_RANKS && all_ranks <= 2) ||
            (training->cores == TWO_THREADS && (is_simulated || all_ranks == 1)))
            continue;
        int ranks = training->cores == ALL_RANKS   ? all_ranks
                    : training->cores >= TWO_RANKS ? MIN(all_ranks, 2)
                                                   : 1;
        if (training->extents[ROWS] != training->extents[COLUMNS] && ranks == 1 &&
            g_str_equal(training->loop, "turns"))
            continue; /* its arrays must be square */
        Sample *sample = sample_of(calibration->context, training, ranks);
        choose_trips(calibration, sample, CASE_SECONDS / (is_simulated ? ranks : 1));
        json_array_append_new(samples, add_trial(calibration, batch, sample));
    }
    return batch_run(batch, json_pack("{ss si so}", "on", options->on, "ranks_per_node",
                                      (int)batch->machine.ranks_per_node, "samples", samples));
}

static int compare_seconds(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The mean of the faster half. On a shared host, the best is luck that other cases did not have. */
static double steady_seconds(Timing *timing)
{
    qsort(timing->seconds, timing->count, sizeof(double), compare_seconds);
    int half = (timing->count + 1) / 2;
    double sum = 0;
    for (int run = 0; run < half; run++)
        sum += timing->seconds[run];
    return sum / half;
}

/* Returns how many failed. */
static int collect(Calibration *calibration, const Batch *batch, json_t *samples)
{
    Context *context = calibration->context;
    int failed = 0;
    for (size_t k = 0; k == 0 || k < json_array_size(samples); k++) {
        Sample *sample = NEW(context, Sample);
        sample->grid = yl_first_grid(1);
        int *extents = sample->extents, *ranks = sample->grid.ranks;
        if (json_unpack(json_array_get(samples, k), "[siib[iii][iii]]", &sample->loop,
                        &sample->trips, &sample->threads, &sample->is_gradient, &extents[0],
                        &extents[1], &extents[2], &ranks[0], &ranks[1], &ranks[2]) != 0 ||
            MIN(MIN(sample->threads, ranks[0]), MIN(ranks[1], ranks[2])) < 1)
            refuse(context, NOWHERE, NULL, "%s holds no calibration", batch->path);
        Timing timing = batch_timing(batch, (int)k + 1);
        if (timing.fault && !failed++)
            fprintf(stderr, "yaolayout: error: training case %zu: %s\n", k + 1, timing.fault);
        if (timing.fault)
            continue;
        sample->measurement.seconds = fmax(steady_seconds(&timing), 1e-9);
        lay_out(calibration, sample);
        g_ptr_array_add(calibration->samples, sample);
    }
    return failed;
}

static void print_fit(const Calibration *calibration, bool is_simulated)
{
    Context *context = calibration->context;
    TextTable *table = text_table_new(context, "lrrrrrr", "kernel", "size", "grid", "threads",
                                      is_simulated ? "simulated" : "measured", "fitted", "off by");
    bool crosses_nodes = false;
    guint poor = 0;
    FOR_EACH (Sample, sample, calibration->samples) {
        const YlProblem *problem = &sample->measurement.scheme->problem;
        const int *extents = sample->extents;
        double measured = sample->measurement.seconds,
               fitted = measurement_estimate(&sample->measurement);
        poor += fabs(log(fitted / measured)) > log(1.5);
        crosses_nodes |= problem->ranks > yl_ranks_per_node(problem);
        text_table_add(
            table,
            context_printf(context, "%s%s", sample->loop, sample->is_gradient ? ", gradient" : ""),
            context_printf(context, "%dx%dx%d", MAX(extents[0], 1), extents[1], extents[2]),
            grid_text(context, &sample->grid, TRAINING_AXES),
            context_printf(context, "%d", sample->threads), seconds_text(context, measured),
            seconds_text(context, fitted),
            context_printf(context, "%+.0f%%", 100 * (fitted / measured - 1)));
    }
    fputs(text_table_plain(table), stdout);
    if (poor > 2)
        printf("%u cases fit poorly. If the machine was busy, calibrate again when it is quiet.\n",
               poor);
    if (!crosses_nodes)
        puts("No run left its node, so the network's figures were not measured; --on slurm with "
             "--procs and --ranks-per-node does that.");
}

int command_calibrate(Context *context, const Options *options)
{
    const char *target = options->output ? options->output : "machine.json";
    bool is_kept = options->dry_run || options->collect || g_str_equal(options->on, "slurm");
    Batch *batch =
        batch_new(context, options, is_kept ? context_printf(context, "%s.jobs", target) : NULL);
    Calibration calibration = {context, .machine = batch->machine, list_new(context)};
    plan_training(context, calibration.plans);
    calibration.machine.compute_scale = calibration.machine.communication_scale = 1;
    if (!options->collect && !run_training(&calibration, batch))
        return EXIT_DONE;
    json_t *notes = batch_notes(batch);
    int failed = collect(&calibration, batch, json_object_get(notes, "samples"));
    if (failed)
        refuse(context, NOWHERE, NULL, "%d of the training cases failed, so %s was not written",
               failed, target);
    bool is_simulated = g_strcmp0(json_string_value(json_object_get(notes, "on")), "simgrid") == 0;
    YlMachine given = calibration.machine;
    batch_describe_node(batch, &calibration.machine);
    calibration.machine.ranks_per_node =
        json_number_value(json_object_get(notes, "ranks_per_node"));
    if (is_simulated) {
        calibration.machine.cores_per_node = given.cores_per_node;
        calibration.machine.memory_bytes_per_node = given.memory_bytes_per_node;
    }
    /* A limit that binds no case could not be fitted. */
    YlMachine *start = &calibration.machine;
    start->node_memory_bandwidth =
        fmin(start->node_memory_bandwidth, 0.75 * start->cores_per_node * start->memory_bandwidth);
    fit_machine(&calibration.machine, calibration.samples);
    start->indirect_access_seconds = PICKS_AN_INDIRECT_ACCESS * start->pick_seconds;
    print_fit(&calibration, is_simulated);
    start->compute_scale = is_simulated ? 1 : MODEL_SLOWDOWN;
    write_file(context, target, machine_text(context, calibration.machine), -1, 0666);
    printf("Wrote %s.\n", target);
    return EXIT_DONE;
}
