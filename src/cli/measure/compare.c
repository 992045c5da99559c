#include "cli/commands.h"
#include "cli/files.h"
#include "cli/measure/batch_script.h"
#include "cli/pipeline.h"
#include "cli/process.h"
#include "layout/machine.h"
#include "layout/mesh_survey.h"
#include "report/facts.h"
#include "report/table.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#define NOWHERE ((Position){0})
#define DEFAULT_DIRECTORY "yaolayout-compare"

typedef struct {
    int place;
    const char *id;
    double compute, communication; /* as estimated */
    Timing timing;
    const char *bits; /* of its output; empty for a whole program */
} Result;

static void add_arguments(GPtrArray *words, const Plan *plan, Batch *batch)
{
    const Options *options = batch->options;
    Context *context = plan->context;
    if (plan->normal->is_whole_program) {
        add_words(words, shell_words(context, options->arguments));
        return;
    }
    g_ptr_array_add(words, (void *)options->job);
    for (char **input = options->inputs; *input; input++) {
        g_ptr_array_add(words, "--in");
        g_ptr_array_add(words, (void *)batch_input_name(batch, *input));
    }
    for (char **setting = options->settings; *setting; setting++)
        FOR_EACH (Parameter, parameter, plan->normal->parameters)
            if (g_str_has_prefix(*setting, context_printf(context, "%s=", parameter->name))) {
                g_ptr_array_add(words, "--set");
                g_ptr_array_add(words, *setting);
            }
    /* The first pass through a program also sizes its halos, which a meter does not charge for. */
    if (!batch_is_on(batch, "simgrid") || !batch->is_metered)
        add_words(words, (const char *[]){"--repeat", "3", NULL});
}

/* The first --top schemes, and those that --layout names. */
static GPtrArray *schemes_to_run(const Plan *plan, const Options *options)
{
    GPtrArray *schemes = list_copy(plan->context, plan->schemes);
    g_ptr_array_set_size(schemes, MIN((int)schemes->len, options->top));
    char **names =
        context_own(plan->context, g_strsplit(options->layout ? options->layout : "", ",", -1),
                    (GDestroyNotify)g_strfreev);
    for (char **name = names; *name; name++)
        list_add_once(schemes, plan_find_scheme(plan, *name));
    return schemes;
}

/* Both return the notes on their trials. */
static json_t *add_schemes(Batch *batch, const Plan *plan)
{
    const Options *options = batch->options;
    const GPtrArray *chosen = schemes_to_run(plan, options);
    FOR_EACH (Scheme, scheme, chosen) {
        Trial *trial = batch_add_trial(batch, batch_add_layout(batch, plan, scheme, true),
                                       scheme->problem.ranks, scheme->problem.threads);
        add_arguments(trial->words, plan, batch);
    }
    json_t *schemes = json_array();
    FOR_EACH (Scheme, scheme, chosen) {
        guint place = 0;
        g_ptr_array_find(plan->schemes, scheme, &place);
        json_array_append_new(schemes, json_pack("[isff]", (int)place + 1, scheme->id,
                                                 scheme->compute_seconds,
                                                 scheme_communication_seconds(scheme)));
    }
    return schemes;
}

/* A mesh follows its partition and not a scheme's grid. */
static json_t *add_partitions(Batch *batch, const Plan *plan, const MeshSurvey *survey)
{
    const YlProblem *problem = &plan->chosen->problem;
    int layout = batch_add_layout(batch, plan, plan->chosen, true);
    json_t *notes = json_array();
    FOR_EACH (Partition, partition, survey->partitions) {
        if ((int)partition_at >= batch->options->top && !strchr(partition->method, ':'))
            continue;
        Trial *trial = batch_add_trial(batch, layout, problem->ranks, problem->threads);
        add_arguments(trial->words, plan, batch);
        add_words(trial->words, (const char *[]){"--partition", partition->method, NULL});
        g_autofree char *id = g_utf8_make_valid(partition->method, -1);
        json_array_append_new(notes, json_pack("[isff]", (int)partition_at + 1, id,
                                               partition->quality.compute_seconds,
                                               partition->quality.communication_seconds));
    }
    return notes;
}

static bool run_schemes(Batch *batch)
{
    const Options *options = batch->options;
    Options planned = *options;
    planned.layout = NULL;
    const Plan *plan = plan_model(batch->context, &planned);
    if (!plan->normal->is_whole_program && (options->arguments || options->input))
        refuse(batch->context, plan->normal->at, "give its inputs with --in and --set",
               "--args and --stdin are for whole programs, and %s is a routine",
               plan->normal->name);
    const MeshSurvey *survey = survey_mesh(plan, options->mesh_partitions);
    json_t *schemes = survey && !survey->why_none && !plan->normal->is_whole_program
                          ? add_partitions(batch, plan, survey)
                          : add_schemes(batch, plan);
    return batch_run(batch,
                     json_pack("{ss sb so s[ff]}", "on", options->on, "metered", batch->is_metered,
                               "schemes", schemes, "scales", plan->machine.compute_scale,
                               plan->machine.communication_scale));
}

