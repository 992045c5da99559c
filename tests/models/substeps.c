/* Rain falls through columns that each take as many sub-steps as they need, and then overturn
 * until they are stable. A search down each column finds the base of its mixed layer. */
#include <math.h>

static void fall(int nz, double column[nz])
{
    double fastest = 0;
    for (int k = 0; k < nz; k++)
        fastest = fmax(fastest, 2 * column[k]);
    int count = (int)ceil(fastest);
    for (int s = 0; s < count; s++) {
        double flux[nz + 1];
        flux[0] = 0.3 / count;
        for (int k = 0; k < nz; k++)
            flux[k + 1] = 0.4 * column[k] * column[k] / count;
        for (int k = 0; k < nz; k++)
            column[k] += flux[k] - flux[k + 1];
    }
}

static void overturn(int nz, double column[nz])
{
    int has_mixed;
    do {
        has_mixed = 0;
        for (int k = 0; k < nz - 1; k++)
            if (column[k] > column[k + 1] + 0.1) {
                column[k] = column[k + 1] = 0.5 * (column[k] + column[k + 1]);
                has_mixed = 1;
            }
    } while (has_mixed);
}

double substeps(int nt, int ny, int nx, int nz, const int levels[ny][nx], double water[ny][nx][nz])
{
    double cost = 0;
    for (int t = 0; t < nt; t++)
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                if (levels[j][i]) {
                    fall(nz, water[j][i]);
                    overturn(nz, water[j][i]);
                }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            int k = 0;
            while (k < levels[j][i] - 1 && water[j][i][k] < 1)
                k++;
            cost += water[j][i][k] * water[j][i][k];
        }
    return cost;
}
