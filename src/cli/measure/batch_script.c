#include "cli/measure/batch_script.h"

#include "cli/files.h"
#include "cli/process.h"

#include <math.h>
#include <string.h>

bool batch_is_on(const Batch *batch, const char *place)
{
    return g_str_equal(batch->options->on, place);
}

const char *const *batch_make_variables(const Batch *batch)
{
    static const char *const timed[] = {"MPICC=smpicc -DSMPI_NO_OVERRIDE_MALLOC", "OPENMP=", NULL};
    static const char *const metered[] = {"MPICC=smpicc -DSMPI_NO_OVERRIDE_MALLOC -DYL_SIMULATED",
                                          "OPENMP=", NULL};
    return !batch_is_on(batch, "simgrid") ? NULL : batch->is_metered ? metered : timed;
}

/* The trial with the most ranks. */
static YlProblem widest_trial(const Batch *batch)
{
    YlProblem problem = {.machine = &batch->machine, .ranks = 0};
    FOR_EACH (Trial, trial, batch->trials)
        if (trial->ranks > problem.ranks) {
            problem.ranks = trial->ranks;
            problem.threads = trial->threads;
        }
    return problem;
}

const char *batch_platform(const Batch *batch)
{
    const YlMachine *machine = &batch->machine;
    YlProblem problem = widest_trial(batch);
    int sharing = yl_ranks_per_node(&problem);
    return context_printf(
        batch->context,
        "<?xml version='1.0'?>\n"
        "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
        "<platform version=\"4.1\">\n"
        "  <cluster id=\"cluster\" prefix=\"node\" suffix=\"\" radical=\"0-%d\" core=\"%d\"\n"
        "           speed=\"1Gf\" bw=\"%.0fBps\" lat=\"%.12fs\" sharing_policy=\"SPLITDUPLEX\"\n"
        "           loopback_bw=\"%.0fBps\" loopback_lat=\"%.12fs\"/>\n"
        "</platform>\n",
        (problem.ranks - 1) / sharing, sharing, machine->network_bandwidth,
        machine->network_latency_seconds / 2, machine->node_bandwidth,
        machine->node_latency_seconds);
}

const char *batch_hosts(const Batch *batch)
{
    YlProblem problem = widest_trial(batch);
    GString *hosts = context_string(batch->context);
    for (int rank = 0; rank < problem.ranks; rank++)
        g_string_append_printf(hosts, "node%d\n", rank / yl_ranks_per_node(&problem));
    return hosts->str;
}

/* Slurm reads M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. Anything else gives 0, for no limit. */
static double limit_seconds(const char *limit)
{
    if (!limit || !g_regex_match_simple("^(\\d+-)?\\d+(:\\d+){0,2}$", limit, 0, 0))
        return 0;
    const char *dash = strchr(limit, '-');
    g_auto(GStrv) parts = g_strsplit(dash ? dash + 1 : limit, ":", -1);
    double seconds = dash ? 86400 * g_ascii_strtod(limit, NULL) : 0;
    int unit = dash || g_strv_length(parts) == 3 ? 3600 : 60;
    for (char **part = parts; *part; part++, unit /= 60)
        seconds += unit * g_ascii_strtod(*part, NULL);
    return seconds;
}

static void put_slurm_header(GString *out, const Batch *batch)
{
    const Options *options = batch->options;
    YlProblem widest = widest_trial(batch);
    int cores = 0;
    FOR_EACH (Trial, trial, batch->trials)
        cores = MAX(cores, trial->ranks * trial->threads);
    g_string_append_printf(out,
                           "#SBATCH --job-name=yaolayout\n#SBATCH --output=slurm.log\n"
                           "#SBATCH --ntasks=%d\n#SBATCH --cpus-per-task=%d\n",
                           widest.ranks, (cores + widest.ranks - 1) / widest.ranks);
    if (options->ranks_per_node)
        g_string_append_printf(out, "#SBATCH --ntasks-per-node=%d\n",
                               MIN(options->ranks_per_node, widest.ranks));
    const char *passed[][2] = {{"account", options->account},
                               {"partition", options->partition},
                               {"time", options->time_limit}};
    for (size_t k = 0; k < G_N_ELEMENTS(passed); k++)
        if (passed[k][1])
            g_string_append_printf(out, "#SBATCH --%s=%s\n", passed[k][0], passed[k][1]);
}

static const char *launcher(const Batch *batch)
{
    if (batch_is_on(batch, "slurm"))
        return context_printf(batch->context,
                              "srun --mpi=\"${SLURM_MPI_TYPE:-pmix}\" --ntasks=\"$ranks\" "
                              "--cpus-per-task=\"$threads\"%s",
                              batch->options->ranks_per_node
                                  ? context_printf(batch->context,
                                                   " \\\n        --nodes=$(((ranks - 1) / %d + 1))",
                                                   batch->options->ranks_per_node)
                                  : "");
    /* Left alone, mpirun binds a rank and all its threads to one core. */
    if (batch_is_on(batch, "local"))
        return "mpirun --oversubscribe $([ \"$threads\" = 1 ] || echo --bind-to none) -n "
               "\"$ranks\"";
    const char *folder = batch->is_whole_program ? "\"$here\"/" : "";
    const char *computation =
        batch->is_metered
            ? "--cfg=smpi/simulate-computation:no --cfg=smpi/wtime:0 --cfg=smpi/privatization:no"
            : context_printf(batch->context, "--cfg=smpi/cpu-threshold:3e-6 --cfg=smpi/ois:0:%g:0",
                             batch->machine.message_seconds / 2);
    return context_printf(
        batch->context,
        "smpirun -np \"$ranks\" -platform %splatform.xml -hostfile %shosts.txt \\\n"
        "        %s \\\n"
        "        --cfg=smpi/host-speed:1Gf --cfg=smpi/async-small-thresh:%d \\\n"
        "        --cfg=smpi/bw-factor:0:1 --cfg=smpi/lat-factor:0:1 \\\n"
        "        --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:1e12 \\\n"
        "        --cfg=smpi/coll-selector:ompi --log=root.thres:warning",
        folder, folder, computation, YL_EAGER_BYTES);
}

