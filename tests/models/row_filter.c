/* Diffusion across the rows, and a spectral filter along each of them by a radix-2 FFT. */
#include <math.h>

static void exchange(double *x, int i, int j)
{
    double held = x[i];
    x[i] = x[j];
    x[j] = held;
}

static void fft(int n, double *re, double *im, int sign)
{
    for (int i = 1, j = 0; i < n; i++) {
        int bit = n / 2;
        for (; j & bit; bit /= 2)
            j ^= bit;
        j ^= bit;
        if (i < j) {
            exchange(re, i, j);
            exchange(im, i, j);
        }
    }
    for (int half = 1; half < n; half *= 2)
        for (int k = 0; k < half; k++) {
            double c = cos(sign * M_PI * k / half), s = sin(sign * M_PI * k / half);
            for (int p = k; p < n; p += 2 * half) {
                double x = re[p + half] * c - im[p + half] * s;
                double y = re[p + half] * s + im[p + half] * c;
                re[p + half] = re[p] - x;
                im[p + half] = im[p] - y;
                re[p] += x;
                im[p] += y;
            }
        }
}

double row_filter(int nt, int ny, int nx, double rate, const double gain[nx], double u[ny][nx])
{
    double next[ny][nx], cost = 0;
    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++) {
            double re[nx], im[nx];
            for (int i = 0; i < nx; i++) {
                re[i] = u[j][i] + rate * (u[j - 1][i] * u[j + 1][i] - u[j][i]);
                im[i] = 0;
            }
            fft(nx, re, im, -1);
            cost += hypot(re[1], im[1]);
            for (int i = 0; i < nx; i++) {
                re[i] *= gain[i];
                im[i] *= gain[i];
            }
            fft(nx, re, im, 1);
            for (int i = 0; i < nx; i++)
                next[j][i] = re[i] / nx;
        }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 0; i < nx; i++)
                u[j][i] = next[j][i];
    }
    return cost;
}
