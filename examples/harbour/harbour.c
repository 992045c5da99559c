/* Long waves in a harbour, on linear triangles: the height at the nodes, and the flow in the cells.
 * A swell comes in at the open nodes. Returns the mean square of the height at the berth. */
#include <math.h>

double harbour(int nt, int nnode, int ncell, int nopen, double dt, double period,
               const int cell[ncell][3], const int open[nopen], const double x[nnode],
               const double y[nnode], const double depth[ncell], const double berth[nnode],
               double height[nnode])
{
    const double gravity = 9.81, drag = 0.004;
    double gx[ncell][3], gy[ncell][3], area[ncell], u[ncell], v[ncell];
    double mass[nnode], inflow[nnode], cost = 0;

    for (int n = 0; n < nnode; n++)
        mass[n] = 0;
    for (int c = 0; c < ncell; c++) {
        const int *n = cell[c];
        const double twice =
            (x[n[1]] - x[n[0]]) * (y[n[2]] - y[n[0]]) - (x[n[2]] - x[n[0]]) * (y[n[1]] - y[n[0]]);
        area[c] = fabs(twice) / 2;
        u[c] = v[c] = 0;
        for (int i = 0; i < 3; i++) {
            gx[c][i] = (y[n[(i + 1) % 3]] - y[n[(i + 2) % 3]]) / twice;
            gy[c][i] = (x[n[(i + 2) % 3]] - x[n[(i + 1) % 3]]) / twice;
            mass[n[i]] += area[c] / 3;
        }
    }

    for (int t = 0; t < nt; t++) {
        for (int n = 0; n < nnode; n++)
            inflow[n] = 0;
        for (int c = 0; c < ncell; c++) {
            for (int i = 0; i < 3; i++) {
                u[c] -= dt * gravity * gx[c][i] * height[cell[c][i]];
                v[c] -= dt * gravity * gy[c][i] * height[cell[c][i]];
            }
            u[c] *= 1 - dt * drag;
            v[c] *= 1 - dt * drag;
            for (int i = 0; i < 3; i++)
                inflow[cell[c][i]] += area[c] * depth[c] * (gx[c][i] * u[c] + gy[c][i] * v[c]);
        }
        for (int n = 0; n < nnode; n++)
            height[n] += dt * inflow[n] / mass[n];
        for (int b = 0; b < nopen; b++)
            height[open[b]] = 0.5 * sin(2 * M_PI * dt * (t + 1) / period);
        for (int n = 0; n < nnode; n++)
            cost += berth[n] * height[n] * height[n] / nt;
    }
    return cost;
}
