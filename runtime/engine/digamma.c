#include "yaolayout/kernel.h"

#include <math.h>

/* The derivative of lgamma: reflect, recur up to 15, then sum the asymptotic series. */
double yl_digamma(double x)
{
    const double pi = 3.14159265358979323846;
    if (x <= 0)
        return yl_digamma(1 - x) - pi / tan(pi * x);
    double below = 0;
    while (x < 15) {
        below += 1 / x;
        x += 1;
    }
    double r = 1 / (x * x);
    double series = r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r / 132))));
    return log(x) - 0.5 / x - series - below;
}
