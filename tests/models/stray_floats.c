/* A model of doubles whose sponge and limiter were written in single precision. */
#include <math.h>

double stray_floats(int nt, int n, double u[n])
{
    double flux[n], cost = 0;
    for (int t = 0; t < nt; t++) {
        for (int i = 0; i < n; i++)
            flux[i] = u[i] * u[i] * (tanhf(0.037f * i) + expf(-0.011f * i) * atanf(0.3f * i));
        for (int i = 1; i < n; i++)
            u[i] -= 0.1 * (flux[i] - flux[i - 1]);
    }
    for (int i = 0; i < n; i++)
        cost += u[i] * u[i];
    return cost;
}
