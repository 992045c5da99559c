/* Upwind advection and diffusion, with a reaction that makes it nonlinear. Both outputs are made
 * after the time loop. */
#include <math.h>

double heat(int nt, int ny, int nx, double kappa, double wind, double react, double temp[ny][nx],
            double rate[ny][nx], const double target[ny][nx])
{
    double first[ny][nx], second[ny][nx];
    double(*now)[nx] = first, (*next)[nx] = second;
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            now[j][i] = next[j][i] = temp[j][i];

    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                double here = now[j][i];
                double around = now[j][i - 1] + now[j][i + 1] + now[j - 1][i] + now[j + 1][i];
                next[j][i] = here + kappa * (around - 4 * here) + react * sin(here) +
                             fmax(wind, 0) * (now[j][i - 1] - here) +
                             fmin(wind, 0) * (here - now[j][i + 1]);
            }
        double(*old)[nx] = now;
        now = next;
        next = old;
    }

    double cost = 0;
    for (int j = 1; j < ny - 1; j++)
        for (int i = 1; i < nx - 1; i++)
            rate[j][i] = (now[j][i] - temp[j][i]) / (nt + 1);
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            temp[j][i] = now[j][i];
            cost += 0.5 * (now[j][i] - target[j][i]) * (now[j][i] - target[j][i]);
        }
    return cost;
}
