#pragma once

namespace physics {
struct Limits {
    double low, high;
};
const Limits limits = {-0.9, 0.9};
const double weights[] = {0.3, 0.2, -0.25, 0.15};
}

inline double blend(double a, double b)
{
    return 0.6 * a + 0.4 * b;
}

inline double blend(double a, double b, double c)
{
    return blend(a, b) * cos(c);
}

void limit(double &value, const double &margin)
{
    value = std::min(std::max(value, physics::limits.low + margin), physics::limits.high);
}
