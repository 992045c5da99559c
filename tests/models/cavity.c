/* Flow in a cavity under a sliding lid, as vorticity and streamfunction, in units of the cell.
   Each step starts its Jacobi sweeps from the last streamfunction, so a few are enough. */
#include <stdlib.h>
#include <string.h>

#define AT(j, i) ((j) * nx + (i))

static void relax(int ny, int nx, const double *omega, const double *from, double *to)
{
    for (int j = 1; j < ny - 1; j++)
        for (int i = 1; i < nx - 1; i++)
            to[AT(j, i)] = 0.25 * (from[AT(j, i - 1)] + from[AT(j, i + 1)] + from[AT(j - 1, i)] +
                                   from[AT(j + 1, i)] + omega[AT(j, i)]);
}

double cavity(int nt, int sweeps, int ny, int nx, double dt, double nu, const double lid[nx],
              double omega[ny * nx], double psi[ny * nx])
{
    double *spare = malloc(ny * nx * sizeof(double)), *rate = malloc(ny * nx * sizeof(double));
    memcpy(spare, psi, ny * nx * sizeof(double));
    for (int t = 0; t < nt; t++) {
        for (int s = 0; s < sweeps; s += 2) {
            relax(ny, nx, omega, psi, spare);
            relax(ny, nx, omega, spare, psi);
        }
        /* Thom's condition: the vorticity that stops the flow from slipping. */
        for (int i = 1; i < nx - 1; i++) {
            omega[AT(0, i)] = -2 * psi[AT(1, i)];
            omega[AT(ny - 1, i)] = -2 * (psi[AT(ny - 2, i)] + lid[i]);
        }
        for (int j = 1; j < ny - 1; j++) {
            omega[AT(j, 0)] = -2 * psi[AT(j, 1)];
            omega[AT(j, nx - 1)] = -2 * psi[AT(j, nx - 2)];
        }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                double u = 0.5 * (psi[AT(j + 1, i)] - psi[AT(j - 1, i)]);
                double v = 0.5 * (psi[AT(j, i - 1)] - psi[AT(j, i + 1)]);
                double west = omega[AT(j, i - 1)], east = omega[AT(j, i + 1)];
                double south = omega[AT(j - 1, i)], north = omega[AT(j + 1, i)];
                rate[AT(j, i)] = nu * (west + east + south + north - 4 * omega[AT(j, i)]) -
                                 0.5 * (u * (east - west) + v * (north - south));
            }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                omega[AT(j, i)] += dt * rate[AT(j, i)];
    }
    double energy = 0;
    for (int j = 1; j < ny - 1; j++)
        for (int i = 1; i < nx - 1; i++)
            energy += 0.5 * psi[AT(j, i)] * omega[AT(j, i)];
    free(spare);
    free(rate);
    return energy;
}
