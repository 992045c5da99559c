/* Oil drifts with a current and spreads. The cost is the exposure of a shore, over time. */
double spill(int nt, int ny, int nx, double dt, double dx, double mixing, double east, double north,
             const double shore[ny][nx], double oil[ny][nx])
{
    double change[ny][nx], exposure = 0;

    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                change[j][i] = mixing * (oil[j][i - 1] + oil[j][i + 1] + oil[j - 1][i]
                                         + oil[j + 1][i] - 4 * oil[j][i]) / (dx * dx)
                               - east * (oil[j][i + 1] - oil[j][i - 1]) / (2 * dx)
                               - north * (oil[j + 1][i] - oil[j - 1][i]) / (2 * dx);
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                oil[j][i] += dt * change[j][i];
                exposure += dt * shore[j][i] * oil[j][i];
            }
    }
    return exposure;
}
