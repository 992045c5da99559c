/* A signal that is fed by fields some way downstream, so that their owner runs the store.
 * Returns a weighted sum of its squares. */
double lagged(int nt, int n, int m, int lag, double a[n][m], double b[n][m], double c[n][m],
              const double d[n][m], const double e[n][m])
{
    double cost = 0;
    for (int t = 0; t < nt; t++) {
        for (int i = 0; i < n - 35; i++)
            for (int j = 0; j < m; j++)
                a[i][j] = b[i + 35][j] * c[i + 35][j] + d[i + 35][j];
        for (int i = lag; i < n; i += 2)
            for (int j = 1; j < m; j++)
                if (e[i - lag][j] > 0)
                    c[i][j] *= 0.3 * (a[i - lag][j] * b[i - lag][j - 1] - d[i - lag][j]);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++) {
                b[i][j] = 0.8 * b[i][j] + 0.1 * a[i][j];
                cost += (1 + 0.01 * i) * c[i][j] * c[i][j];
            }
    }
    return cost;
}
