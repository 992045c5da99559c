/* A hot plume in the mantle: Stokes flow whose viscosity falls with temperature, by damped
   pseudo-transient iterations on a staggered grid of unit cells. The walls are free-slip.
   The cost compares the stress under the lid with the observed dynamic topography. */
#include <math.h>

double mantle(int iterations, int nz, int nx, double activation, double buoyancy,
              const double temp[nz][nx], double vx[nz][nx + 1], double vz[nz + 1][nx],
              double p[nz][nx], const double topography[nx])
{
    const double inertia = 0.8, velocity_step = 0.1, pressure_step = 0.4;
    double eta[nz][nx], txx[nz][nx], tzz[nz][nx], txz[nz + 1][nx + 1];
    double ax[nz][nx + 1], az[nz + 1][nx];
    for (int k = 0; k < nz; k++)
        for (int i = 0; i < nx; i++) {
            eta[k][i] = exp(-activation * (temp[k][i] - 0.5));
            ax[k][i] = az[k][i] = 0;
        }
    for (int k = 0; k <= nz; k++)
        for (int i = 0; i <= nx; i++)
            txz[k][i] = 0;

    for (int it = 0; it < iterations; it++) {
        for (int k = 0; k < nz; k++)
            for (int i = 0; i < nx; i++) {
                double exx = vx[k][i + 1] - vx[k][i], ezz = vz[k + 1][i] - vz[k][i];
                double div = exx + ezz;
                p[k][i] -= pressure_step * eta[k][i] * div;
                txx[k][i] = 2 * eta[k][i] * (exx - div / 3);
                tzz[k][i] = 2 * eta[k][i] * (ezz - div / 3);
            }
        /* The harmonic mean lets a weak layer slip. */
        for (int k = 1; k < nz; k++)
            for (int i = 1; i < nx; i++) {
                double corner = 4 / (1 / eta[k][i] + 1 / eta[k][i - 1] + 1 / eta[k - 1][i] +
                                     1 / eta[k - 1][i - 1]);
                txz[k][i] = corner * (vx[k][i] - vx[k - 1][i] + vz[k][i] - vz[k][i - 1]);
            }
        for (int k = 0; k < nz; k++)
            for (int i = 1; i < nx; i++) {
                double force =
                    txx[k][i] - txx[k][i - 1] + txz[k + 1][i] - txz[k][i] - p[k][i] + p[k][i - 1];
                ax[k][i] = inertia * ax[k][i] + force;
                vx[k][i] += velocity_step * ax[k][i] / (0.5 * (eta[k][i] + eta[k][i - 1]));
            }
        for (int k = 1; k < nz; k++)
            for (int i = 0; i < nx; i++) {
                double force = tzz[k][i] - tzz[k - 1][i] + txz[k][i + 1] - txz[k][i] - p[k][i] +
                               p[k - 1][i] + buoyancy * (0.5 * (temp[k][i] + temp[k - 1][i]) - 0.5);
                az[k][i] = inertia * az[k][i] + force;
                vz[k][i] += velocity_step * az[k][i] / (0.5 * (eta[k][i] + eta[k - 1][i]));
            }
    }

    double misfit = 0;
    for (int i = 0; i < nx; i++) {
        double error = p[nz - 1][i] - tzz[nz - 1][i] - topography[i];
        misfit += error * error;
    }
    return misfit / nx;
}
