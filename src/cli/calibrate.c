/* Times the training set, and moves the machine's constants until the estimator predicts it. */
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/pipeline.h"
#include "cli/process.h"
#include "cli/training.h"
#include "layout/machine.h"
#include "report/facts.h"
#include "report/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NOWHERE ((Position){0})
#define CASE_SECONDS 0.02

typedef struct {
    const char *loop;
    int ny, nx, trips, threads;
    YlGrid grid;
    Scheme *scheme;
    double measured;
} Sample;

typedef struct {
    Context *context;
    Analysis analysis;
    YlMachine machine;
    GPtrArray *samples;
} Calibration;

static Analysis analyse_training(Context *context)
{
    const char *path = path_in(context, scratch_directory(context), "training.c");
    write_file(context, path, training_source, -1, 0666);
    char **files = NEW_ARRAY(context, char *, 2);
    files[0] = (char *)path;
    return analyse_model(context, &(Options){.sources.files = files});
}

static char *settings_of(Context *context, const Sample *sample)
{
    GString *text = context_string(context);
    g_string_printf(text, "k=0.5,ny=%d,nx=%d", sample->ny, sample->nx);
    for (const char *const *loop = training_loops; *loop; loop++)
        g_string_append_printf(text, ",%s=%d", *loop,
                               g_str_equal(*loop, sample->loop) ? sample->trips : 0);
    return text->str;
}

/* Lays the sample out on its grid, on the machine that is being fitted. */
static Plan *plan_sample(Calibration *calibration, Sample *sample)
{
    const Analysis *analysis = &calibration->analysis;
    char *settings[] = {settings_of(calibration->context, sample), NULL};
    Plan *plan = plan_layout(analysis->normal, analysis->phases, analysis->kernels,
                             &(PlanRequest){.settings = settings});
    SearchSpace space = plan->space;
    space.problem.machine = &calibration->machine;
    space.problem.ranks = sample->grid.ranks[0] * sample->grid.ranks[1];
    space.problem.threads = sample->threads;
    g_autofree Layout *layouts = g_new(Layout, plan->phases->len + 1);
    for (guint phase = 0; phase <= plan->phases->len; phase++)
        layouts[phase] = (Layout){0, sample->grid};
    sample->scheme = scheme_new(&space, layouts);
    sample->scheme->id = "training";
    return plan;
}

static Sample *sample_of(Context *context, const TrainingCase *training, int all_ranks)
{
    bool is_all = training->grid == ALL_ROWS || training->grid == ALL_COLUMNS;
    int ranks = is_all ? all_ranks : training->grid >= TWO_ROWS ? 2 : 1;
    Sample *sample = NEW(context, Sample);
    *sample = (Sample){training->loop,
                       training->ny,
                       training->nx,
                       0,
                       training->grid == TWO_THREADS ? 2 : 1,
                       .grid = yl_first_grid(1)};
    sample->grid.ranks[training->grid == TWO_COLUMNS || training->grid == ALL_COLUMNS] = ranks;
    sample->ny *= sample->grid.ranks[0];
    sample->nx *= sample->grid.ranks[1];
    return sample;
}

static void choose_trips(Calibration *calibration, Sample *sample, double seconds)
{
    enum { PROBE = 64, FEWEST = 8, MOST = 100000 };
    sample->trips = PROBE;
    plan_sample(calibration, sample);
    sample->trips = (int)CLAMP(PROBE * seconds / sample->scheme->seconds, FEWEST, MOST);
}

static bool run_training(Calibration *calibration, Batch *batch)
{
    Context *context = calibration->context;
    const Options *options = batch->options;
    bool is_simulated = g_str_equal(options->on, "simgrid");
    int all_ranks = options->has_procs ? options->procs : 2;
    json_t *samples = json_array();
    for (const TrainingCase *training = training_cases; training->loop; training++) {
        if ((training->grid >= ALL_ROWS && all_ranks <= 2) ||
            (training->grid >= TWO_ROWS && all_ranks == 1) ||
            (training->grid == TWO_THREADS && is_simulated))
            continue;
        Sample *sample = sample_of(context, training, all_ranks);
        int ranks = sample->grid.ranks[0] * sample->grid.ranks[1];
        choose_trips(calibration, sample, CASE_SECONDS / (is_simulated ? ranks : 1));
        const Plan *plan = plan_sample(calibration, sample);
        if (!batch->layouts->len)
            batch_add_layout(batch, plan, sample->scheme, false);
        Trial *trial = batch_add_trial(batch, 1, ranks, sample->threads);
        const char *words[] = {"forward",
                               "--repeat",
                               "3",
                               "--grid",
                               grid_text(context, &sample->grid, 2),
                               "--set",
                               settings_of(context, sample)};
        for (size_t k = 0; k < G_N_ELEMENTS(words); k++)
            g_ptr_array_add(trial->words, (void *)words[k]);
        json_array_append_new(samples, json_pack("[siiiiii]", sample->loop, sample->ny, sample->nx,
                                                 sample->trips, sample->threads,
                                                 sample->grid.ranks[0], sample->grid.ranks[1]));
    }
    return batch_run(batch, json_pack("{ss si so}", "on", options->on, "ranks_per_node",
                                      (int)batch->machine.ranks_per_node, "samples", samples));
}