static bool add_variable(GChecksum *sum, int file, int variable)
{
    nc_type type = 0;
    int rank = 0, axes[NC_MAX_VAR_DIMS];
    size_t bytes = 0, length = 0;
    bool is_read = nc_inq_var(file, variable, NULL, &type, &rank, axes, NULL) == NC_NOERR &&
                   nc_inq_type(file, type, NULL, &bytes) == NC_NOERR;
    for (int d = 0; is_read && d < rank; d++) {
        is_read = nc_inq_dimlen(file, axes[d], &length) == NC_NOERR;
        bytes *= length;
    }
    if (!is_read || type >= NC_STRING)
        return is_read;
    g_autofree guchar *data = g_try_malloc(bytes + 1);
    is_read = data && nc_get_var(file, variable, data) == NC_NOERR;
    if (is_read)
        g_checksum_update(sum, data, (gssize)bytes);
    return is_read;
}

/* Of the bits of every variable; NULL if the file cannot be read. */
static const char *fingerprint(Context *context, const char *path)
{
    int file = 0, count = 0;
    if (nc_open(path, NC_NOWRITE, &file) != NC_NOERR)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    bool is_read = nc_inq_nvars(file, &count) == NC_NOERR;
    for (int variable = 0; is_read && variable < count; variable++)
        is_read = add_variable(sum, file, variable);
    is_read &= nc_close(file) == NC_NOERR;
    return is_read ? context_printf(context, "%s", g_checksum_get_string(sum)) : NULL;
}

/* Lines that change from run to run of one scheme, as a time does, say nothing of the layout. */
static bool prints_alike(const Timing *a, const Timing *b)
{
    char **lines[2][MOST_RUNS] = {0};
    guint count = G_MAXUINT;
    bool is_alike = true;
    for (int k = 0; k < 2 * a->count; k++) {
        const char *text = (k % 2 ? b : a)->printed[k / 2];
        lines[k % 2][k / 2] = g_strsplit(text ? text : "", "\n", -1);
        count = MIN(count, g_strv_length(lines[k % 2][k / 2]));
    }
    for (guint n = 0; n < count && is_alike; n++) {
        bool is_steady = true;
        for (int k = 2; k < 2 * a->count; k++)
            is_steady &= g_str_equal(lines[k % 2][k / 2][n], lines[k % 2][0][n]);
        is_alike = !is_steady || g_str_equal(lines[0][0][n], lines[1][0][n]);
    }
    is_alike &= g_strv_length(lines[0][0]) == g_strv_length(lines[1][0]);
    for (int k = 0; k < 2 * a->count; k++)
        g_strfreev(lines[k % 2][k / 2]);
    return is_alike;
}

static GPtrArray *collect(const Batch *batch, json_t *notes)
{
    Context *context = batch->context;
    GPtrArray *results = list_new(context);
    json_t *schemes = json_object_get(notes, "schemes");
    const Result *witness = NULL;
    for (size_t k = 0; k == 0 || k < json_array_size(schemes); k++) {
        Result *result = NEW(context, Result);
        if (json_unpack(json_array_get(schemes, k), "[isFF]", &result->place, &result->id,
                        &result->compute, &result->communication) != 0)
            refuse(context, NOWHERE, NULL, "%s holds no comparison of schemes", batch->path);
        g_ptr_array_add(results, result);
        result->timing = batch_timing(batch, (int)k + 1);
        if (result->timing.fault)
            continue;
        bool prints = result->timing.printed[0];
        result->bits = prints ? "" : fingerprint(context, result->timing.output);
        if (!result->bits)
            result->timing.fault = "its output cannot be read";
        else if (!witness)
            witness = result;
        else if (!g_str_equal(result->bits, witness->bits) ||
                 !prints_alike(&result->timing, &witness->timing))
            result->timing.fault =
                context_printf(context, "its results differ from those of %s", witness->id);
    }
    return results;
}

static void print_json(const GPtrArray *results, const char *on)
{
    json_t *schemes = json_array();
    FOR_EACH (Result, result, results) {
        const Timing *timing = &result->timing;
        json_t *runs = json_array();
        for (int run = 0; run < timing->count; run++)
            json_array_append_new(runs, json_real(timing->seconds[run]));
        json_array_append_new(schemes,
                              json_pack("{si ss sf so so ss*}", "layout", result->place, "id",
                                        result->id, "estimated_seconds",
                                        result->compute + result->communication, "measured_seconds",
                                        timing->fault ? json_null() : json_real(timing->best),
                                        "runs", runs, "error", timing->fault));
    }
    json_t *root = json_pack("{ss? so}", "on", on, "schemes", schemes);
    json_dumpf(root, stdout, JSON_REAL_PRECISION(12));
    json_decref(root);
    putchar('\n');
}

