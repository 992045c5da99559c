/* Models that do little but read and write, for scripts/bench_long_runs.py. */
void doubles(int ny, int nx, double a[ny][nx])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            a[j][i] += 1;
}

void floats(int ny, int nx, float a[ny][nx])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            a[j][i] += 1;
}

/* Each record of the forcing lasts `lasts` steps. */
double driven(int nt, int lasts, int records, int ny, int nx, double u[ny][nx],
              const double forcing[records][ny][nx])
{
    double next[ny][nx], cost = 0;
    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                next[j][i] = 0.19 * (u[j][i] + u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i]) +
                             forcing[t / lasts][j][i];
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                u[j][i] = next[j][i];
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            cost += u[j][i] * u[j][i];
    return cost;
}
