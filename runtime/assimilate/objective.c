#include "assimilate/objective.h"

#include <math.h>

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
        point.cost = values[problem->cost].real + point.background;
    }
    yl_values_free(problem, values);
    if (!point.failure && isfinite(point.cost))
        point.gradient = yl_pull_back(background, adjoints, at);
    yl_values_free(problem, adjoints);
    return point;
}

void yl_point_free(const YlObjective *objective, YlPoint *point)
{
    yl_vector_free(&objective->background, point->at);
    yl_vector_free(&objective->background, point->gradient);
    *point = (YlPoint){0};
}

YlValue *yl_hessian_times(YlObjective *objective, YlValue *at, YlValue *direction)
{
    const YlBackground *background = &objective->background;
    const YlProblem *problem = background->problem;
    YlValue *again = yl_inputs_at(background, at), *values = yl_values_share(problem, again);
    YlValue *tangents = yl_tangents_along(background, direction);

    yl_sweep(problem, YL_TANGENT, values, tangents);
    yl_values_free(problem, values);
    yl_values_free(problem, tangents);
    YlValue *adjoints = yl_values_new(problem);
    adjoints[problem->cost].real = 1;
    objective->observations->watch.is_linearised = true;
    yl_sweep(problem, YL_ADJOINT, again, adjoints);
    objective->observations->watch.is_linearised = false;
    yl_values_free(problem, again);
    YlValue *product = yl_pull_back(background, adjoints, direction);
    yl_values_free(problem, adjoints);
    objective->products++;
    return product;
}
