/* Blurs a picture and stretches it back to [0, 1]: minima, maxima and where they are. */
#include <float.h>
#include <math.h>

double contrast(int rounds, int ny, int nx, double p[ny][nx], double row_peak[ny])
{
    double q[ny][nx], score = 0;
    for (int round = 0; round < rounds; round++) {
        double lo = DBL_MAX, hi = -HUGE_VAL;
        int hi_j = 0, hi_i = 0;
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++) {
                int edge = j == 0 || i == 0 || j == ny - 1 || i == nx - 1;
                q[j][i] = edge ? p[j][i]
                               : (p[j - 1][i] + p[j + 1][i] + p[j][i - 1] + p[j][i + 1]) / 4;
                lo = fmin(lo, q[j][i]);
                if (q[j][i] > hi) {
                    hi = q[j][i];
                    hi_j = j;
                    hi_i = i;
                }
            }
        score += p[hi_j][hi_i];
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                p[j][i] = (q[j][i] - lo) / (hi - lo);
    }
    for (int j = 0; j < ny; j++) {
        row_peak[j] = p[j][0];
        for (int i = 1; i < nx; i++)
            row_peak[j] = p[j][i] > row_peak[j] ? p[j][i] : row_peak[j];
        score += row_peak[j];
    }
    return score;
}
