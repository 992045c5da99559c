#include "assimilate/minimiser.h"

#include "assimilate/bounds.h"
#include "assimilate/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INNER_ITERATIONS = 100 };
static const double inner_reduction = 1e-3;

YlMinimiser yl_minimiser_new(YlObjective *objective, YlPoint first)
{
    YlMinimiser minimiser = {objective, first, .history = yl_zeroed(1, sizeof(double))};
    minimiser.history[0] = first.cost;
    return minimiser;
}

static void forget_oldest(YlMinimiser *minimiser)
{
    yl_vector_free(&minimiser->objective->background, minimiser->pairs[0].step);
    yl_vector_free(&minimiser->objective->background, minimiser->pairs[0].change);
    memmove(minimiser->pairs, minimiser->pairs + 1, --minimiser->pair_count * sizeof(YlPair));
}

void yl_minimiser_end(YlMinimiser *minimiser)
{
    while (minimiser->pair_count > 0)
        forget_oldest(minimiser);
    yl_point_free(minimiser->objective, &minimiser->best);
    free(minimiser->history);
}

/* A copy without the elements that the gradient holds against a bound. */
static YlValue *free_part(const YlMinimiser *minimiser, YlValue *vector)
{
    return yl_unless_blocked(&minimiser->objective->background, vector, minimiser->best.at, -1,
                             minimiser->best.gradient);
}

double yl_gradient_norm(const YlMinimiser *minimiser)
{
    const YlBackground *background = &minimiser->objective->background;
    YlValue *gradient = free_part(minimiser, minimiser->best.gradient);
    double norm = sqrt(yl_vector_dot(background, gradient, gradient));
    yl_vector_free(background, gradient);
    return norm;
}

static void advance(YlMinimiser *minimiser, YlPoint next)
{
    yl_point_free(minimiser->objective, &minimiser->best);
    minimiser->best = next;
    double *history = yl_zeroed(++minimiser->iterations + 1, sizeof(double));
    memcpy(history, minimiser->history, minimiser->iterations * sizeof(double));
    history[minimiser->iterations] = next.cost;
    free(minimiser->history);
    minimiser->history = history;
}

/* The two-loop recursion, among the free elements. A pair that shows no curvature there is left
 * out; with none left, the direction is downhill and of length 1. */
static YlValue *lbfgs_direction(const YlMinimiser *minimiser)
{
    const YlBackground *background = &minimiser->objective->background;
    YlValue *q = free_part(minimiser, minimiser->best.gradient);
    double curvatures[YL_MOST_PAIRS], shares[YL_MOST_PAIRS], scale = 0;
    for (int k = minimiser->pair_count - 1; k >= 0; k--) {
        YlValue *step = minimiser->pairs[k].step;
        YlValue *change = free_part(minimiser, minimiser->pairs[k].change);
        curvatures[k] = yl_vector_dot(background, step, change);
        if (curvatures[k] > 0) {
            if (scale == 0)
                scale = curvatures[k] / yl_vector_dot(background, change, change);
            shares[k] = yl_vector_dot(background, step, q) / curvatures[k];
            yl_vector_add(background, q, 1, q, -shares[k], change);
        }
        yl_vector_free(background, change);
    }
    yl_vector_add(background, q, scale > 0 ? -scale : -1 / yl_gradient_norm(minimiser), q, 0, q);
    for (int k = 0; k < minimiser->pair_count; k++) {
        if (!(curvatures[k] > 0))
            continue;
        YlValue *step = free_part(minimiser, minimiser->pairs[k].step);
        double share = yl_vector_dot(background, minimiser->pairs[k].change, q) / curvatures[k];
        yl_vector_add(background, q, 1, q, -shares[k] - share, step);
        yl_vector_free(background, step);
    }
    return q;
}

static YlPoint search_along(const YlMinimiser *minimiser, YlValue *direction)
{
    YlPoint next = yl_search(minimiser->objective, &minimiser->best, direction, 1);
    yl_vector_free(&minimiser->objective->background, direction);
    return next;
}

bool yl_lbfgs_iterate(YlMinimiser *minimiser)
{
    const YlBackground *background = &minimiser->objective->background;
    YlPoint next = search_along(minimiser, lbfgs_direction(minimiser));
    if (!next.gradient && minimiser->pair_count > 0) {
        while (minimiser->pair_count > 0)
            forget_oldest(minimiser);
        next = search_along(minimiser, lbfgs_direction(minimiser));
    }
    if (!next.gradient)
        return false;
    if (minimiser->pair_count == YL_MOST_PAIRS)
        forget_oldest(minimiser);
    minimiser->pairs[minimiser->pair_count++] = (YlPair){
        yl_vector_add(background, NULL, 1, next.at, -1, minimiser->best.at),
        yl_vector_add(background, NULL, 1, next.gradient, -1, minimiser->best.gradient),
    };
    advance(minimiser, next);
    return true;
}

/* Conjugate gradients on (Hessian) step = -gradient. */
static YlValue *gauss_newton_direction(const YlMinimiser *minimiser, double goal)
{
    const YlBackground *background = &minimiser->objective->background;
    YlValue *gradient = minimiser->best.gradient, *step = yl_vector_zero(background);
    YlValue *residual = yl_vector_add(background, NULL, -1, gradient, 0, gradient);
    YlValue *direction = yl_vector_share(background, residual);
    double square = yl_vector_dot(background, residual, residual);
    double enough = fmax(inner_reduction * sqrt(square), goal / 10);
    for (int k = 0; k < MOST_INNER_ITERATIONS && sqrt(square) > enough; k++) {
        YlValue *product = yl_hessian_times(minimiser->objective, minimiser->best.at, direction);
        double curvature = product ? yl_vector_dot(background, direction, product) : 0;
        if (curvature > 0) {
            yl_vector_add(background, step, 1, step, square / curvature, direction);
            yl_vector_add(background, residual, 1, residual, -square / curvature, product);
        }
        yl_vector_free(background, product);
        if (!(curvature > 0))
            break;
        double earlier = square;
        square = yl_vector_dot(background, residual, residual);
        yl_vector_add(background, direction, 1, residual, square / earlier, direction);
    }
    yl_vector_free(background, residual);
    yl_vector_free(background, direction);
    return step;
}

bool yl_gauss_newton_iterate(YlMinimiser *minimiser, double goal)
{
    YlPoint next = search_along(minimiser, gauss_newton_direction(minimiser, goal));
    if (next.gradient)
        advance(minimiser, next);
    return next.gradient != NULL;
}
