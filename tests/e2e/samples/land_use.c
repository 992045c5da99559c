/* Vegetation whose rates go by the class of the land, and totals for each class. */
double land_use(int nt, int ny, int nx, int nclass, int nsoil, const int class[ny][nx],
                const int soil[ny][nx], const double growth[nclass],
                const double harvest[nclass][nsoil], const double season[nt][nclass],
                double leaves[ny][nx], double yield[nt][nclass], float litter[nclass],
                int lush[nclass])
{
    double rate[nclass], next[ny][nx], cost = 0;
    for (int k = 0; k < nclass; k++)
        rate[k] = growth[k] / (1 + growth[k]);
    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                int k = class[j][i];
                next[j][i] = 0.2 * (leaves[j][i] + leaves[j - 1][i] + leaves[j + 1][i] +
                                    leaves[j][i - 1] + leaves[j][i + 1]);
                if (k >= 0)
                    next[j][i] += rate[k] * season[t][k] * leaves[j][i] * (1 - leaves[j][i]);
            }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                leaves[j][i] = next[j][i];
        for (int j = 0; j < ny; j += 2)
            for (int i = 1; i < nx; i += 2)
                if (class[j][i] >= 0)
                    leaves[j][i] *= 1 - harvest[class[j][i]][soil[j][i]];
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                if (class[j][i] >= 0)
                    yield[t][class[j][i]] += leaves[j][i] * leaves[j][i];
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            if (class[j][i] >= 0) {
                litter[class[j][i]] += 0.25f * (float)soil[j][i];
                lush[class[j][i]] += leaves[j][i] > 0.5;
            }
    for (int t = 0; t < nt; t++)
        for (int k = 0; k < nclass; k++)
            cost += (k + 1) * yield[t][k];
    return cost;
}
