/* Conjugate gradients with Jacobi's preconditioner, on a matrix in compressed sparse rows.
 * Rows that are `fixed` are those of the identity. Returns the weighted size of the solution. */
#include <stdlib.h>

static void multiply(int n, const int *start, const int *column, const double *value,
                     const int *fixed, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        if (fixed[i]) {
            y[i] = x[i];
            continue;
        }
        const int end = start[i + 1];
        double sum = 0;
        for (int k = start[i]; k < end; k++)
            if (!fixed[column[k]])
                sum += value[k] * x[column[k]];
        y[i] = sum;
    }
}

static double dot(int n, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

double csr_cg(int iterations, int n, int nnz, const int start[n + 1], const int column[nnz],
              const int fixed[n], const double value[nnz], const double b[n], double x[n])
{
    double *r = malloc(n * sizeof *r), *z = malloc(n * sizeof *z), *p = malloc(n * sizeof *p);
    double *q = malloc(n * sizeof *q), *diagonal = malloc(n * sizeof *diagonal);

    multiply(n, start, column, value, fixed, x, q);
    for (int i = 0; i < n; i++) {
        diagonal[i] = 1;
        for (int k = start[i]; k < start[i + 1]; k++)
            if (column[k] == i)
                diagonal[i] = value[k];
        r[i] = b[i] - q[i];
        p[i] = z[i] = r[i] / diagonal[i];
    }
    double rz = dot(n, r, z);
    for (int it = 0; it < iterations; it++) {
        multiply(n, start, column, value, fixed, p, q);
        const double alpha = rz / dot(n, p, q), before = rz;
        for (int i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            z[i] = r[i] / diagonal[i];
        }
        rz = dot(n, r, z);
        for (int i = 0; i < n; i++)
            p[i] = z[i] + rz / before * p[i];
    }

    double cost = 0;
    for (int i = 0; i < n; i++)
        cost += x[i] * x[i] / (start[i + 1] - start[i]);
    free(r);
    free(z);
    free(p);
    free(q);
    free(diagonal);
    return cost;
}
