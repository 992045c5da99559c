/* A tracer on a ring, forced in each way that a model knows the time: by a record a step, by
 * records that each last some steps and repeat, by its index, and by a clock of its own. */
#include <math.h>

void seasons(int nt, int months, int days, int ny, int nx, double dt, double decay,
             const double wind[nt + 1], const double rain[months][ny][nx], double dye[ny][nx])
{
    double next[ny][nx], time = 0;
    for (int t = 0; t < nt; t++) {
        int month = t / days % months;
        double speed = 0.5 * (wind[t] + wind[t + 1]), tide = sin((t + 1) * dt) + cos(time);
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                next[j][i] = dye[j][i] + speed * (dye[j][(i + nx - 1) % nx] - dye[j][i]);
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                dye[j][i] = (1 - decay) * next[j][i] + rain[month][j][i] + 0.1 * tide;
        time += dt;
    }
}
