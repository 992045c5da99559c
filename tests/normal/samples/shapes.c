/* Flat arrays, missing extents, components and time levels. */
#include <stdlib.h>
#include <string.h>

//! flat_stencil | u\[ny\]\[nx\] | u\[j - 1\]\[i\] | u\[k_row\]\[k\] | no % | time loop t
double flat_stencil(int nt, int ny, int nx, double u[ny * nx], const double weight[ny * nx])
{
    double *v = malloc(sizeof *v * nx * ny), sum = 0;
    for (int t = 0; t < nt; t++) {
        memcpy(v, u, sizeof *v * nx * ny);
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                v[j * nx + i] = 0.5 * (u[j * nx + i - nx] + u[i + 1 + nx * j]);
        for (int j = 0; j < ny; j++)
            v[j * nx + nx - 1] = v[j * nx + 1];
        for (int k = 0; k < ny * nx; k++)
            u[k] = v[k] * weight[k];
    }
    for (int k = nx * ny - 1; k >= 0; k--)
        sum += u[k];
    free(v);
    return sum;
}

//! across_rows | a\[ny\]\[nx\] | b\[ny\]\[nx\] | no %
void across_rows(int ny, int nx, double a[ny * nx], double b[ny * nx])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            a[j * nx + i] += i;
    for (int k = nx + 1; k < nx * (ny - 1) - 2; k++)
        b[k] = a[k - 1] + a[k + 1] + a[k + nx] + a[k - nx - 1];
}

//! pointers_3d w_extent0=8 | u\[nz\]\[ny\]\[nx\] | f\[nz\]\[ny\]\[nx\] | v\[nz\]\[ny\]\[nx\] | w\[w_extent0\]
void pointers_3d(int nz, int ny, int nx, const double *u, const double *f, double *v, double *w)
{
    for (int k = 1; k < nz - 1; k++)
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                size_t c = ((size_t)k * ny + j) * nx + i;
                v[c] = u[c + nx * ny] + u[c - nx * ny] + u[c - nx] + u[c + nx] + f[c] * w[k];
            }
}

//! ghost_cells | u\[ny \+ 2\]\[nx \+ 2\] | f\[ny \+ 2\]\[nx \+ 2\]
void ghost_cells(int ny, int nx, double *u, const double *f)
{
    int w = nx + 2;
    for (int j = 1; j <= ny; j++)
        for (int i = 1; i <= nx; i++)
            u[j * w + i] = u[(j + 1) * w + i] + u[(j - 1) * w + i - 1] + f[j * w + i];
}

//! constant_sizes | a\[32\]\[40\] | a\[j\]\[i - 1\] | for j
void constant_sizes(double a[32 * 40])
{
    for (int j = 0; j < 31; j++)
        for (int i = 1; i < 40; i++)
            a[j * 40 + i] = a[j * 40 + i - 1] + a[(j + 1) * 40 + i];
}

//! small_grid | for j = 1 .. 14 | for i = 1 .. 14 | for t = 0 .. 3 | time loop t
void small_grid(double a[16][16], const double forcing[4][16])
{
    for (int t = 0; t < 4; t++)
        for (int j = 1; j < 15; j++)
            for (int i = 1; i < 15; i++)
                a[j][i] = 0.5 * (a[j - 1][i] + a[j][i + 1]) + forcing[t][i];
}

//! leading_dimension lda=15 | a\[ny\]\[lda\] | fail
void leading_dimension(int ny, int nx, int lda, double a[ny * lda])
{
    for (int j = 1; j < ny; j++)
        for (int i = 0; i < nx; i++)
            a[j * lda + i] += a[(j - 1) * lda + i];
}

//! sliding_windows hop=2 | no fail
void sliding_windows(int ny, int nx, int hop, const double x[ny * hop + nx], double y[ny])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            y[j] += x[j * hop + i];
}

