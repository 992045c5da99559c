/* Fits a low-rank factor by gradient steps, then takes one power step: dense products. */
#include <math.h>

double dense(int steps, int m, int n, int k, double rate, const double A[m][n],
             const double H[k][n], double W[m][k], double v[n])
{
    double E[m][n], Av[m];
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++)
                E[i][j] = -A[i][j];
            for (int l = 0; l < k; l++)
                for (int j = 0; j < n; j++)
                    E[i][j] += W[i][l] * H[l][j];
        }
        for (int i = 0; i < m; i++)
            for (int l = 0; l < k; l++) {
                double dot = 0;
                for (int j = 0; j < n; j++)
                    dot += E[i][j] * H[l][j];
                W[i][l] -= rate * dot;
            }

        for (int i = 0; i < m; i++) {
            Av[i] = 0;
            for (int j = 0; j < n; j++)
                Av[i] += E[i][j] * v[j];
        }
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++)
                v[j] += rate / m * E[i][j] * Av[i];
    }
    double norm = 0;
    for (int j = 0; j < n; j++)
        norm += v[j] * v[j];
    return sqrt(norm);
}