/* Returns how many failed. */
static int collect(Calibration *calibration, const Batch *batch, json_t *samples)
{
    Context *context = calibration->context;
    int failed = 0;
    for (size_t k = 0; k == 0 || k < json_array_size(samples); k++) {
        Sample *sample = NEW(context, Sample);
        int *ranks = (sample->grid = yl_first_grid(1), sample->grid.ranks);
        if (json_unpack(json_array_get(samples, k), "[siiiiii]", &sample->loop, &sample->ny,
                        &sample->nx, &sample->trips, &sample->threads, &ranks[0], &ranks[1]) != 0 ||
            MIN(sample->threads, MIN(ranks[0], ranks[1])) < 1)
            refuse(context, NOWHERE, NULL, "%s holds no calibration", batch->path);
        Timing timing = batch_timing(batch, (int)k + 1);
        if (timing.fault && !failed++)
            fprintf(stderr, "yaolayout: error: training case %zu: %s\n", k + 1, timing.fault);
        if (timing.fault)
            continue;
        sample->measured = fmax(timing.best, 1e-9);
        plan_sample(calibration, sample);
        g_ptr_array_add(calibration->samples, sample);
    }
    return failed;
}

static double estimate(const Sample *sample)
{
    const Scheme *scheme = sample->scheme;
    return yl_price(&scheme->problem, scheme->stages, scheme->stage_of_phase, scheme->costs)
        .seconds;
}

/* Errors in proportion; a constant that the samples say little about stays near its start. */
static double misfit(Calibration *calibration, YlMachine *start)
{
    const double pull = 0.004;
    double sum = 0;
    FOR_EACH (Sample, sample, calibration->samples)
        sum += pow(log(estimate(sample) / sample->measured), 2);
    for (const MachineKey *key = machine_keys; key->name; key++)
        if (key->is_fitted && *machine_value(start, key) > 0)
            sum += pull *
                   pow(log(*machine_value(&calibration->machine, key) / *machine_value(start, key)),
                       2);
    return sum;
}

/* A pattern search: each constant is scaled up or down while that helps, by ever smaller steps. */
static void fit(Calibration *calibration)
{
    YlMachine start = calibration->machine;
    double least = misfit(calibration, &start), factor = 2;
    while (factor > 1.002) {
        double before = least;
        for (const MachineKey *key = machine_keys; key->name; key++)
            for (int side = 0; side < 2 && key->is_fitted; side++) {
                double *value = machine_value(&calibration->machine, key), old = *value;
                *value = CLAMP(side ? old * factor : old / factor, key->least, key->greatest);
                double trial = misfit(calibration, &start);
                if (trial < least)
                    least = trial;
                else
                    *value = old;
            }
        if (least > before - 1e-5)
            factor = sqrt(factor);
    }
}

static void print_fit(const Calibration *calibration, bool is_simulated)
{
    Context *context = calibration->context;
    TextTable *table = text_table_new(context, "lrrrrrr", "kernel", "size", "grid", "threads",
                                      is_simulated ? "simulated" : "measured", "fitted", "off by");
    bool crosses_nodes = false;
    guint poor = 0;
    FOR_EACH (Sample, sample, calibration->samples) {
        const YlProblem *problem = &sample->scheme->problem;
        poor += fabs(log(estimate(sample) / sample->measured)) > log(1.5);
        crosses_nodes |= problem->ranks > yl_ranks_per_node(problem);
        text_table_add(
            table, sample->loop, context_printf(context, "%dx%d", sample->ny, sample->nx),
            grid_text(context, &sample->grid, 2), context_printf(context, "%d", sample->threads),
            seconds_text(context, sample->measured), seconds_text(context, estimate(sample)),
            context_printf(context, "%+.0f%%", 100 * (estimate(sample) / sample->measured - 1)));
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
    Calibration calibration = {context, analyse_training(context), batch->machine,
                               list_new(context)};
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
    fit(&calibration);
    print_fit(&calibration, is_simulated);
    write_file(context, target, machine_text(context, calibration.machine), -1, 0666);
    printf("Wrote %s.\n", target);
    return EXIT_DONE;
}
