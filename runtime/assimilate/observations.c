#include "assimilate/observations.h"

#include "assimilate/background.h"
#include "engine/bins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EACH_WATCHER(watcher, observations)                                                        \
    for (YlWatcher **link = (observations)->watchers, *watcher;                                    \
         link < (observations)->watchers + (observations)->original->parameter_count; link++)      \
        if ((watcher = *link))

static YlStatus status_of(const YlWatcher *watcher, const YlObservation *observation)
{
    return observation->step > watcher->last_step ? YL_OUTSIDE_WINDOW : observation->status;
}

/* Half the sum of the squared misfits, or its tangent. */
static double sum_misfits(const YlObservations *observations, bool is_tangent)
{
    enum { BATCH = 1024 };
    Bins bins = {0}, carried = {0};
    double terms[BATCH];
    long count = 0;
    EACH_WATCHER (watcher, observations)
        for (const YlObservation *o = watcher->items; o < watcher->items + watcher->count; o++) {
            if (!o->is_counted_here || status_of(watcher, o) != YL_USED)
                continue;
            double misfit = (o->model - o->value) / o->error;
            terms[count++] = misfit * (is_tangent ? o->tangent / o->error : misfit / 2);
            if (count == BATCH) {
                yl_bins_add(&bins, terms, count);
                count = 0;
            }
        }
    yl_bins_add(&bins, terms, count);
    yl_bins_merge(&carried, &bins);
    yl_require_mpi(MPI_Allreduce(MPI_IN_PLACE, &carried, BINS_INTEGERS, MPI_INT64_T, MPI_SUM,
                                 observations->inputs->problem->session->comm));
    return yl_bins_total(&carried);
}

static const char *observed_sweep(void *context, YlSweep sweep, YlValue *values,
                                  YlValue *derivatives)
{
    YlObservations *observations = context;
    const YlProblem *problem = observations->inputs->problem;
    double weight = observations->inputs->options->model_cost;
    int own = observations->own_cost;
    EACH_WATCHER (watcher, observations) {
        values[watcher->parameter].observer = &watcher->observer;
        watcher->last_step = -1;
        for (long i = 0; sweep == YL_TANGENT && i < watcher->count; i++)
            watcher->items[i].tangent = 0;
    }
    if (sweep == YL_ADJOINT) {
        observations->watch.weight = derivatives[problem->cost].real;
        if (weight != 0)
            derivatives[own].real = weight * observations->watch.weight;
    }
    const char *failure = yl_model_sweep(problem, sweep, values, derivatives);
    observations->watch.is_first = false;
    observations->observed_term = sum_misfits(observations, false);
    observations->model_term = weight != 0 ? weight * values[own].real : 0;
    values[problem->cost].real = observations->observed_term + observations->model_term;
    if (sweep == YL_TANGENT)
        derivatives[problem->cost].real =
            sum_misfits(observations, true) + (weight != 0 ? weight * derivatives[own].real : 0);
    return failure;
}

YlObservations *yl_observations_new(YlSession *session, const YlModel *model,
                                    const YlOptions *options, YlProblem *problem)
{
    if (options->obs.count == 0) {
        *problem = yl_problem_new(session, model);
        return NULL;
    }
    int count = model->parameter_count;
    YlObservations *observations = yl_keep(session, 1, sizeof *observations);
    *observations = (YlObservations){.original = model,
                                     .own_cost = -1,
                                     .watch = {.is_first = true, .reject = options->reject},
                                     .watchers = yl_keep(session, count, sizeof(YlWatcher *))};
    YlParameter *parameters = yl_keep(session, count + 1, sizeof *parameters);
    for (int p = 0; p < count; p++) {
        parameters[p] = model->parameters[p];
        parameters[p].is_optional |= parameters[p].feeds_only_cost && options->model_cost == 0;
        if (parameters[p].is_cost) {
            observations->own_cost = p;
            parameters[p].is_cost = parameters[p].is_output = false;
        }
    }
    if (options->model_cost != 0 && observations->own_cost < 0)
        yl_refuse(session, "--model-cost: the model has no cost of its own");
    parameters[count] = (YlParameter){"cost", YL_DOUBLE, .is_cost = true};
    YlModel *extended = yl_keep(session, 1, sizeof *extended);
    *extended = *model;
    extended->parameters = parameters;
    extended->parameter_count++;
    *problem = yl_problem_new(session, extended);
    problem->wrapper = observed_sweep;
    problem->context = observations;
    return observations;
}

static void set_to_one(const YlSpan *span, const double *constants)
{
    (void)constants;
    for (long i = 0; i < span->size; i++)
        span->out[i] = 1;
}

/* The model still computes its cost, whose adjoint is zero; but zero times a NaN would spread. */
static void stand_in_for_unused(YlInputs *inputs)
{
    const YlProblem *problem = inputs->problem;
    for (int p = 0; inputs->options->model_cost == 0 && p < problem->model->parameter_count; p++) {
        const YlParameter *parameter = &problem->model->parameters[p];
        if (!parameter->feeds_only_cost || !yl_is_real(parameter->type) || parameter->is_control ||
            (yl_is_given(&inputs->sources[p]) && !inputs->sources[p].unfilled))
            continue;
        YlValue one = {0};
        yl_map(problem, p, set_to_one, NULL, &one, (YlValue *const[]){NULL});
        yl_replace(problem, &problem->inputs[p], yl_narrow(problem, p, one));
        yl_field_release(problem->engine, one.field);
        inputs->sources[p].unfilled = 0;
    }
}

