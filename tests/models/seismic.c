/* A seismic survey: shots and geophones at listed cells, some of them twice; three time levels. */
#include <string.h>

double seismic(int nt, int nz, int nx, int shots, int phones, const double speed2[nz][nx],
               const int shot_at[shots][2], const double wavelet[nt][shots],
               const int phone_z[phones], const int phone_x[phones], double traces[nt][phones])
{
    double p[3][nz][nx];
    memset(p, 0, sizeof p);
    double misfit = 0;

    for (int t = 0; t < nt; t++) {
        const int past = t % 3, now = (t + 1) % 3, next = (t + 2) % 3;
#pragma omp parallel for
        for (int z = 1; z < nz - 1; z++)
            for (int x = 1; x < nx - 1; x++)
                p[next][z][x] = 2 * p[now][z][x] - p[past][z][x] +
                                speed2[z][x] * (p[now][z - 1][x] + p[now][z + 1][x] +
                                                p[now][z][x - 1] + p[now][z][x + 1] -
                                                4 * p[now][z][x]);
        for (int s = 0; s < shots; s++)
            p[next][shot_at[s][0]][shot_at[s][1]] += wavelet[t][s];
        for (int g = 0; g < phones; g++) {
            traces[t][g] = p[next][phone_z[g]][phone_x[g]];
            misfit += 0.5 * traces[t][g] * traces[t][g];
        }
    }
    return misfit;
}
