/* Elastic waves in a block of rock: velocities and stresses on a staggered grid, with rigid walls.
   The cost is the shaking just under the top. */
#include <math.h>

double elastic(int nt, int nz, int ny, int nx, double dt, double h, const double rho[nz][ny][nx],
               const double lambda[nz][ny][nx], const double mu[nz][ny][nx], double vx[nz][ny][nx],
               double vy[nz][ny][nx], double vz[nz][ny][nx])
{
    double sxx[nz][ny][nx], syy[nz][ny][nx], szz[nz][ny][nx];
    double sxy[nz][ny][nx], sxz[nz][ny][nx], syz[nz][ny][nx];
    double r = dt / h, shaking = 0;

    for (int k = 0; k < nz; k++)
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++) {
                sxx[k][j][i] = syy[k][j][i] = szz[k][j][i] = 0;
                sxy[k][j][i] = sxz[k][j][i] = syz[k][j][i] = 0;
            }

    for (int t = 0; t < nt; t++) {
        for (int k = 1; k < nz - 1; k++)
            for (int j = 1; j < ny - 1; j++)
                for (int i = 1; i < nx - 1; i++) {
                    double exx = vx[k][j][i] - vx[k][j][i - 1];
                    double eyy = vy[k][j][i] - vy[k][j - 1][i];
                    double ezz = vz[k][j][i] - vz[k - 1][j][i];
                    double bulk = r * lambda[k][j][i] * (exx + eyy + ezz), g = r * mu[k][j][i];
                    sxx[k][j][i] += bulk + 2 * g * exx;
                    syy[k][j][i] += bulk + 2 * g * eyy;
                    szz[k][j][i] += bulk + 2 * g * ezz;
                    sxy[k][j][i] +=
                        g * (vx[k][j + 1][i] - vx[k][j][i] + vy[k][j][i + 1] - vy[k][j][i]);
                    sxz[k][j][i] +=
                        g * (vx[k + 1][j][i] - vx[k][j][i] + vz[k][j][i + 1] - vz[k][j][i]);
                    syz[k][j][i] +=
                        g * (vy[k + 1][j][i] - vy[k][j][i] + vz[k][j + 1][i] - vz[k][j][i]);
                }
        for (int k = 1; k < nz - 1; k++)
            for (int j = 1; j < ny - 1; j++)
                for (int i = 1; i < nx - 1; i++) {
                    double b = r / rho[k][j][i];
                    vx[k][j][i] += b * (sxx[k][j][i + 1] - sxx[k][j][i] + sxy[k][j][i] -
                                        sxy[k][j - 1][i] + sxz[k][j][i] - sxz[k - 1][j][i]);
                    vy[k][j][i] += b * (sxy[k][j][i] - sxy[k][j][i - 1] + syy[k][j + 1][i] -
                                        syy[k][j][i] + syz[k][j][i] - syz[k - 1][j][i]);
                    vz[k][j][i] += b * (sxz[k][j][i] - sxz[k][j][i - 1] + syz[k][j][i] -
                                        syz[k][j - 1][i] + szz[k + 1][j][i] - szz[k][j][i]);
                }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                shaking += dt * (pow(vx[1][j][i], 2) + pow(vy[1][j][i], 2) + pow(vz[1][j][i], 2));
    }
    return shaking;
}
