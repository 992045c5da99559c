#include "assimilate/assimilate.h"

#include "assimilate/restart.h"
#include "jobs/output.h"

#include <math.h>
#include <signal.h>

/* A signal handler can reach nothing else. */
static volatile sig_atomic_t is_asked_to_stop;

static void ask_to_stop(int signal_number)
{
    (void)signal_number;
    is_asked_to_stop = 1;
}

typedef struct {
    YlInputs *inputs;
    YlObjective objective;
    YlMinimiser minimiser;
    double first_norm, norm; /* of the gradient */
    uint64_t fingerprint;
} Run;

/* The background check allows for the error of an observed control's first guess. */
static void share_errors(const YlObjective *objective)
{
    for (int c = 0; c < objective->background.count; c++) {
        const YlControl *control = &objective->background.controls[c];
        YlWatcher *watcher = objective->observations->watchers[control->parameter];
        if (watcher && control->has_error)
            yl_watcher_set_spread(watcher, control->error.field);
    }
}

static void refuse_first_guess(const YlInputs *inputs, const YlPoint *first)
{
    YlSession *session = inputs->problem->session;
    if (first->failure)
        yl_refuse(session, "%s", first->failure);
    bool has_cost = isfinite(first->cost);
    yl_refuse(session, "the %s at the first guess is not finite; likely cause: %s",
              has_cost ? "gradient" : "cost",
              yl_likely_cause(inputs, has_cost ? YL_GRADIENT_VALUE : YL_VALUE));
}

static void show_progress(const Run *run)
{
    const YlProblem *problem = run->inputs->problem;
    const YlPoint *best = &run->minimiser.best;
    long iteration = run->minimiser.iterations;
    yl_say(problem->session,
           "iteration %3ld: J %.10e = observations %.4e + model %.4e + "
           "background %.4e; gradient %.3e; %ld evaluations, %.2f s",
           iteration, best->cost, best->observed, best->model, best->background, run->norm,
           run->objective.evaluations, MPI_Wtime() - problem->started);
}

static const char *reason_to_stop(const Run *run)
{
    YlSession *session = run->inputs->problem->session;
    const YlOptions *options = run->inputs->options;
    if (run->norm == 0)
        return "the gradient is zero";
    if (run->norm <= options->tolerance * run->first_norm)
        return yl_text(session, "converged: the gradient's norm has fallen by the factor %g",
                       options->tolerance);
    if (run->minimiser.iterations >= options->iterations)
        return "the limit of iterations is reached";
    double asked[] = {is_asked_to_stop, MPI_Wtime() - session->started >= options->max_seconds};
    yl_combine(session, MPI_MAX, asked, 2);
    return asked[0] > 0 ? "SIGUSR1 asked for it" : asked[1] > 0 ? "--max-seconds has passed" : NULL;
}

static const char *minimise(Run *run)
{
    const YlOptions *options = run->inputs->options;
    for (;;) {
        run->norm = yl_gradient_norm(&run->minimiser);
        if (options->restart)
            yl_save_restart(run->inputs, &run->minimiser, run->fingerprint);
        show_progress(run);
        const char *reason = reason_to_stop(run);
        if (reason)
            return reason;
        if (!(options->is_incremental
                  ? yl_gauss_newton_iterate(&run->minimiser, options->tolerance * run->first_norm)
                  : yl_lbfgs_iterate(&run->minimiser)))
            return "no step lowers the cost: rounding, or a kink in the model, allows no more "
                   "progress";
    }
}

static void deliver(Run *run)
{
    YlProblem *problem = run->inputs->problem;
    const YlMinimiser *minimiser = &run->minimiser;
    YlObservations *observations = run->objective.observations;
    YlValue *best = yl_inputs_at(&run->objective.background, minimiser->best.at);
    YlValue *final = yl_values_share(problem, best);

    yl_sweep(problem, YL_FORWARD, final, NULL);
    yl_stop_clock(problem);
    YlResults results = yl_results_new(problem);
    yl_add_number(&results, "cost", minimiser->best.cost);
    yl_add_series(&results, "cost_history", "iteration", minimiser->history,
                  minimiser->iterations + 1);
    yl_add_controls(problem, &results, "", YL_VALUE, best);
    yl_add_outputs(problem, &results, "final_", YL_VALUE, final);
    yl_add_observations(observations, &results, true);
    yl_deliver(run->inputs, &results);
    yl_values_free(problem, best);
    yl_values_free(problem, final);
}

void yl_assimilate(YlInputs *inputs, YlObservations *observations)
{
    YlSession *session = inputs->problem->session;
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    if (sigaction(SIGUSR1, &action, NULL) != 0)
        yl_refuse(session, "cannot catch SIGUSR1");
    Run run = {inputs, .objective = {yl_background_new(inputs), .observations = observations}};
    if (observations)
        share_errors(&run.objective);
    yl_start_clock(inputs->problem);
    YlPoint first = yl_evaluate(&run.objective, yl_vector_zero(&run.objective.background));
    if (!first.gradient)
        refuse_first_guess(inputs, &first);
    run.minimiser = yl_minimiser_new(&run.objective, first);
    run.first_norm = yl_gradient_norm(&run.minimiser);
    if (inputs->options->restart) {
        run.fingerprint = yl_fingerprint(&run.objective);
        yl_load_restart(inputs, &run.minimiser, run.fingerprint);
    }
    const char *reason = minimise(&run);
    yl_say(session, "stopped after %ld iterations and %ld evaluations%s: %s",
           run.minimiser.iterations, run.objective.evaluations,
           run.objective.products
               ? yl_text(session, ", with %ld inner iterations", run.objective.products)
               : "",
           reason);
    deliver(&run);
    yl_minimiser_end(&run.minimiser);
    yl_background_end(&run.objective.background);
}
