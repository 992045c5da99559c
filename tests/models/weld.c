/* A torch runs along a steel plate. Enthalpy method with a mushy zone, a double-ellipsoid source,
   and radiation and convection from the top (k = 0). The other faces are insulated.
   The cost is the misfit to the frames of a thermal camera. SI units. */
#include <math.h>

static const double ambient = 300, capacity = 4.7e6, fusion = 2e9, onset = 6.7e9;

static double melted(double enthalpy)
{
    return 0.5 + 0.5 * tanh(2 * (enthalpy - onset) / fusion - 1);
}

static double torch(double x, double y, double z, double radius)
{
    double length = x > 0 ? radius : 2 * radius;
    double r2 = x * x / (length * length) + (y * y + z * z) / (radius * radius);
    return 1.244 / (radius * radius * radius) * exp(-3 * r2);
}

double weld(int nt, int nz, int ny, int nx, double dt, double h, double speed, double radius,
            double emissivity, const double power[nt], double enthalpy[nz][ny][nx],
            const double camera[nt][ny][nx])
{
    double temp[nz][ny][nx], cond[nz][ny][nx], misfit = 0;
    for (int t = 0; t < nt; t++) {
        for (int k = 0; k < nz; k++)
            for (int j = 0; j < ny; j++)
                for (int i = 0; i < nx; i++) {
                    double liquid = melted(enthalpy[k][j][i]);
                    temp[k][j][i] = ambient + (enthalpy[k][j][i] - fusion * liquid) / capacity;
                    /* Stirring in the pool is stood in for by a higher conductivity. */
                    cond[k][j][i] = 12 + 0.012 * temp[k][j][i] + 50 * liquid;
                }

        double tip = 0.3 * nx * h + speed * dt * t;
        for (int k = 0; k < nz; k++)
            for (int j = 0; j < ny; j++)
                for (int i = 0; i < nx; i++) {
                    double here = temp[k][j][i], c = cond[k][j][i], flow = 0;
                    if (i > 0)
                        flow += (c + cond[k][j][i - 1]) * (temp[k][j][i - 1] - here);
                    if (i < nx - 1)
                        flow += (c + cond[k][j][i + 1]) * (temp[k][j][i + 1] - here);
                    if (j > 0)
                        flow += (c + cond[k][j - 1][i]) * (temp[k][j - 1][i] - here);
                    if (j < ny - 1)
                        flow += (c + cond[k][j + 1][i]) * (temp[k][j + 1][i] - here);
                    if (k > 0)
                        flow += (c + cond[k - 1][j][i]) * (temp[k - 1][j][i] - here);
                    if (k < nz - 1)
                        flow += (c + cond[k + 1][j][i]) * (temp[k + 1][j][i] - here);
                    double source = torch(i * h - tip, (j - 0.5 * ny) * h, (k + 0.5) * h, radius);
                    enthalpy[k][j][i] += dt * (flow / (2 * h * h) + power[t] * source);
                }

        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++) {
                double skin = temp[0][j][i], error = (skin - camera[t][j][i]) / 100;
                double radiated = 5.67e-8 * emissivity * (pow(skin, 4) - pow(ambient, 4));
                enthalpy[0][j][i] -= dt / h * (radiated + 20 * (skin - ambient));
                misfit += error * error;
            }
    }
    return misfit / (nt * ny * nx);
}
