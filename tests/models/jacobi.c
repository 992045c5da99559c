/* A screened Poisson equation, relaxed until the largest change is small. */
#include <math.h>
#include <stdlib.h>

static double **new_grid(size_t rows, size_t cols)
{
    double **grid = malloc(rows * sizeof *grid);
    for (size_t r = 0; r < rows; r++)
        grid[r] = calloc(cols, sizeof **grid);
    return grid;
}

static void free_grid(double **grid, size_t rows)
{
    for (size_t r = 0; r < rows; r++)
        free(grid[r]);
    free(grid);
}

double jacobi(int rows, int cols, double screening, double tolerance,
              const double charge[rows][cols], double potential[rows][cols])
{
    double **old = new_grid(rows, cols), **new = new_grid(rows, cols), change;
    unsigned sweeps = 0;
    do {
        change = 0;
        for (size_t r = 1; r + 1 < (size_t)rows; r++)
            for (size_t c = 1; c + 1 < (size_t)cols; c++) {
                new[r][c] = (charge[r][c] + old[r - 1][c] + old[r + 1][c] + old[r][c - 1] +
                             old[r][c + 1]) / (4 + screening);
                if (fabs(new[r][c] - old[r][c]) > change)
                    change = fabs(new[r][c] - old[r][c]);
            }
        double **spare = old;
        old = new;
        new = spare;
    } while (change > tolerance && ++sweeps < 500);

    double energy = 0;
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++) {
            potential[r][c] = old[r][c];
            energy += charge[r][c] * old[r][c];
        }
    free_grid(old, rows);
    free_grid(new, rows);
    return energy;
}
