#include "assimilate/bounds.h"

static void clamp(const YlSpan *span, const double *constants)
{
    (void)constants;
    const double *at = span->in[0], *lower = span->in[1], *upper = span->in[2];
    for (long i = 0; i < span->size; i++)
        span->out[i] = at[i] < lower[i] ? lower[i] : at[i] > upper[i] ? upper[i] : at[i];
}

void yl_clamp_to_bounds(const YlBackground *background, YlValue *at)
{
    for (int c = 0; c < background->count; c++) {
        YlControl *control = &background->controls[c];
        if (control->is_bounded)
            yl_map(background->problem, control->parameter, clamp, NULL, &at[c],
                   YL_OPERANDS(&at[c], &control->lower, &control->upper));
    }
}

static void zero_blocked(const YlSpan *span, const double *sign)
{
    const double *at = span->in[0], *lower = span->in[1], *upper = span->in[2];
    for (long i = 0; i < span->size; i++) {
        double push = *sign * span->in[3][i];
        if ((at[i] <= lower[i] && push < 0) || (at[i] >= upper[i] && push > 0))
            span->out[i] = 0;
    }
}

YlValue *yl_unless_blocked(const YlBackground *background, YlValue *vector, YlValue *at,
                           double sign, YlValue *push)
{
    YlValue *result = yl_vector_share(background, vector);
    for (int c = 0; c < background->count; c++) {
        YlControl *control = &background->controls[c];
        if (control->is_bounded)
            yl_map(background->problem, control->parameter, zero_blocked, &sign, &result[c],
                   YL_OPERANDS(&at[c], &control->lower, &control->upper, &push[c]));
    }
    return result;
}
