/* Gray-Scott reaction and diffusion on a torus, in single precision, with a nine-point Laplacian. */
#define EACH_CELL for (int y = 0; y < h; y++) for (int x = 0; x < w; x++)
#define AT(f, dy, dx) f[(y + (dy) + h) % h][(x + (dx) + w) % w]
#define LAPLACIAN(f) \
    (0.2f * (AT(f, 0, 1) + AT(f, 0, -1) + AT(f, 1, 0) + AT(f, -1, 0)) + \
     0.05f * (AT(f, 1, 1) + AT(f, 1, -1) + AT(f, -1, 1) + AT(f, -1, -1)) - f[y][x])

typedef float real;

double gray_scott(int nt, int h, int w, const real rates[2], real a[h][w], real b[h][w])
{
    real da[h][w], db[h][w];
    for (int t = 1; t <= nt; t++) {
        EACH_CELL {
            real reaction = a[y][x] * b[y][x] * b[y][x];
            da[y][x] = LAPLACIAN(a) - reaction + rates[0] * (1 - a[y][x]);
            db[y][x] = LAPLACIAN(b) / 2 + reaction - (rates[0] + rates[1]) * b[y][x];
        }
        EACH_CELL a[y][x] += da[y][x], b[y][x] += db[y][x];
    }
    double yield = 0;
    EACH_CELL yield += b[y][x] * a[y][x];
    return yield;
}
