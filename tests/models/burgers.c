/* Burgers' equation on parallel periodic tracks: limited slopes, Rusanov fluxes, Heun's method. */
#include <math.h>

static double van_leer(double a, double b)
{
    if (a * b <= 0.0)
        return 0.0;
    return 2.0 * a * b / (a + b);
}

static double face_flux(const double near[4])
{
    double jump[3];
    for (int s = 0; s < 3; s++)
        jump[s] = near[s + 1] - near[s];
    double left = near[1] + 0.5 * van_leer(jump[0], jump[1]);
    double right = near[2] - 0.5 * van_leer(jump[1], jump[2]);
    return 0.25 * (left * left + right * right) -
           0.5 * fmax(fabs(left), fabs(right)) * (right - left);
}

static void euler_step(int tracks, int n, double courant, double from[][n], double to[][n])
{
    double flux[n];
    for (int track = 0; track < tracks; track++) {
        for (int i = 0; i < n; i++) {
            double near[4];
            for (int s = 0; s < 4; s++)
                near[s] = from[track][(i + s - 1 + n) % n];
            flux[i] = face_flux(near);
        }
        for (int i = 0; i < n; i++) {
            int west = i - 1;
            if (west < 0)
                west += n;
            to[track][i] = from[track][i] - courant * (flux[i] - flux[west]);
        }
    }
}

double burgers(int nt, int tracks, int n, double courant, double u[tracks][n])
{
    double stage[tracks][n], energy = 0;
    for (int t = 0; t < nt; t++) {
        euler_step(tracks, n, courant, u, stage);
        euler_step(tracks, n, courant, stage, stage);
        for (int track = 0; track < tracks; track++)
            for (int i = 0; i < n; i++)
                u[track][i] = (u[track][i] + stage[track][i]) / 2;
    }
    for (int track = 0; track < tracks; track++)
        for (int i = 0; i < n; i++)
            energy += pow(u[track][i], 2);
    return energy;
}
