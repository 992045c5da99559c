/* Loops that count, and index variables. */
#include <stddef.h>

//! directions | for i = n - 1 .. 0 by -2 | for k = 1 .. n - 1 by 1 | no while
double directions(int n, double a[n])
{
    int i, k;
    for (i = n - 1; i >= 0; i -= 2)
        a[i] += 1;
    for (k = 1; k != n; k++)
        a[k] += a[k - 1];
    return i + 100 * k;
}

//! decrements | for n = | no while | no yl_max
void decrements(int n, double a[n], const double b[n])
{
    double *p = a;
    while (n--)
        *p++ += *b++;
}

//! unsigned_sizes | long n | for i = n - 1 .. 0 by -1 | a\[\(n \+ i - 1\) % n\] | no while | no \(unsigned
void unsigned_sizes(size_t n, double a[n], double b[n])
{
    for (size_t i = n; i-- > 1;)
        a[i] -= a[i - 1];
    for (size_t i = n - 1; i < n; i--)
        b[i] = a[(i + n - 1) % n];
    for (unsigned i = 0; i < n; i++)
        a[i] = i > 0 ? b[i - 1] * i : 0;
}

//! unsigned_wraps
double unsigned_wraps(int n, double a[n])
{
    unsigned seed = 12345;
    long state = 7;
    for (unsigned i = 0; i < (unsigned)n; i++) {
        seed += 2654435769u;
        state = (long)(int)state * 16807 % 2147483647;
        a[i] += (i - 1) % 7 + (i - 2 < 3u) + (i * 2654435761u >> 20) + seed / 3 + state;
        a[(i * 1103515245u + 12345) % n] += 1;
    }
    return seed;
}

//! do_loop | for i = 2 .. yl_max | no while
void do_loop(int n, double a[n])
{
    int i = 2;
    do
        a[i] *= 2;
    while (++i < n - 5);
}

//! running_index | a\[j\]\[i\] = b\[j \+ 1\]\[i \+ 1\] | no while
double running_index(int ny, int nx, double a[ny * nx], const double b[(ny + 2) * (nx + 2)])
{
    int k = 0;
    const double *p = b + nx + 3;
    for (int j = 0; j < ny; j++, p += 2)
        for (int i = 0; i < nx; i++)
            a[k++] = *p++;
    return k;
}

//! row_pointers | a\[\w+\]\[i\] | no while
void row_pointers(int ny, int nx, double a[ny * nx])
{
    for (double *row = a; row < a + ny * nx; row += nx)
        for (int i = 1; i < nx; i++)
            row[i] += row[i - 1];
}

//! variable_stride step=3 | no while
double variable_stride(int n, int step, double a[n])
{
    int i, count = 0;
    for (i = 1; i < n; i += step)
        a[i] = count++;
    return i;
}

//! neighbours | a\[i \+ 1 == n \? 0 : i \+ 1\] | no \bm\b
void neighbours(int n, const double a[n], double b[n])
{
    int m = n - 1;
    for (int i = 0; i <= m; i++) {
        int ip = i + 1;
        if (ip == n)
            ip = 0;
        b[i] = a[ip];
    }
}

//! index_tables | a\[\(i \+ 1\) % n\] | no east | no west
void index_tables(int n, const double a[n], double b[n])
{
    int east[n], west[n];
    for (int i = 0; i < n; i++) {
        east[i] = (i + 1) % n;
        west[i] = i - 1;
    }
    west[0] = n - 1;
    for (int i = 0; i < n; i++)
        b[i] = a[east[i]] - a[west[i]];
}

//! changing_table
void changing_table(int nt, int n, double a[n])
{
    int to[n];
    for (int i = 0; i < n; i++)
        to[i] = i ? to[i - 1] + 1 : 0;
    for (int t = 0; t < nt; t++) {
        for (int i = 0; i < n; i++)
            a[i] += a[to[i]];
        to[t % n] = 0;
    }
}

