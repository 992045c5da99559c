#include "assimilate/restart.h"

#include "jobs/extents.h"
#include "jobs/load.h"
#include "jobs/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT, PRINT_HIGH, PRINT_LOW, PAIRS, STATE_LENGTH };
enum { THIS_FORMAT = 1 };

uint64_t yl_fingerprint(const YlObjective *objective)
{
    const YlBackground *background = &objective->background;
    const YlProblem *problem = background->problem;
    uint64_t hash = objective->observations ? objective->observations->hash : 0;
    for (int p = 0; p < problem->model->parameter_count; p++)
        hash =
            yl_mix_value(problem, hash, p, problem->model->parameters[p].type, problem->inputs[p]);
    for (int c = 0; c < background->count; c++) {
        const YlControl *control = &background->controls[c];
        hash = yl_mix(yl_mix(hash, control->parameter), control->has_error);
        hash = yl_mix(yl_mix(hash, control->bounds[0]), control->bounds[1]);
        hash = yl_mix_value(problem, hash, control->parameter, YL_DOUBLE, control->error);
        for (int d = 0; control->correlation && d < YL_MAX_RANK; d++)
            hash = yl_mix_value(problem, yl_mix(hash, control->lengths[d]), control->parameter,
                                YL_DOUBLE, control->correlation->passes[d].scale);
    }
    return hash;
}

static const char *vector_name(const YlBackground *background, const char *kind, int number, int c)
{
    const YlProblem *problem = background->problem;
    return yl_text(problem->session, "%s%d_%s", kind, number,
                   problem->model->parameters[background->controls[c].parameter].name);
}

static void add_vector(YlResults *results, const YlBackground *background, const char *kind,
                       int number, const YlValue *vector)
{
    for (int c = 0; c < background->count; c++)
        results->items[results->count++] =
            (YlResult){vector_name(background, kind, number, c), background->controls[c].parameter,
                       YL_WORK_VALUE, .value = vector[c]};
}

void yl_save_restart(YlInputs *inputs, const YlMinimiser *minimiser, uint64_t fingerprint)
{
    const YlBackground *background = &minimiser->objective->background;
    size_t most = (2 * YL_MOST_PAIRS + 1) * (size_t)background->count + 2;
    YlResults results = {.items = yl_zeroed(most, sizeof(YlResult))};
    double state[STATE_LENGTH] = {THIS_FORMAT, (double)(fingerprint >> 32),
                                  (double)(uint32_t)fingerprint, minimiser->pair_count};
    yl_add_series(&results, "restart_state", "state", state, STATE_LENGTH);
    yl_add_series(&results, "cost_history", "iteration", minimiser->history,
                  minimiser->iterations + 1);
    add_vector(&results, background, "point", 0, minimiser->best.at);
    for (int k = 0; k < minimiser->pair_count; k++) {
        add_vector(&results, background, "step", k, minimiser->pairs[k].step);
        add_vector(&results, background, "change", k, minimiser->pairs[k].change);
    }
    yl_write_results(inputs, &results, inputs->options->restart);
    free(results.items);
}

static _Noreturn void refuse_file(const YlInputs *file, const char *cause)
{
    yl_refuse(file->problem->session,
              "cannot go on from %s: %s; remove it or name another "
              "--restart file to start afresh",
              file->options->restart, cause);
}

static const YlVariable *find(YlInputs *file, const char *name)
{
    const YlVariable *variable = yl_find_variable(file, name);
    if (!variable)
        refuse_file(file, "it is not a restart file of assimilate");
    return variable;
}

static const double *read_series(YlInputs *file, const char *name, long *length)
{
    const YlVariable *variable = find(file, name);
    *length = yl_shape_size(&variable->shape);
    return yl_variable_read_all(variable);
}

static YlValue *read_vector(YlInputs *file, const YlBackground *background, const char *kind,
                            int number)
{
    YlValue *vector = yl_zeroed(background->count, sizeof *vector);
    for (int c = 0; c < background->count; c++) {
        const char *name = vector_name(background, kind, number, c);
        YlSource source = {name, background->controls[c].parameter, .variable = find(file, name),
                           .fill = NAN, .is_quiet = true};
        yl_check_shape(file, &source);
        vector[c] = yl_load(file, &source, YL_DOUBLE);
    }
    yl_agree(file->problem->session);
    return vector;
}

static int read_pair_count(YlInputs *file, uint64_t fingerprint)
{
    long length = 0;
    const double *state = read_series(file, "restart_state", &length);
    if (length != STATE_LENGTH || state[FORMAT] != THIS_FORMAT ||
        !(state[PAIRS] >= 0 && state[PAIRS] <= YL_MOST_PAIRS))
        refuse_file(file, "it is not a restart file of this version");
    if (state[PRINT_HIGH] != (double)(fingerprint >> 32) ||
        state[PRINT_LOW] != (double)(uint32_t)fingerprint)
        refuse_file(file, "it was made with other inputs, observations or error settings");
    return (int)state[PAIRS];
}

/* A model is known by what it computes: J must have the same bits at both ends of the history. */
static void read_state(YlInputs *file, YlMinimiser *minimiser, uint64_t fingerprint)
{
    const YlBackground *background = &minimiser->objective->background;
    int pair_count = read_pair_count(file, fingerprint);
    long length = 0;
    const double *history = read_series(file, "cost_history", &length);
    YlPoint point = yl_evaluate(minimiser->objective, read_vector(file, background, "point", 0));
    if (length == 0 || history[0] != minimiser->best.cost || !point.gradient ||
        history[length - 1] != point.cost)
        refuse_file(file, "it was made with another model");
    yl_point_free(minimiser->objective, &minimiser->best);
    free(minimiser->history);
    *minimiser = (YlMinimiser){minimiser->objective, point, pair_count, .iterations = length - 1,
                               .history = yl_zeroed(length, sizeof(double))};
    memcpy(minimiser->history, history, length * sizeof(double));
    for (int k = 0; k < pair_count; k++) {
        minimiser->pairs[k].step = read_vector(file, background, "step", k);
        minimiser->pairs[k].change = read_vector(file, background, "change", k);
    }
}

void yl_load_restart(const YlInputs *inputs, YlMinimiser *minimiser, uint64_t fingerprint)
{
    YlSession *session = inputs->problem->session;
    const char *path = inputs->options->restart;
    double exists = access(path, F_OK) == 0;
    yl_combine(session, MPI_MAX, &exists, 1);
    if (exists == 0)
        return;
    YlList paths = {1, &(YlItem){"", path}}, no_window = {0};
    YlInputs file = *inputs;
    file.archive = yl_archive_open(session, &paths, &no_window);
    read_state(&file, minimiser, fingerprint);
    yl_archive_close(&file.archive);
    yl_agree(session);
    yl_say(session, "going on from iteration %ld in %s", minimiser->iterations, path);
}