void yl_read_observations(YlObservations *observations, YlInputs *inputs)
{
    if (!observations)
        return;
    const YlProblem *problem = inputs->problem;
    observations->inputs = inputs;
    observations->hash = yl_mix(yl_mix(0, inputs->options->reject), inputs->options->model_cost);
    stand_in_for_unused(inputs);
    for (int p = 0; p < observations->original->parameter_count; p++)
        if (problem->model->parameters[p].is_observable)
            observations->watchers[p] = yl_watcher_new(problem, &observations->watch, p);
    for (int i = 0; i < inputs->options->obs.count; i++)
        yl_read_observation_file(observations, inputs->options->obs.items[i].value);
    yl_agree(problem->session);
    EACH_WATCHER (watcher, observations) {
        if (watcher->step_count == 0) {
            yl_watcher_free(watcher);
            *link = NULL;
            continue;
        }
        YlValue valid = yl_valid_cells(inputs, watcher->parameter);
        yl_watcher_seal(watcher, valid.field);
        observations->hash =
            yl_mix_value(problem, observations->hash, watcher->parameter, YL_DOUBLE, valid);
        yl_field_release(problem->engine, valid.field);
    }
}

void yl_observations_end(YlObservations *observations)
{
    if (!observations)
        return;
    EACH_WATCHER (watcher, observations)
        yl_watcher_free(watcher);
    free(observations->statuses);
}

enum { STATUS, BACKGROUND, ANALYSIS, MINUS_BACKGROUND, MINUS_ANALYSIS, COLUMN_COUNT };

/* Every observation is counted on one rank at most, and the others add zero. */
static double *gather_column(const YlObservations *observations, int column)
{
    YlSession *session = observations->inputs->problem->session;
    long count = observations->count;
    double *own = yl_zeroed(count, sizeof(double));
    double *all = yl_keep(session, session->rank == 0 ? count : 0, sizeof(double));
    EACH_WATCHER (watcher, observations)
        for (const YlObservation *o = watcher->items; o < watcher->items + watcher->count; o++) {
            const double values[] = {status_of(watcher, o), o->background, o->model,
                                     o->value - o->background, o->value - o->model};
            if (o->is_counted_here)
                own[o->number] = values[column];
        }
    for (long first = 0; first < count; first += YL_SLAB)
        yl_require_mpi(MPI_Reduce(own + first, session->rank == 0 ? all + first : NULL,
                                  (int)(count - first < YL_SLAB ? count - first : YL_SLAB),
                                  MPI_DOUBLE, MPI_SUM, 0, session->comm));
    free(own);
    for (long i = 0; session->rank == 0 && i < count; i++)
        if (observations->statuses[i] != YL_USED)
            all[i] = column == STATUS ? (double)observations->statuses[i] : NAN;
    return all;
}

static void print_counts(YlSession *session, const double *statuses, long count)
{
    static const char *const words[YL_STATUS_COUNT] = {
        "used", "off the grid", "on land", "outside the window", "missing", "rejected", "flagged"};
    long counts[YL_STATUS_COUNT] = {0};
    for (long i = 0; i < count; i++)
        counts[(int)statuses[i]]++;
    const char *text = "";
    for (int s = 0; s < YL_STATUS_COUNT; s++)
        if (counts[s] > 0 || s == YL_USED)
            text = yl_text(session, "%s, %ld %s", text, counts[s], words[s]);
    yl_say(session, "observations: %ld read%s", count, text);
}

static void print_statistics(const YlSession *session, const char *name, const double *statuses,
                             const double *misfits, long count)
{
    double used = 0, sum = 0, squares = 0;
    for (long i = 0; i < count; i++)
        if (statuses[i] == YL_USED) {
            used++;
            sum += misfits[i];
            squares += misfits[i] * misfits[i];
        }
    if (used > 0)
        yl_say(session, "%s: mean %.4g, root mean square %.4g", name, sum / used,
               sqrt(squares / used));
}

void yl_add_observations(const YlObservations *observations, YlResults *results, bool has_analysis)
{
    static const char *const names[COLUMN_COUNT] = {"obs_status", "obs_background", "obs_analysis",
                                                    "obs_minus_background", "obs_minus_analysis"};
    if (!observations)
        return;
    YlSession *session = observations->inputs->problem->session;
    const double *statuses = NULL;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (!has_analysis && (column == ANALYSIS || column == MINUS_ANALYSIS))
            continue;
        const double *values = gather_column(observations, column);
        YlResult *result =
            yl_add_series(results, names[column], "obs", values, observations->count);
        result->is_integer = column == STATUS;
        result->has_missing = column != STATUS;
        statuses = column == STATUS ? values : statuses;
        if (session->rank == 0 && column == STATUS)
            print_counts(session, statuses, observations->count);
        if (session->rank == 0 && column >= MINUS_BACKGROUND)
            print_statistics(session, names[column], statuses, values, observations->count);
    }
}