static void print_table(Context *context, const GPtrArray *results, const char *on)
{
    TextTable *table = text_table_new(context, "rlrrrr", "layout", "id", "estimated",
                                      g_strcmp0(on, "simgrid") == 0 ? "simulated" : "measured",
                                      "estimate off by", "to fastest");
    double fastest = INFINITY;
    int good = 0, runs = 0;
    bool prints = false;
    FOR_EACH (Result, result, results)
        if (!result->timing.fault) {
            fastest = fmin(fastest, result->timing.best);
            good++;
            runs = result->timing.count;
            prints = result->timing.printed[0];
        }
    FOR_EACH (Result, result, results) {
        double estimate = result->compute + result->communication, best = result->timing.best;
        bool is_timed = !result->timing.fault && fastest > 0;
        text_table_add(table, context_printf(context, "%d", result->place), result->id,
                       seconds_text(context, estimate),
                       result->timing.fault ? "failed" : seconds_text(context, best),
                       is_timed ? context_printf(context, "%+.0f%%", 100 * (estimate / best - 1))
                                : "",
                       is_timed ? context_printf(context, "%.2f", best / fastest) : "");
    }
    fputs(text_table_plain(table), stdout);
    if (good > 1)
        printf("Each time is the best of %d runs. These %d schemes %s.\n", runs, good,
               prints ? "printed the same text" : "gave the same bits");
}

/* Fits measured = a * compute + b * communication, in relative terms. Where the schemes are too
 * alike to tell the two apart, a and b are drawn together. */
static void update_machine(Context *context, const char *path, const GPtrArray *results,
                           json_t *notes)
{
    const double pull = 0.02, widest = 4;
    double cc = pull, cm = -pull, mm = pull, c1 = 0, m1 = 0;
    FOR_EACH (Result, result, results) {
        if (result->timing.fault || result->timing.best <= 0)
            continue;
        double c = result->compute / result->timing.best,
               m = result->communication / result->timing.best;
        cc += c * c;
        cm += c * m;
        mm += m * m;
        c1 += c;
        m1 += m;
    }
    YlMachine machine = machine_read(context, path);
    if (c1 + m1 <= 0 || json_unpack(notes, "{s[FF]}", "scales", &machine.compute_scale,
                                    &machine.communication_scale) != 0)
        refuse(context, NOWHERE, NULL, "nothing was measured, so %s stays as it is", path);
    double common = (c1 + m1) / (cc + 2 * cm + mm), determinant = cc * mm - cm * cm;
    double a = (c1 * mm - m1 * cm) / determinant, b = (m1 * cc - c1 * cm) / determinant;
    a = CLAMP(a, common / widest, common * widest);
    b = CLAMP(b, common / widest, common * widest);
    double refit =
        (a * c1 + b * m1) / (a * a * (cc - pull) + 2 * a * b * (cm + pull) + b * b * (mm - pull));
    machine.compute_scale *= a * refit;
    machine.communication_scale *= b * refit;
    write_file(context, path, machine_text(context, machine), -1, 0666);
    fprintf(stderr, "Updated %s: compute_scale %.3g, communication_scale %.3g.\n", path,
            machine.compute_scale, machine.communication_scale);
}

int command_compare(Context *context, const Options *options)
{
    if (options->update_machine && !options->machine)
        refuse(context, NOWHERE, "`yaolayout calibrate -o FILE` writes one",
               "--update-machine needs --machine FILE");
    bool is_kept = options->dry_run || options->collect || g_str_equal(options->on, "slurm");
    Batch *batch = batch_new(context, options,
                             options->output ? options->output
                             : is_kept       ? DEFAULT_DIRECTORY
                                             : NULL);
    if (!options->collect && !run_schemes(batch))
        return EXIT_DONE;
    json_t *notes = batch_notes(batch);
    const char *on = json_string_value(json_object_get(notes, "on"));
    const GPtrArray *results = collect(batch, notes);
    if (options->json)
        print_json(results, on);
    else
        print_table(context, results, on);
    if (!options->json && g_strcmp0(on, "simgrid") == 0)
        puts(json_is_true(json_object_get(notes, "metered"))
                 ? "The simulation took the time of computation from the machine's rates, so it "
                   "checks the\nestimator's counts, messages and waits, and not those rates."
                 : "The simulation timed computation on this host, where all the ranks share one "
                   "core's caches.");
    fflush(stdout);
    int status = EXIT_DONE;
    FOR_EACH (Result, result, results)
        if (result->timing.fault) {
            fprintf(stderr, "yaolayout: error: layout %d (%s): %s\n", result->place, result->id,
                    result->timing.fault);
            status = EXIT_REFUSED;
        }
    if (options->update_machine)
        update_machine(context, options->machine, results, notes);
    return status;
}
