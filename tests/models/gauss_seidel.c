/* Symmetric Gauss-Seidel sweeps in place: a nine-point wavefront down, a five-point one back. */
double gauss_seidel(int sweeps, int m, int n, const double load[m][n], double w[m][n])
{
    int i, j;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (i = 1; i <= m - 2; ++i)
            for (j = 1; j <= n - 2; ++j)
                w[i][j] = (4 * (w[i-1][j] + w[i+1][j] + w[i][j-1] + w[i][j+1]) + w[i-1][j-1]
                           + w[i-1][j+1] + w[i+1][j-1] + w[i+1][j+1] + 6 * load[i][j]) / 20;
        for (i = m - 2; i >= 1; --i)
            for (j = n - 2; j >= 1; --j)
                w[i][j] = (w[i-1][j] + w[i+1][j] + w[i][j-1] + w[i][j+1] + load[i][j])
                          / (4 + 0.1 * w[i][j] * w[i][j]);
    }
    double work = 0;
    for (i = 0; i < m; ++i)
        for (j = 0; j < n; ++j)
            work += load[i][j] * w[i][j];
    return work;
}
