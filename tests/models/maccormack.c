/* A blast in an ideal gas: Euler's equations by MacCormack's scheme, with some artificial viscosity
   and open sides. A cell holds density, two momenta and energy. */
#define GAMMA 1.4

static double pressure(const double q[4])
{
    return (GAMMA - 1) * (q[3] - 0.5 * (q[1] * q[1] + q[2] * q[2]) / q[0]);
}

static void fluxes(int ny, int nx, double q[ny][nx][4], double f[ny][nx][4], double g[ny][nx][4])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            double u = q[j][i][1] / q[j][i][0], v = q[j][i][2] / q[j][i][0];
            double p = pressure(q[j][i]);
            f[j][i][0] = q[j][i][1];
            f[j][i][1] = q[j][i][1] * u + p;
            f[j][i][2] = q[j][i][2] * u;
            f[j][i][3] = (q[j][i][3] + p) * u;
            g[j][i][0] = q[j][i][2];
            g[j][i][1] = q[j][i][1] * v;
            g[j][i][2] = q[j][i][2] * v + p;
            g[j][i][3] = (q[j][i][3] + p) * v;
        }
}

static void open_sides(int ny, int nx, double q[ny][nx][4])
{
    for (int j = 1; j < ny - 1; j++)
        for (int m = 0; m < 4; m++) {
            q[j][0][m] = q[j][1][m];
            q[j][nx - 1][m] = q[j][nx - 2][m];
        }
    for (int i = 0; i < nx; i++)
        for (int m = 0; m < 4; m++) {
            q[0][i][m] = q[1][i][m];
            q[ny - 1][i][m] = q[ny - 2][i][m];
        }
}

double maccormack(int nt, int ny, int nx, double dt_dx, double viscosity, double q[ny][nx][4])
{
    double guess[ny][nx][4], f[ny][nx][4], g[ny][nx][4], overpressure = 0;
    for (int t = 0; t < nt; t++) {
        fluxes(ny, nx, q, f, g);
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                for (int m = 0; m < 4; m++)
                    guess[j][i][m] =
                        q[j][i][m] -
                        dt_dx * (f[j][i + 1][m] - f[j][i][m] + g[j + 1][i][m] - g[j][i][m]) +
                        viscosity * (q[j][i - 1][m] + q[j][i + 1][m] + q[j - 1][i][m] +
                                     q[j + 1][i][m] - 4 * q[j][i][m]);
        open_sides(ny, nx, guess);
        fluxes(ny, nx, guess, f, g);
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                for (int m = 0; m < 4; m++)
                    q[j][i][m] =
                        0.5 * (q[j][i][m] + guess[j][i][m] -
                               dt_dx * (f[j][i][m] - f[j][i - 1][m] + g[j][i][m] - g[j - 1][i][m]));
        open_sides(ny, nx, q);
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            double excess = pressure(q[j][i]) - 1;
            overpressure += excess * excess;
        }
    return overpressure;
}
