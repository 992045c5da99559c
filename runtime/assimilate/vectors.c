#include "assimilate/background.h"

#include <math.h>
#include <stdlib.h>

YlValue *yl_vector_zero(const YlBackground *background)
{
    YlValue *vector = yl_zeroed(background->count, sizeof *vector);
    for (int c = 0; c < background->count; c++)
        if (background->controls[c].first.field)
            vector[c].field =
                yl_new_field(background->problem, background->controls[c].parameter, YL_DOUBLE);
    return vector;
}

YlValue *yl_vector_share(const YlBackground *background, const YlValue *vector)
{
    YlValue *shared = yl_zeroed(background->count, sizeof *shared);
    for (int c = 0; c < background->count; c++)
        shared[c] = yl_share(vector[c]);
    return shared;
}

void yl_vector_free(const YlBackground *background, YlValue *vector)
{
    for (int c = 0; vector && c < background->count; c++)
        yl_field_release(background->problem->engine, vector[c].field);
    free(vector);
}

double yl_vector_dot(const YlBackground *background, const YlValue *x, const YlValue *y)
{
    double sum = 0;
    for (int c = 0; c < background->count; c++)
        sum += yl_dot(background->problem, x[c], y[c]);
    return sum;
}

YlValue *yl_vector_add(const YlBackground *background, YlValue *out, double a, YlValue *x, double b,
                       YlValue *y)
{
    out = out ? out : yl_zeroed(background->count, sizeof *out);
    for (int c = 0; c < background->count; c++)
        yl_add_scaled(background->problem, background->controls[c].parameter, &out[c], a, &x[c], b,
                      &y[c]);
    return out;
}

/* A fixed cell gives zero, even where the model has NaN. */
static void times_error(const YlSpan *span, const double *constants)
{
    (void)constants;
    for (long i = 0; i < span->size; i++)
        span->out[i] = span->in[1][i] > 0 ? span->in[0][i] * span->in[1][i] : 0;
}

/* Rounding must not carry a value past its bound. */
static void add_within(const YlSpan *span, const double *bounds)
{
    for (long i = 0; i < span->size; i++) {
        double x = span->in[0][i] + span->in[1][i];
        x = x < bounds[0] ? bounds[0] : x > bounds[1] ? bounds[1] : x;
        span->out[i] = span->in[1][i] == 0 ? span->in[0][i] : x;
    }
}

static YlValue *push_forward(const YlBackground *background, YlValue *v, bool is_state)
{
    const YlProblem *problem = background->problem;
    YlValue *values = is_state ? yl_values_share(problem, problem->inputs) : yl_values_new(problem);
    for (int c = 0; c < background->count; c++) {
        YlControl *control = &background->controls[c];
        int p = control->parameter;
        YlValue x = yl_share(v[c]);
        if (control->correlation)
            yl_correlate(control->correlation, &x, false);
        yl_map(problem, p, times_error, NULL, &x, YL_OPERANDS(&x, &control->error));
        if (is_state)
            yl_map(problem, p, add_within, control->bounds, &x, YL_OPERANDS(&control->first, &x));
        yl_replace(problem, &values[p], yl_narrow(problem, p, x));
        yl_field_release(problem->engine, x.field);
    }
    return values;
}

YlValue *yl_inputs_at(const YlBackground *background, YlValue *v)
{
    return push_forward(background, v, true);
}

YlValue *yl_tangents_along(const YlBackground *background, YlValue *direction)
{
    return push_forward(background, direction, false);
}

YlValue *yl_pull_back(const YlBackground *background, const YlValue *adjoints, YlValue *v)
{
    const YlProblem *problem = background->problem;
    YlValue *gradient = yl_zeroed(background->count, sizeof *gradient);
    for (int c = 0; c < background->count; c++) {
        YlControl *control = &background->controls[c];
        int p = control->parameter;
        YlValue *g = &gradient[c];
        *g = yl_widen(problem, p, adjoints[p]);
        yl_map(problem, p, times_error, NULL, g, YL_OPERANDS(g, &control->error));
        if (!isfinite(yl_dot(problem, *g, *g))) {
            yl_vector_free(background, gradient);
            return NULL;
        }
        if (control->correlation)
            yl_correlate(control->correlation, g, true);
        if (control->has_error)
            yl_add_scaled(problem, p, g, 1, g, 1, &v[c]);
    }
    return gradient;
}

double yl_background_term(const YlBackground *background, const YlValue *v)
{
    double sum = 0;
    for (int c = 0; c < background->count; c++)
        if (background->controls[c].has_error)
            sum += yl_dot(background->problem, v[c], v[c]);
    return sum / 2;
}
