/* Layers of dye on cells with any number of neighbours, of which -1 is the coast. It has a step
 * that follows the data, mixing down each column, sunshine, a source, gauges, and a list of sponges
 * that names some cells twice. */
#include <math.h>

double polygons(int nt, int ncell, int most, int nz, int nsponge, int ngauge, int source,
                const int sides[ncell], const int neighbour[ncell][most], const int sponge[nsponge],
                const int gauge[ngauge], const double dz[nz], const double width[ncell][most],
                const double strength[nsponge], const double sun[nt][ncell], double dye[ncell][nz],
                double heat[nz][ncell], double record[nt][ngauge])
{
    double change[ncell][nz], gain[nz][ncell], cost = 0;

    for (int t = 0; t < nt; t++) {
        double peak = 0;
        for (int c = 0; c < ncell; c++)
            peak = fmax(peak, fabs(dye[c][0]));
        const double dt = 0.1 / (1 + peak);

        for (int c = 0; c < ncell; c++)
            for (int k = 0; k < nz; k++)
                change[c][k] = gain[k][c] = 0;
        for (int c = 0; c < ncell; c++)
            for (int j = 0; j < sides[c]; j++) {
                const int other = neighbour[c][j];
                if (other < 0)
                    continue;
                for (int k = 0; k < nz; k++) {
                    const double above = k > 0 ? dye[other][k - 1] : dye[other][k];
                    change[c][k] += width[c][j] * (0.5 * (dye[other][k] + above) - dye[c][k]);
                    gain[k][other] += width[c][j] * heat[k][c] * dye[c][k];
                }
            }
        for (int c = 0; c < ncell; c++) {
            for (int k = 0; k < nz; k++) {
                dye[c][k] += dt * change[c][k] / dz[k];
                heat[k][c] += 0.1 * dt * (gain[k][c] - heat[k][c]) + 1e-4 * (c % 3) * sun[t][c];
            }
            for (int k = 1; k < nz; k++)
                dye[c][k] += dt * (dye[c][k - 1] - dye[c][k]);
        }

        dye[source][0] += dt;
        for (int s = 0; s < nsponge; s++)
            for (int k = 0; k < nz; k++)
                if (dye[sponge[s]][k] > 0.5)
                    dye[sponge[s]][k] -= dt * strength[s] * dye[sponge[s]][k] * dye[sponge[s]][k];
        for (int g = 0; g < ngauge; g++)
            record[t][g] = dye[gauge[g]][nz - 1];
        cost += heat[0][source] * dye[0][1];
    }

    for (int t = 0; t < nt; t++)
        for (int g = 0; g < ngauge; g++)
            cost += record[t][g] * record[t][g];
    for (int c = ncell / 3; c < ncell; c++)
        cost += 0.01 * heat[nz - 1][c] * dye[c][1];
    return cost;
}