//! upwind | \? q\[i - 1\] : q\[i\] | \? q\[i - 1\] : q\[i \+ 1\] | no from | no side
void upwind(int n, const double u[n], const double q[n], double flux[n])
{
    for (int i = 1; i < n - 1; i++) {
        int from, side = u[i] > 1.1 ? -1 : 1;
        if (u[i] > 1)
            from = i - 1;
        else
            from = i;
        flux[i] = u[i] * q[from] + q[i + side];
    }
}

static void damp(int n, double a[n], double profile[n], double level)
{
    static int first = 1;
    if (first) {
        for (int i = 0; i < n; i++)
            profile[i] = level / (i + 1);
        first = 0;
    }
    for (int i = 0; i < n; i++)
        a[i] *= profile[i];
}

//! first_call | no \n    if first
void first_call(int nt, int n, double level, double a[n], double profile[n])
{
    for (int t = 0; t < nt; t++) {
        a[0] += t;
        damp(n, a, profile, level);
    }
}

//! first_call_too_late | \n    if first
void first_call_too_late(int nt, int n, double a[n], double profile[n])
{
    for (int t = 0; t < nt; t++) {
        a[0] += 1;
        damp(n, a, profile, a[0]);
    }
}

//! from_both_ends | for pass | no while
double from_both_ends(int n, double a[n])
{
    int i, j, k;
    for (i = 0, j = n - 1; i < j; i++, j--) {
        double kept = a[i];
        a[i] = a[j], a[j] = kept;
    }
    for (k = 1; 3 * k <= n - 7; k++)
        a[3 * k] += k;
    return i + 100 * j + 10000 * k;
}

//! four_sweeps | for j = ny - 2 .. 1 by -1 | for i = 1 .. nx - 2 by 1 | no while | no for q
void four_sweeps(int nt, int ny, int nx, double a[ny][nx])
{
    for (int t = 0; t < nt; t++)
        for (int q = 0; q < 4; q++) {
            int dx = q & 1 ? -1 : 1, dy = q & 2 ? -1 : 1;
            for (int j = dy > 0 ? 1 : ny - 2; j > 0 && j < ny - 1; j += dy)
                for (int i = dx > 0 ? 1 : nx - 2; i > 0 && i < nx - 1; i += dx)
                    a[j][i] = 0.5 * (a[j - dy][i] + a[j][i - dx]);
        }
}

//! tiled_product | for k = 0 .. n - 1 by 1 | no by 4
void tiled_product(int ny, int nx, int n, double c[ny][nx], double a[ny][n], double b[n][nx])
{
    for (int jj = 0; jj < ny; jj += 4)
        for (int kk = 0; kk < n; kk += 4)
            for (int ii = 0; ii < nx; ii += 4)
                for (int j = jj; j < (jj + 4 < ny ? jj + 4 : ny); j++)
                    for (int k = kk; k < kk + 4 && k < n; k++)
                        for (int i = ii; i < ii + 4 && i < nx; i++) {
                            double term = a[j][k] * b[k][i];
                            c[j][i] = 0.5 * c[j][i] + term;
                        }
}

//! tiles_that_matter | for ii = 1 .. nx - 2 by 4
void tiles_that_matter(int ny, int nx, double a[ny][nx])
{
    for (int ii = 1; ii < nx - 1; ii += 4)
        for (int j = 1; j < ny; j++)
            for (int i = ii; i < ii + 4 && i < nx - 1; i++)
                a[j][i] += a[j - 1][i + 1];
}

//! round_a_torus | a\[j\]\[i \+ 1\] | a\[j - 1\]\[i\] | a\[j\]\[0\] =
void round_a_torus(int nt, int ny, int nx, double a[ny][nx])
{
    for (int t = 0; t < nt; t++)
        for (int j = ny - 1; j >= 0; j--)
            for (int i = (j + t) % 2; i < nx; i += 2)
                a[j][i] = 0.3 * (a[j][(i + 1) % nx] + a[j][(i + nx - 1) % nx] +
                                 a[j == 0 ? ny - 1 : j - 1][i]);
}
