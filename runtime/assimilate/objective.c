#include "assimilate/objective.h"

#include <float.h>
#include <math.h>

/* A vector of the controls' adjoints, which are taken so that it can be changed in place. */
static YlValue *take_gradients(const YlBackground *background, YlValue *adjoints)
{
    YlValue *gradient = yl_zeroed(background->count, sizeof *gradient);
    for (int c = 0; c < background->count; c++) {
        int p = background->controls[c].parameter;
        gradient[c] = yl_widen(background->problem, p, adjoints[p]);
        yl_replace(background->problem, &adjoints[p], (YlValue){0});
    }
    return gradient;
}

/* A fixed cell gives zero, even where the model has NaN. */
static void scale_and_add(const YlSpan *span, const double *share)
{
    const double *errors = span->in[0], *v = span->in[1], factor = *share;
    double *out = span->out;
#pragma omp simd
    for (long i = 0; i < span->size; i++)
        out[i] = (errors[i] > 0 ? out[i] * errors[i] : 0) + factor * v[i];
}

/* Turns a gradient by x into one by v, and adds those of the background term and the penalties;
 * without `strain`, their Hessian times `v`. Frees it and returns NULL if it is not finite. */
static YlValue *pull_back(const YlBackground *background, YlValue *gradient, YlValue *v,
                          YlStrain *strain, double *norm)
{
    const YlProblem *problem = background->problem;
    for (int c = 0; c < background->count; c++) {
        YlControl *control = &background->controls[c];
        YlValue *g = &gradient[c];
        double share = control->has_error && !control->correlation;
        yl_map(problem, control->parameter, scale_and_add, &share, g,
               YL_OPERANDS(&control->error, &v[c]));
        if (control->penalty && strain)
            yl_add_penalty(problem, control, g, strain);
        else if (control->penalty)
            yl_add_penalty_curvature(problem, control, g);
        if (control->correlation) {
            yl_correlate(control->correlation, g, true);
            yl_add_scaled(problem, control->parameter, g, 1, g, 1, &v[c]);
        }
    }
    *norm = sqrt(yl_vector_dot(background, gradient, gradient));
    if (isfinite(*norm))
        return gradient;
    yl_vector_free(background, gradient);
    return NULL;
}

YlPoint yl_evaluate(YlObjective *objective, YlValue *at)
{
    const YlBackground *background = &objective->background;
    const YlProblem *problem = background->problem;
    const YlObservations *observations = objective->observations;
    YlPoint point = {.at = at};
    YlValue *values = yl_inputs_at(background, at), *adjoints = yl_values_new(problem);
    adjoints[problem->cost].real = 1;
    point.failure = yl_try_sweep(problem, YL_ADJOINT, values, adjoints);
    objective->evaluations++;
    if (!point.failure) {
        point.background = yl_background_term(background, at);
        point.observed = observations ? observations->observed_term : 0;
        point.model = observations ? observations->model_term : values[problem->cost].real;
        point.cost = point.plain_cost = values[problem->cost].real + point.background;
    }
    yl_values_free(problem, values);
    if (!point.failure && isfinite(point.cost)) {
        YlValue *gradient = take_gradients(background, adjoints);
        point.gradient = pull_back(background, gradient, at, &point.strain, &point.norm);
        point.cost += point.strain.cost;
    }
    yl_values_free(problem, adjoints);
    return point;
}

void yl_point_free(const YlObjective *objective, YlPoint *point)
{
    yl_vector_free(&objective->background, point->at);
    yl_vector_free(&objective->background, point->gradient);
    *point = (YlPoint){0};
}

/* Takes over `values`. Observations force with `weight` times their tangents. NULL on failure. */
static YlValue *linearised_gradient(const YlObjective *objective, YlValue *values, double weight)
{
    const YlProblem *problem = objective->background.problem;
    YlWatch *watch = objective->observations ? &objective->observations->watch : &(YlWatch){0};
    YlValue *adjoints = yl_values_new(problem);
    adjoints[problem->cost].real = 1;
    watch->is_linearised = true;
    watch->linear_weight = weight;
    const char *failure = yl_try_sweep(problem, YL_ADJOINT, values, adjoints);
    watch->is_linearised = false;
    YlValue *gradient = failure ? NULL : take_gradients(&objective->background, adjoints);
    yl_values_free(problem, values);
    yl_values_free(problem, adjoints);
    return gradient;
}

YlHessian yl_hessian_new(YlObjective *objective, YlValue *at)
{
    YlHessian hessian = {objective, .inputs = yl_inputs_at(&objective->background, at)};
    if (!objective->observations || objective->observations->inputs->options->model_cost != 0)
        hessian.own_gradient = linearised_gradient(
            objective, yl_values_share(objective->background.problem, hessian.inputs), 0);
    return hessian;
}

void yl_hessian_end(YlHessian *hessian)
{
    yl_values_free(hessian->objective->background.problem, hessian->inputs);
    yl_vector_free(&hessian->objective->background, hessian->own_gradient);
}

/* Moves `values` along `tangents`, by as little as rounding allows, and returns how far. */
static double nudge(const YlBackground *background, YlValue *values, const YlValue *tangents)
{
    const YlProblem *problem = background->problem;
    double step = INFINITY;
    for (int pass = 0; pass < 2; pass++)
        for (int c = 0; c < background->count; c++) {
            const YlControl *control = &background->controls[c];
            int p = control->parameter;
            YlValue x = yl_widen(problem, p, values[p]), dx = yl_widen(problem, p, tangents[p]);
            if (pass == 0) {
                double size = yl_largest(problem, p, x);
                if (control->has_error || size == 0)
                    size += yl_largest(problem, p, control->error);
                step = fmin(step, sqrt(yl_uses_float(problem->model) ? FLT_EPSILON : DBL_EPSILON) *
                                      size / yl_largest(problem, p, dx));
            } else if (isfinite(step)) {
                yl_add_scaled(problem, p, &x, 1, &x, step, &dx);
                yl_replace(problem, &values[p], yl_narrow(problem, p, x));
            }
            yl_field_release(problem->engine, x.field);
            yl_field_release(problem->engine, dx.field);
        }
    return isfinite(step) ? step : 1;
}

YlValue *yl_hessian_times(YlHessian *hessian, YlValue *direction)
{
    YlObjective *objective = hessian->objective;
    const YlBackground *background = &objective->background;
    const YlProblem *problem = background->problem;
    YlValue *tangents = yl_tangents_along(background, direction);
    YlValue *values = yl_values_share(problem, hessian->inputs);
    double step = hessian->own_gradient ? nudge(background, values, tangents) : 1;
    if (objective->observations) {
        YlValue *again = yl_values_share(problem, hessian->inputs);
        yl_sweep(problem, YL_TANGENT, again, tangents);
        yl_values_free(problem, again);
    }
    yl_values_free(problem, tangents);
    YlValue *product = linearised_gradient(objective, values, step);
    objective->products++;
    if (product && hessian->own_gradient)
        yl_vector_add(background, product, 1 / step, product, -1 / step, hessian->own_gradient);
    return product ? pull_back(background, product, direction, NULL, &(double){0}) : NULL;
}
