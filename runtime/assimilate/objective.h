/* J, as a function of the vector v of background.h. Everything here is collective. */
#pragma once

#include "assimilate/background.h"
#include "assimilate/observations.h"

typedef struct {
    YlValue *at;
    YlValue *gradient; /* NULL where the model fails or J is not finite */
    double cost, background, model, observed;
    const char *failure; /* the message of the model's check that failed, or NULL */
} YlPoint;

typedef struct {
    YlBackground background;
    YlObservations *observations; /* or NULL */

    long evaluations, products; /* how many gradients, and Hessian products, so far */
} YlObjective;

/* Takes over `at`. */
YlPoint yl_evaluate(YlObjective *objective, YlValue *at);
void yl_point_free(const YlObjective *objective, YlPoint *point);

/* The Gauss-Newton Hessian at `at`, times `direction`; NULL if that is not finite. */
YlValue *yl_hessian_times(YlObjective *objective, YlValue *at, YlValue *direction);
