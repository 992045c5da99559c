/* A flood routed down a river, with weirs at every third reach and a gauge at a given distance. */
#include <math.h>

double river(int hours, int reaches, double length, double gauge_km, double roughness,
             const double inflow[hours], const double slope[reaches], double depth[reaches])
{
    if (reaches < 3)
        return -1.0;

    double flow[reaches];
    const double km = gauge_km / length * (reaches - 1);
    const int below = (int)km;
    double peak_area = 0.0, work;
    int k, hour = 0;

    while (hour < hours) {
        k = 0;
        while (k < reaches) {
            work = depth[k] * cbrt(depth[k] * depth[k]);
            flow[k] = work * sqrt(slope[k]) / roughness;
            k++;
        }
        for (k = reaches - 2; k > 0; k -= 3)
            flow[k] *= depth[k] > 1.0 ? 0.9 : 0.8;

        depth[0] += 0.05 * (inflow[hour] - flow[0]);
        for (k = 1; k < reaches - 1; k++) {
            work = flow[k - 1] - flow[k];
            depth[k] += 0.05 * work;
        }
        depth[k] = depth[k - 1]; /* the mouth */

        work = depth[below] + (km - below) * (depth[below + 1] - depth[below]);
        if (work > 0.5)
            peak_area += work * work;
        else
            peak_area += 0.25;
        hour += 1;
    }
    return peak_area / hour + depth[reaches / 2];
}
