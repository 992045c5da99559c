/* Long waves on a sphere, over a given sea floor, with quadratic bottom drag.
 * Arakawa C grid: u is on a cell's east face and v on its north face.
 * The sea starts at rest, raised by `height`. Returns the squared wave height at
 * the cells marked in `coast`, averaged over the run. */
#include <math.h>

#define GRAVITY 9.81
#define EARTH_RADIUS 6.371e6
#define RADIANS (M_PI / 180.0)
#define SHALLOWEST 10.0 /* metres; anything higher is land */
#define SPONGE_CELLS 10

/* A face that touches land has no depth. */
static double face_depth(double relief_a, double relief_b)
{
    if (relief_a > -SHALLOWEST || relief_b > -SHALLOWEST)
        return 0.0;
    return -0.5 * (relief_a + relief_b);
}

static double accelerate(double speed, double cross_speed, double slope, double depth,
                         double drag, double dt)
{
    if (depth == 0.0)
        return 0.0;
    double friction = drag * sqrt(speed * speed + cross_speed * cross_speed) / depth;
    return (speed - dt * GRAVITY * slope) / (1.0 + dt * friction);
}

/* Waves fade near the edges of the map, as if they had left it. */
static double sponge(int k, int n)
{
    int from_edge = k < n - 1 - k ? k : n - 1 - k;
    double inside = fmax(0.0, 1.0 - (double)from_edge / SPONGE_CELLS);
    return 1.0 - 0.4 * inside * inside;
}

double tsunami(int nt, int ny, int nx, double dt, double spacing, double drag,
               const double lat[ny], const double relief[ny][nx], const double coast[ny][nx],
               double height[ny][nx])
{
    double u[ny][nx], v[ny][nx], u_next[ny][nx], depth_u[ny][nx], depth_v[ny][nx], kept[ny][nx];
    double cos_centre[ny], cos_north[ny];
    const double dy = EARTH_RADIUS * RADIANS * spacing;
    double cost = 0.0;

    for (int j = 0; j < ny; j++) {
        cos_centre[j] = cos(RADIANS * lat[j]);
        cos_north[j] = cos(RADIANS * (lat[j] + 0.5 * spacing));
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++) {
            u[j][i] = v[j][i] = 0.0;
            depth_u[j][i] = i < nx - 1 ? face_depth(relief[j][i], relief[j][i + 1]) : 0.0;
            depth_v[j][i] = j < ny - 1 ? face_depth(relief[j][i], relief[j + 1][i]) : 0.0;
            kept[j][i] = sponge(j, ny) * sponge(i, nx);
        }

    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                double v_here = 0.25 * (v[j][i] + v[j][i + 1] + v[j - 1][i] + v[j - 1][i + 1]);
                double slope = (height[j][i + 1] - height[j][i]) / (dy * cos_centre[j]);
                u_next[j][i] = accelerate(u[j][i], v_here, slope, depth_u[j][i], drag, dt);
            }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                double u_here = 0.25 * (u[j][i] + u[j][i - 1] + u[j + 1][i] + u[j + 1][i - 1]);
                double slope = (height[j + 1][i] - height[j][i]) / dy;
                v[j][i] = kept[j][i] * accelerate(v[j][i], u_here, slope, depth_v[j][i], drag, dt);
            }
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                u[j][i] = kept[j][i] * u_next[j][i];

        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++) {
                double outflow = depth_u[j][i] * u[j][i] - depth_u[j][i - 1] * u[j][i - 1] +
                                 cos_north[j] * depth_v[j][i] * v[j][i] -
                                 cos_north[j - 1] * depth_v[j - 1][i] * v[j - 1][i];
                height[j][i] = kept[j][i] * (height[j][i] - dt * outflow / (dy * cos_centre[j]));
                cost += coast[j][i] * height[j][i] * height[j][i];
            }
    }
    return nt > 0 ? cost / nt : 0.0;
}
