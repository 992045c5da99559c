/* The temperature of the sea's mixed layer, on a globe. The wind drives it along, eddies spread it,
 * and it trades heat with the air. `heating` and `season` stand for all else that warms it: a mean,
 * and a yearly wave that peaks at the June solstice. The run starts on the first of January. */
#include <math.h>

#define EARTH_RADIUS 6.371e6
#define RADIANS (M_PI / 180.0)
#define YEAR 31556952.0     /* s */
#define SOLSTICE 0.47       /* of a year */
#define HEAT_CAPACITY 4.1e6 /* J / m^3 K */
#define EXCHANGE 5.0        /* W / m^2 K, for each m/s of wind */
#define NO_AIR -90.0        /* colder air stands for a missing value */

void mixed_layer(int nt, int steps_a_month, int months, int ny, int nx, double spacing,
                 double depth, double diffusivity, double drift, const double lat[ny],
                 const int wet[ny][nx], const double heating[ny][nx], const double season[ny][nx],
                 const double airt[months][ny][nx], const double wspd[months][ny][nx],
                 const double uwnd[months][ny][nx], const double vwnd[months][ny][nx],
                 double temp[ny][nx])
{
    const double dt = YEAR / 12 / steps_a_month, dy = EARTH_RADIUS * RADIANS * spacing;
    double next[ny][nx], dx[ny], turn[ny];
    for (int j = 0; j < ny; j++) {
        dx[j] = dy * cos(RADIANS * lat[j]);
        turn[j] = tanh(lat[j] / 5); /* Ekman's drift: to the wind's right in the north */
    }

    for (int t = 0; t < nt; t++) {
        int month = t / steps_a_month % months;
        double sun = cos(2 * M_PI * ((t + 0.5) * dt / YEAR - SOLSTICE));
        for (int j = 1; j < ny - 1; j++)
            for (int i = 0; i < nx; i++) {
                int w = (i + nx - 1) % nx, e = (i + 1) % nx;
                double here = temp[j][i];
                double west = wet[j][w] ? temp[j][w] - here : 0;
                double east = wet[j][e] ? temp[j][e] - here : 0;
                double south = wet[j - 1][i] && j > 1 ? temp[j - 1][i] - here : 0;
                double north = wet[j + 1][i] && j < ny - 2 ? temp[j + 1][i] - here : 0;

                double u = drift * turn[j] * vwnd[month][j][i];
                double v = -drift * turn[j] * uwnd[month][j][i];
                double advection =
                    (u > 0 ? u * west : -u * east) / dx[j] + (v > 0 ? v * south : -v * north) / dy;
                double diffusion =
                    diffusivity * ((west + east) / (dx[j] * dx[j]) + (south + north) / (dy * dy));
                double flux = heating[j][i] + season[j][i] * sun;
                if (airt[month][j][i] > NO_AIR)
                    flux += EXCHANGE * wspd[month][j][i] * (airt[month][j][i] - here);
                next[j][i] = here + dt * (advection + diffusion + flux / (HEAT_CAPACITY * depth));
            }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 0; i < nx; i++)
                if (wet[j][i])
                    temp[j][i] = next[j][i];
    }
}
