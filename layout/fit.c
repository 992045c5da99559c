/* Levenberg and Marquardt's method, on the logarithms of the constants and of the times. */
#include "layout/fit.h"

#include "layout/machine.h"

#include <math.h>

enum { MOST_KEYS = sizeof(YlMachine) / sizeof(double), MOST_ROUNDS = 20, MOST_RETRIES = 6 };
#define PULL 0.06 /* a constant that is e times off its start weighs as an error of 6% */
#define FIRM_PULL 0.2
#define USUAL_ERROR 0.15 /* greater ones count less: a busy machine spoils some times */
#define LONGEST_STEP 1.5
#define KEPT_PROMISE 0.25
#define LEAST_GAIN 0.003

typedef struct {
    YlMachine *machine;
    const GPtrArray *measurements;
    int count, rows; /* of constants; of residuals, which are the times' and then the constants' */
    const MachineKey *keys[MOST_KEYS];
    double start[MOST_KEYS];
} Fit;

double measurement_estimate(const Measurement *measurement)
{
    const Scheme *scheme = measurement->scheme;
    return yl_price(&scheme->problem, scheme->stages, scheme->stage_of_phase, scheme->costs)
        .seconds;
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

static void set_constants(const Fit *fit, const double *logs)
{
    for (int k = 0; k < fit->count; k++)
        *machine_value(fit->machine, fit->keys[k]) =
            CLAMP(exp(logs[k]), fit->keys[k]->least, fit->keys[k]->greatest);
}

/* Returns the sum of their squares. */
static double find_residuals(const Fit *fit, const double *logs, double *residuals)
{
    set_constants(fit, logs);
    FOR_EACH (Measurement, measurement, fit->measurements) {
        double error = log(measurement_estimate(measurement) / measurement->seconds) / USUAL_ERROR;
        residuals[measurement_at] = USUAL_ERROR * copysign(sqrt(2 * (hypot(1, error) - 1)), error);
    }
    for (int k = 0; k < fit->count; k++)
        residuals[fit->measurements->len + k] =
            (fit->keys[k]->source == ADJUSTED ? FIRM_PULL : PULL) * (logs[k] - fit->start[k]);
    return dot(residuals, residuals, fit->rows);
}

/* Solves the damped normal equations by Gauss and Seidel's sweeps. `slopes` has a row a constant.
 */
static void find_step(const Fit *fit, const double *slopes, const double *residuals, double damping,
                      double *step)
{
    enum { SWEEPS = 300 };
    g_autofree double *left = g_memdup2(residuals, sizeof(double) * fit->rows);
    for (int k = 0; k < fit->count; k++)
        step[k] = 0;
    for (int visit = 0; visit < SWEEPS * fit->count; visit++) {
        int k = visit % fit->count;
        const double *slope = slopes + (long)k * fit->rows;
        double change = -(dot(slope, left, fit->rows) + damping * step[k]) /
                        (dot(slope, slope, fit->rows) + damping);
        step[k] += change;
        for (int row = 0; row < fit->rows; row++)
            left[row] += change * slope[row];
    }
}

static void find_slopes(const Fit *fit, double *logs, const double *residuals, double *slopes)
{
    const double nudge = -0.05;
    for (int k = 0; k < fit->count; k++) {
        double *slope = slopes + (long)k * fit->rows;
        logs[k] += nudge;
        find_residuals(fit, logs, slope);
        logs[k] -= nudge;
        for (int row = 0; row < fit->rows; row++)
            slope[row] = (slope[row] - residuals[row]) / nudge;
    }
}

/* The misfit after the step, if the residuals followed their slopes. */
static double foreseen_misfit(const Fit *fit, const double *slopes, const double *residuals,
                              const double *from, const double *to)
{
    double sum = 0;
    for (int row = 0; row < fit->rows; row++) {
        double residual = residuals[row];
        for (int k = 0; k < fit->count; k++)
            residual += (to[k] - from[k]) * slopes[(long)k * fit->rows + row];
        sum += residual * residual;
    }
    return sum;
}

/* Returns whether more may be gained. A step that overshoots can gain little far from the best fit,
 * so it must keep a good part of what the slopes promised. */
static bool improve(const Fit *fit, double *logs, double *damping)
{
    g_autofree double *residuals = g_new0(double, fit->rows), *after = g_new0(double, fit->rows);
    g_autofree double *slopes = g_new0(double, (size_t)fit->rows * fit->count);
    double misfit = find_residuals(fit, logs, residuals), trial[MOST_KEYS];
    find_slopes(fit, logs, residuals, slopes);
    for (int retry = 0; retry < MOST_RETRIES; retry++) {
        find_step(fit, slopes, residuals, *damping, trial);
        for (int k = 0; k < fit->count; k++)
            trial[k] = CLAMP(logs[k] + CLAMP(trial[k], -LONGEST_STEP, LONGEST_STEP),
                             log(fit->keys[k]->least), log(fit->keys[k]->greatest));
        double promise = misfit - foreseen_misfit(fit, slopes, residuals, logs, trial);
        double gain = misfit - find_residuals(fit, trial, after);
        if (gain > KEPT_PROMISE * fabs(promise)) {
            memcpy(logs, trial, sizeof(double) * fit->count);
            *damping *= 0.3;
            return gain > LEAST_GAIN * misfit;
        }
        *damping *= 5;
    }
    return false;
}

void fit_machine(YlMachine *machine, const GPtrArray *measurements)
{
    Fit fit = {machine, measurements, .count = 0};
    double logs[MOST_KEYS], damping = 0.01;
    for (const MachineKey *key = machine_keys; key->name; key++)
        if ((key->source == FITTED || key->source == ADJUSTED) &&
            *machine_value(machine, key) > 0) {
            logs[fit.count] = fit.start[fit.count] = log(*machine_value(machine, key));
            fit.keys[fit.count++] = key;
        }
    fit.rows = (int)measurements->len + fit.count;
    int round = 0;
    while (round++ < MOST_ROUNDS && improve(&fit, logs, &damping))
        continue;
    set_constants(&fit, logs);
}