//! points at<20,n=4 | a\[ny\]\[nx\]
double points(int ny, int nx, int n, const int at[n], double a[ny * nx])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            a[j * nx + i] *= a[j * nx + (i + 1) % nx];
    for (int s = 0; s < n; s++)
        a[at[s]] += 1;
    return a[ny / 2 * nx + nx / 2];
}

//! by_hand | a\[k_row\]\[k\] | no %
void by_hand(int ny, int nx, double a[ny][nx])
{
    for (int k = 0; k < ny * nx; k++)
        a[k / nx][k % nx] += k;
}

//! interleaved | q_2\[i\] | x_1\[i\] | no for m
void interleaved(int n, double q[3 * n], double x[2 * n])
{
    for (int i = 0; i < n; i++) {
        for (int m = 0; m < 3; m++)
            q[3 * i + m] *= x[i];
        x[n + i] = q[3 * i + 2];
    }
}

//! lattice | g_4\[ | no for q | no ex | no weight
void lattice(int nt, int ny, int nx, double f[5 * ny * nx])
{
    static const int ex[5] = {0, 1, 0, -1}, ey[5] = {0, 0, 1, 0, -1};
    static const double weight[5] = {1. / 3, 1. / 6, 1. / 6, 1. / 6, 1. / 6};
    double g[5 * ny * nx];
    for (int t = 0; t < nt; t++) {
        for (int y = 0; y < ny; y++)
            for (int x = 0; x < nx; x++) {
                double rho = 0;
                for (int q = 0; q < 5; q++)
                    rho += f[(q * ny + y) * nx + x];
                for (int q = 0; q < 5; q++) {
                    int to_y = (y + ey[q] + ny) % ny, to_x = (x + ex[q] + nx) % nx;
                    g[(q * ny + to_y) * nx + to_x] = weight[q] * rho;
                }
            }
        memcpy(f, g, sizeof g);
    }
}

//! three_levels | swap p_0, p_1 | no p\[ | time loop t
double three_levels(int nt, int n, double start[n])
{
    double p[3][n];
    for (int i = 0; i < n; i++)
        p[0][i] = p[1][i] = start[i], p[2][i] = 0;
    for (int t = 1; t <= nt; t++)
        for (int i = 1; i < n - 1; i++)
            p[(t + 1) % 3][i] = p[t % 3][i - 1] + p[t % 3][i + 1] - p[(t - 1) % 3][i];
    for (int i = 0; i < n; i++)
        start[i] = p[(nt + 1) % 3][i] + 2 * p[0][i];
    return p[1][2];
}

//! two_levels | swap u_0, u_1 | u: input output control
double two_levels(int nt, int n, double u[2][n])
{
    int cur = 0;
    for (int t = 0; t < nt; t++) {
        for (int i = 1; i < n; i++)
            u[1 - cur][i] = 0.5 * (u[cur][i] + u[cur][i - 1]);
        cur = 1 - cur;
        u[cur][0] = t;
    }
    u[cur][1] *= 2;
    return u[cur][n - 1];
}

//! rotating_indices | swap u_ | no u\[
double rotating_indices(int nt, int n, const double start[n])
{
    double u[n][3];
    int old = 0, now = 1, new = 2;
    for (int i = 0; i < n; i++)
        u[i][old] = u[i][now] = start[i], u[i][new] = 0;
    while (nt-- > 0) {
        for (int i = 1; i < n; i++)
            u[i][new] = u[i][now] + u[i - 1][now] - u[i][old];
        int spare = old;
        old = now, now = new, new = spare;
    }
    return u[n - 1][now];
}

//! workspace | w_1\[j\]\[i\]
void workspace(int ny, int nx, double a[ny][nx], double *w)
{
    double *fx = w, *fy = w + nx * ny;
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            fx[i + nx * j] = 2 * a[j][i], fy[i + nx * j] = a[j][i] + 1;
    for (int j = 1; j < ny; j++)
        for (int i = 1; i < nx; i++)
            a[j][i] = fx[i - 1 + nx * j] + fy[i + nx * (j - 1)];
}

