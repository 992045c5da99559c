/* Sharpens an image again and again with a separable filter of radius four; edges repeat. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { RADIUS = 4 };

static int clamp(int k, int n)
{
    if (k < 0)
        return 0;
    if (k >= n)
        return n - 1;
    return k;
}

double wide_filter(int passes, int m, int n, const double taps[RADIUS + 1], double image[m][n])
{
    double across[m][n], s, energy = 0.0;

    for (int pass = passes; pass > 0; pass--) {
        for (int p = 0; p < m; p++)
            for (int q = 0; q < n; q++) {
                s = taps[0] * image[p][q];
                for (int r = 1; r <= RADIUS; r++)
                    s += taps[r] * (image[p][MAX(q - r, 0)] + image[p][MIN(q + r, n - 1)]);
                across[p][q] = s;
            }
        for (int q = 0; q < n; q++)
            for (int p = 0; p < m; p++) {
                s = 0.0;
                for (int r = -RADIUS; r <= RADIUS; r++)
                    s += taps[r < 0 ? -r : r] * across[clamp(p + r, m)][q];
                image[p][q] += 0.1 * (image[p][q] - s) / (1.0 + s * s);
            }
    }
    for (int p = 0; p < m; p++)
        for (int q = 0; q < n; q++) {
            s = image[p][q] - 0.5;
            energy += s * s;
        }
    return energy;
}
