/* Two streams that bounce off walls on a torus, and a potential relaxed in place round it. */
double torus(int nt, int ny, int nx, const int wall[ny][nx], double f[2][ny][nx], double p[ny][nx])
{
    double g[2][ny][nx], cost = 0;
    for (int t = 0; t < nt; t++) {
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++) {
                g[0][j][i] = f[0][j][i];
                g[1][j][i] = f[1][j][i];
            }
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                for (int q = 0; q < 2; q++) {
                    int to = (i + 1 - 2 * q + nx) % nx;
                    if (wall[j][to])
                        f[1 - q][j][i] = 0.9 * g[q][j][i];
                    else
                        f[q][j][to] = g[q][j][i] * p[j][i];
                }
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                p[j][i] = 0.2 * (p[j][(i + 1) % nx] + p[j][(i + nx - 1) % nx] + p[(j + 1) % ny][i] +
                                 p[j ? j - 1 : ny - 1][i] + f[0][j][i] * f[1][j][i]);
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            cost += p[j][i] * p[j][i];
    return cost;
}