//! mixed_widths | a\[ny\]\[nx\] | no /
void mixed_widths(size_t ny, size_t nx, double a[ny * nx])
{
    for (size_t j = 0; j < ny; j++)
        for (size_t i = 0; i < nx; i++) {
            int east = i + 1, south = (int)j - 1;
            if (east >= (int)nx)
                east = 0;
            a[j * nx + i] += a[(south < 0 ? 0 : south) * nx + east];
        }
}

//! wraps_twice | a\[ny\]\[nx\] | no nx - n | no /
void wraps_twice(int ny, int nx, int n, double a[ny * nx])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < n; i++)
            a[j * nx + ((1 - i) % nx + nx) % nx] += i;
}

//! wrapped_pointer | u\[ny\]\[nx\], | k\[ny\]\[nx\]
void wrapped_pointer(int ny, int nx, const double *u, const double *k, double *v)
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            int south = j - 1;
            if (south < 0)
                south += ny;
            v[j * nx + i] = u[south * nx + i] + k[(j + 2 >= ny ? 2 * ny - 4 - j : j + 2) * nx + i];
        }
}

//! pitched_pointer lda=15 | u\[ny\]\[lda\] | k\[ny\]\[lda\] | no %
void pitched_pointer(int ny, int nx, int lda, double *u, const double *k)
{
    for (int j = 1; j < ny - 1; j++)
        for (int i = 1; i < nx - 1; i++)
            u[j * lda + i] = k[j * lda + i] * (u[j * lda + i - 1] + u[(j + 1) * lda + i]);
}

//! unrolled_by_hand x_extent0=12 | x\[x_extent0\]
void unrolled_by_hand(int n, double *x)
{
    for (int i = n % 2; i < n; i += 2)
        x[i] *= 2, x[i + 1] *= 2;
}

//! one_sided u_extent0=11,c_extent0=4 | u\[u_extent0\]\[nx \+ 2\] | c\[c_extent0\] | c is too short
void one_sided(int ny, int nx, const double *c, double *u)
{
    for (int j = ny; j >= 1; j--)
        for (int i = 1; i <= nx; i++)
            u[j * (nx + 2) + i] = c[0] * u[j * (nx + 2) + i] + c[1] * u[(j - 1) * (nx + 2) + i];
}

//! packed_weights w_extent0=400 | w\[w_extent0\],
void packed_weights(int ny, int nx, const double *w, double x[nx], double y[ny])
{
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            y[j] += w[j * nx + i] * x[i];
    for (int i = 0; i < nx; i++)
        for (int j = 0; j < ny; j++)
            x[i] += w[ny * nx + i * ny + j] * y[j] + w[2 * ny * nx + j * nx + i];
}

//! long_series force_extent0=20 | force\[force_extent0\] | a\[n\]
void long_series(int nt, int n, const double *force, double *a)
{
    for (int t = 0; t < nt; t++)
        for (int i = 0; i < n; i++)
            a[i] = 0.5 * a[i] + force[t];
}

//! from_one | double p\[.*\]\[nx\] | no \? | no %
void from_one(int ny, int nx, double u[ny][nx])
{
    double p[ny * nx + 1];
    for (int j = 1; j <= ny; j++)
        for (int i = 1; i <= nx; i++)
            p[(j - 1) * nx + i] = u[j - 1][i - 1];
    for (int j = 2; j <= ny; j++)
        for (int i = 2; i <= nx; i++)
            u[j - 1][i - 1] = p[(j - 2) * nx + i] - p[(j - 1) * nx + i - 1];
}

//! with_cleanup | no by 4 | no %
void with_cleanup(int n, double y[n], const double x[n])
{
    int rest = n % 4;
    for (int i = 0; i < rest; i++)
        y[i] += x[i];
    for (int i = rest; i < n; i += 4) {
        y[i] += x[i];
        y[i + 1] += x[i + 1];
        y[i + 2] += x[i + 2];
        y[i + 3] += x[i + 3];
    }
}
