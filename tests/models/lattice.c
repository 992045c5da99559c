/* Lattice Boltzmann (D2Q9) in a periodic channel with obstacles: collide, then push to neighbours. */
#include <string.h>

#define Q 9
static const int ex[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int ey[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const double weight[Q] = {4. / 9,  1. / 9,  1. / 9,  1. / 9, 1. / 9,
                                 1. / 36, 1. / 36, 1. / 36, 1. / 36};

struct moments { double rho, ux, uy; };

static struct moments moments_of(const double *cell)
{
    struct moments m = {0};
    for (int q = 0; q < Q; q++) {
        m.rho += cell[q];
        m.ux += ex[q] * cell[q];
        m.uy += ey[q] * cell[q];
    }
    m.ux /= m.rho;
    m.uy /= m.rho;
    return m;
}

double lattice(int nt, int ny, int nx, double omega, const int solid[ny][nx], double f[ny][nx][Q])
{
    double g[ny][nx][Q];
    for (int t = 0; t < nt; t++) {
        for (int y = 0; y < ny; y++)
            for (int x = 0; x < nx; x++) {
                struct moments m = moments_of(f[y][x]);
                for (int q = 0; q < Q; q++) {
                    double eu = 3 * (ex[q] * m.ux + ey[q] * m.uy);
                    double balance = weight[q] * m.rho *
                                     (1 + eu + 0.5 * eu * eu - 1.5 * (m.ux * m.ux + m.uy * m.uy));
                    g[(y + ey[q] + ny) % ny][(x + ex[q] + nx) % nx][q] =
                        solid[y][x] ? f[y][x][opposite[q]]
                                    : f[y][x][q] + omega * (balance - f[y][x][q]);
                }
            }
        memcpy(f, g, sizeof g);
    }
    double energy = 0;
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++) {
            if (solid[y][x])
                continue;
            struct moments m = moments_of(f[y][x]);
            energy += m.rho * (m.ux * m.ux + m.uy * m.uy);
        }
    return energy;
}
