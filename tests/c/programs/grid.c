#include "grid.h"

#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
#endif

double **grid_new(int ny, int nx)
{
    double **rows = malloc(ny * sizeof *rows);
    for (int j = 0; j < ny; j++)
        rows[j] = calloc(nx, sizeof **rows);
    return rows;
}

void grid_step(double **u, double **v, int ny, int nx, double rate)
{
#pragma omp parallel for collapse(2)
    for (int j = 1; j < ny - 1; j++)
        for (int i = 1; i < nx - 1; i++)
            v[j][i] = u[j][i] + rate * (u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1] - 4 * u[j][i]);
}

double grid_peak(double **u, int ny, int nx)
{
    double peak = 0;
#pragma omp parallel for reduction(max : peak)
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            if (u[j][i] > peak)
                peak = u[j][i];
    return peak;
}
