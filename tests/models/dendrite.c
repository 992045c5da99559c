/* A crystal grows into an undercooled melt: a phase field whose surface energy has `fold`-fold
   symmetry, coupled to the latent heat it gives off. The far field is held. */
#include <math.h>
#include <stdlib.h>

#define C(f, dj, di) f[(j + (dj)) * nx + i + (di)]
#define LAPLACIAN(f) (C(f, 0, 1) + C(f, 0, -1) + C(f, 1, 0) + C(f, -1, 0) - 4 * C(f, 0, 0))

double dendrite(int nt, int ny, int nx, int fold, double dt, double h, double anisotropy,
                double latent, double *phase, double *temp)
{
    const double tau = 3e-4, width = 0.01, pi = 3.141592653589793;
    double *qx = calloc(ny * nx, sizeof(double)), *qy = calloc(ny * nx, sizeof(double));
    double *eps2 = calloc(ny * nx, sizeof(double));
    double *growth = calloc(ny * nx, sizeof(double)), *heat = calloc(ny * nx, sizeof(double));

    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                double px = (C(phase, 0, 1) - C(phase, 0, -1)) / (2 * h);
                double py = (C(phase, 1, 0) - C(phase, -1, 0)) / (2 * h);
                /* Away from the front there is no normal, so the anisotropy fades out. */
                double slope2 = px * px + py * py, delta = anisotropy * slope2 / (slope2 + 1);
                double angle = slope2 > 1e-20 ? fold * atan2(py, px) : 0;
                double eps = width * (1 + delta * cos(angle));
                double turn = -width * delta * fold * sin(angle);
                C(eps2, 0, 0) = eps * eps;
                C(qx, 0, 0) = -eps * turn * py;
                C(qy, 0, 0) = eps * turn * px;
            }
        for (int j = 2; j < ny - 2; j++)
            for (int i = 2; i < nx - 2; i++) {
                double p = C(phase, 0, 0), drive = 0.9 / pi * atan(10 * (1 - C(temp, 0, 0)));
                double skew = (C(qx, 0, 1) - C(qx, 0, -1) + C(qy, 1, 0) - C(qy, -1, 0)) / (2 * h);
                double cross =
                    (C(eps2, 0, 1) - C(eps2, 0, -1)) * (C(phase, 0, 1) - C(phase, 0, -1)) +
                    (C(eps2, 1, 0) - C(eps2, -1, 0)) * (C(phase, 1, 0) - C(phase, -1, 0));
                double spread = (C(eps2, 0, 0) * LAPLACIAN(phase) + cross / 4) / (h * h);
                C(growth, 0, 0) = (skew + spread + p * (1 - p) * (p - 0.5 + drive)) / tau;
                C(heat, 0, 0) = LAPLACIAN(temp) / (h * h) + latent * C(growth, 0, 0);
            }
        for (int j = 2; j < ny - 2; j++)
            for (int i = 2; i < nx - 2; i++) {
                C(phase, 0, 0) += dt * C(growth, 0, 0);
                C(temp, 0, 0) += dt * C(heat, 0, 0);
            }
    }

    double solid = 0;
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            solid += h * h * C(phase, 0, 0);
    free(qx);
    free(qy);
    free(eps2);
    free(growth);
    free(heat);
    return solid;
}
