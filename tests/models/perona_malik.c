/* Removes noise from a colour photograph by Perona and Malik's diffusion, which stops at edges.
   The channels share one conductance, so that their edges stay together. */
#include <math.h>

static int inside(int i, int n)
{
    return i < 0 ? 0 : i >= n ? n - 1 : i;
}

double perona_malik(int passes, int rows, int cols, double step, double edge, double fidelity,
                    const double noisy[3][rows][cols], const double clean[3][rows][cols])
{
    double image[3][rows][cols], next[rows][cols], g[rows][cols], error = 0;
    for (int c = 0; c < 3; c++)
        for (int y = 0; y < rows; y++)
            for (int x = 0; x < cols; x++)
                image[c][y][x] = noisy[c][y][x];

    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < rows; y++)
            for (int x = 0; x < cols; x++) {
                double steepness = 0;
                for (int c = 0; c < 3; c++) {
                    double dx = image[c][y][inside(x + 1, cols)] - image[c][y][inside(x - 1, cols)];
                    double dy = image[c][inside(y + 1, rows)][x] - image[c][inside(y - 1, rows)][x];
                    steepness += 0.25 * (dx * dx + dy * dy);
                }
                g[y][x] = exp(-steepness / (edge * edge));
            }
        for (int c = 0; c < 3; c++) {
            for (int y = 0; y < rows; y++)
                for (int x = 0; x < cols; x++) {
                    int up = inside(y - 1, rows), down = inside(y + 1, rows);
                    int left = inside(x - 1, cols), right = inside(x + 1, cols);
                    double here = image[c][y][x];
                    double inflow = (g[up][x] + g[y][x]) * (image[c][up][x] - here) +
                                    (g[down][x] + g[y][x]) * (image[c][down][x] - here) +
                                    (g[y][left] + g[y][x]) * (image[c][y][left] - here) +
                                    (g[y][right] + g[y][x]) * (image[c][y][right] - here);
                    next[y][x] = here + step * (0.5 * inflow + fidelity * (noisy[c][y][x] - here));
                }
            for (int y = 0; y < rows; y++)
                for (int x = 0; x < cols; x++)
                    image[c][y][x] = next[y][x];
        }
    }
    for (int c = 0; c < 3; c++)
        for (int y = 0; y < rows; y++)
            for (int x = 0; x < cols; x++)
                error += pow(image[c][y][x] - clean[c][y][x], 2);
    return error;
}
