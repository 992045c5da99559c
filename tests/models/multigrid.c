/* V-cycles on three grids, all through the same routines. The sides are 4k + 1 cells. */
static void residual(int m, int n, double u[m][n], double f[m][n], double r[m][n])
{
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++)
            r[j][i] = f[j][i] - 4 * u[j][i] + u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1];
}

static void smooth(int m, int n, double u[m][n], double f[m][n])
{
    double r[m][n];
    residual(m, n, u, f, r);
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++)
            u[j][i] += 0.2 * r[j][i];
}

static void descend(int m, int n, double u[m][n], double f[m][n], int cm, int cn,
                    double cu[cm][cn], double cf[cm][cn])
{
    double r[m][n];
    smooth(m, n, u, f);
    residual(m, n, u, f, r);
    for (int j = 0; j < cm; j++)
        for (int i = 0; i < cn; i++)
            cu[j][i] = 0;
    for (int j = 1; j < cm - 1; j++)
        for (int i = 1; i < cn - 1; i++)
            cf[j][i] = 2 * r[2 * j][2 * i] + 0.5 * (r[2 * j - 1][2 * i] + r[2 * j + 1][2 * i] +
                                                    r[2 * j][2 * i - 1] + r[2 * j][2 * i + 1]);
}

static void ascend(int m, int n, double u[m][n], double f[m][n], int cm, int cn, double cu[cm][cn])
{
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++)
            u[j][i] += 0.25 * (cu[j / 2][i / 2] + cu[(j + 1) / 2][i / 2] + cu[j / 2][(i + 1) / 2] +
                               cu[(j + 1) / 2][(i + 1) / 2]);
    smooth(m, n, u, f);
}

double multigrid(int cycles, int m, int n, double f[m][n], double u[m][n])
{
    const int m2 = m / 2 + 1, n2 = n / 2 + 1, m4 = m2 / 2 + 1, n4 = n2 / 2 + 1;
    double u2[m2][n2], f2[m2][n2], u4[m4][n4], f4[m4][n4];
    for (int cycle = 0; cycle < cycles; cycle++) {
        descend(m, n, u, f, m2, n2, u2, f2);
        descend(m2, n2, u2, f2, m4, n4, u4, f4);
        for (int k = 0; k < 6; k++)
            smooth(m4, n4, u4, f4);
        ascend(m2, n2, u2, f2, m4, n4, u4);
        ascend(m, n, u, f, m2, n2, u2);
    }
    double norm = 0;
    for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
            norm += u[j][i] * u[j][i];
    return norm;
}
