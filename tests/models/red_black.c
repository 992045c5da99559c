/* Over-relaxation in two colours, on flat arrays. */
static void relax(int colour, int ny, int nx, double omega, const double *f, double *u)
{
    for (int j = 1; j < ny - 1; j++) {
        double *row = u + j * nx;
        for (int i = 1 + (j + colour) % 2; i < nx - 1; i += 2)
            row[i] += omega * (0.25 * (row[i - 1] + row[i + 1] + row[i - nx] + row[i + nx] -
                                       f[j * nx + i]) - row[i]);
    }
}

double red_black(int sweeps, int ny, int nx, double omega, const double f[ny * nx],
                 double u[ny * nx])
{
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int colour = 0; colour < 2; colour++)
            relax(colour, ny, nx, omega, f, u);
    double norm = 0;
    for (int k = 0; k < ny * nx; k++)
        norm += u[k] * u[k];
    return norm;
}
