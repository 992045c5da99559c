/* FitzHugh-Nagumo excitation in a slab of heart muscle whose fibres run along x.
   The cost compares the signal at a distant electrode with a recorded one. */
#include <math.h>

static void insulate(int nz, int ny, int nx, double v[nz][ny][nx])
{
    for (int k = 1; k < nz - 1; k++) {
        for (int j = 1; j < ny - 1; j++) {
            v[k][j][0] = v[k][j][1];
            v[k][j][nx - 1] = v[k][j][nx - 2];
        }
        for (int i = 0; i < nx; i++) {
            v[k][0][i] = v[k][1][i];
            v[k][ny - 1][i] = v[k][ny - 2][i];
        }
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            v[0][j][i] = v[1][j][i];
            v[nz - 1][j][i] = v[nz - 2][j][i];
        }
}

double cardiac(int nt, int nz, int ny, int nx, double dt, double along, double across,
               const double threshold[nz][ny][nx], double v[nz][ny][nx], double w[nz][ny][nx],
               const double recorded[nt])
{
    const double recovery = 0.02, leak = 0.5;
    double current[nz][ny][nx], misfit = 0;
    for (int t = 0; t < nt; t++) {
        insulate(nz, ny, nx, v);
        for (int k = 1; k < nz - 1; k++)
            for (int j = 1; j < ny - 1; j++)
                for (int i = 1; i < nx - 1; i++)
                    current[k][j][i] = along * (v[k][j][i - 1] + v[k][j][i + 1] - 2 * v[k][j][i]) +
                                       across * (v[k][j - 1][i] + v[k][j + 1][i] + v[k - 1][j][i] +
                                                 v[k + 1][j][i] - 4 * v[k][j][i]);
        double signal = 0;
        for (int k = 1; k < nz - 1; k++)
            for (int j = 1; j < ny - 1; j++)
                for (int i = 1; i < nx - 1; i++) {
                    double old = v[k][j][i];
                    double ionic = old * (old - threshold[k][j][i]) * (1 - old) - w[k][j][i];
                    v[k][j][i] = old + dt * (current[k][j][i] + ionic);
                    w[k][j][i] += dt * recovery * (old - leak * w[k][j][i]);
                    double x = i - 0.5 * nx, y = j - 0.5 * ny, z = k + 0.5 * nz;
                    signal += current[k][j][i] / sqrt(x * x + y * y + z * z);
                }
        misfit += (signal - recorded[t]) * (signal - recorded[t]);
    }
    return misfit;
}