/* A whole program runs where the user stood, since it may name files there. */
static const char *command(const Batch *batch, const char *launch)
{
    Context *context = batch->context;
    const char *input = batch->options->input;
    if (!batch->is_whole_program)
        return context_printf(
            context,
            "%s \\\n"
            "        \"./layout-$layout\" \"$@\" --out \"$trial.nc\" --report \"$run.json\" \\\n"
            "        </dev/null >\"$trial.log\" 2>&1",
            launch);
    return context_printf(
        context,
        "YAOLAYOUT_REPORT=$here/$run.json env -C %s %s \\\n"
        "        \"$here/layout-$layout\" \"$@\" <%s >\"$run.txt\" 2>\"$trial.log\"",
        shell_word(batch->context, absolute_path(context, ".")), launch,
        input ? shell_word(batch->context, absolute_path(context, input)) : "/dev/null");
}

static void put_functions(GString *out, const Batch *batch)
{
    Context *context = batch->context;
    double share = ceil(limit_seconds(batch->options->time_limit) / batch->trials->len);
    GString *variables = context_string(context);
    for (const char *const *word = batch_make_variables(batch); word && *word; word++)
        g_string_append_printf(variables, " %s", shell_word(batch->context, *word));
    g_string_append_printf(
        out,
        "\n# build LAYOUT\nbuild() {\n"
        "    [ -x \"layout-$1\" ] && return\n"
        "    [ -d yl-work ] || cp -R source yl-work\n"
        "    cp \"layout-$1.c\" yl-work/layout.c && make -s -C yl-work%s &&\n"
        "        cp %s \"layout-$1\"\n}\n",
        variables->str,
        shell_word(batch->context, path_in(context, "yl-work", batch->sources->name)));
    const char *limit = share > 0 ? context_printf(context, "timeout -k 10 %.0f ", share) : "";
    g_string_append_printf(
        out,
        "\n# run TRIAL RUN LAYOUT RANKS THREADS JOB...; none may take more than its share of a "
        "limit.\n"
        "run() {\n"
        "    here=$PWD trial=trial-$1 run=trial-$1-$2 layout=$3 ranks=$4 threads=$5\n"
        "    shift 5\n"
        "    [ -e \"$trial.failed\" ] && return\n"
        "    build \"$layout\" >\"$trial.log\" 2>&1 &&\n"
        "        OMP_NUM_THREADS=$threads %s || echo $? >\"$trial.failed\"\n}\n\n",
        command(batch, context_printf(context, "%s%s", limit, launcher(batch))));
}

static void put_run(GString *out, const Batch *batch, guint trial_number, guint run)
{
    const Trial *trial = batch->trials->pdata[trial_number];
    g_string_append_printf(out, "run %u %u %d %d %d", trial_number + 1, run + 1, trial->layout,
                           trial->ranks, trial->threads);
    FOR_EACH (char, word, trial->words)
        g_string_append_printf(out, " %s", shell_word(batch->context, word));
    g_string_append_c(out, '\n');
}

const char *batch_script(const Batch *batch)
{
    GString *out = g_string_assign(context_string(batch->context), "#!/bin/sh\n");
    bool is_slurm = batch_is_on(batch, "slurm");
    if (is_slurm)
        put_slurm_header(out, batch);
    g_string_append_printf(out,
                           "# Written by yaolayout, which reads the results with --collect.\n"
                           "cd %s || exit\nrm -rf trial-* finished yl-work\n",
                           shell_word(batch->context, batch->path));
    g_string_append_printf(
        out,
        "{\n    getconf -a\n    lscpu -B -C=LEVEL,ALL-SIZE | sed 's/^ */CACHES_/'\n"
        "    lscpu | grep Flags\n"
        "    echo \"CORES $(unset OMP_NUM_THREADS && nproc%s)\"\n} >node.txt\n",
        is_slurm ? " --all" : "");
    FOR_EACH (char, input, batch->inputs)
        g_string_append_printf(out, "ln -sf %s input-%u.nc\n", shell_word(batch->context, input),
                               input_at + 1);
    put_functions(out, batch);
    /* Taking turns evens out a busy machine's moods; a job that may be cut off finishes each. */
    guint trials = batch->trials->len, runs = batch->runs;
    for (guint k = 0; k < trials * runs; k++)
        put_run(out, batch, is_slurm ? k / runs : k % trials, is_slurm ? k % runs : k / trials);
    return g_string_append(out, ": >finished\n")->str;
}
