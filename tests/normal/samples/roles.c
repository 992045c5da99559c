/* Inputs, outputs, default controls and the time loop. */
double drag, unused, tally, depth[64];

//! roles | h: input output control | f: input\. | out: input optional output\. | drag: input\. | tally: output\. | no unused | depth: input optional | cost: cost | time loop t
double roles(int nt, int n, double h[n], const double f[n], double out[n])
{
    h[0] = 0;
    for (int i = 0; i < n; i++)
        depth[i] = i;
    for (int t = 0; t < nt; t++)
        for (int i = 1; i < n; i++)
            h[i] += drag * f[i] * h[i - 1] + depth[i];
    for (int i = 0; i < n; i++)
        out[i] = h[i];
    tally = out[1];
    return h[n - 1];
}

//! history | u: input output control | time loop t
void history(int nt, int n, const double start[n], double u[nt + 1][n])
{
    for (int i = 0; i < n; i++)
        u[0][i] = start[i];
    for (int t = 0; t < nt; t++)
        for (int i = 1; i < n - 1; i++)
            u[t + 1][i] = 0.5 * (u[t][i - 1] + u[t][i + 1]);
}

//! sweeps | no time loop | cost: cost
int sweeps(int ny, int nx, double a[ny][nx], double sums[nx], double *cost)
{
    double row[nx];
    for (int j = 1; j < ny; j++)
        for (int i = 0; i < nx; i++)
            a[j][i] -= a[j - 1][i];
    for (int j = 0; j < ny; j++) {
        for (int i = 0; i < nx; i++)
            row[i] = a[j][i] * a[j][i];
        for (int i = 0; i < nx; i++)
            sums[i] += row[i];
    }
    *cost = sums[0];
    return 0;
}

//! restarts | u: input output control | time loop t
void restarts(int nt, int n, int is_cold, double u[n])
{
    double next[n];
    if (is_cold)
        for (int i = 0; i < n; i++)
            u[i] = 0;
    for (int t = 0; t < nt; t++) {
        for (int i = 0; i < 2; i++)
            u[i] = 1;
        for (int i = 1; i < n; i++)
            next[i] = 0.5 * (u[i] + u[i - 1]);
        for (int i = 1; i < n; i++)
            u[i] = next[i];
    }
}

//! borders | rim: input output control | next: input output control | inner: input optional output\. | closed: input optional output\.
void borders(int nt, int n, double u[n], double rim[n], double inner[n], double closed[n],
             double next[n])
{
    for (int t = 0; t < nt; t++) {
        closed[0] = closed[n - 1] = 1;
        for (int i = 1; i < n - 1; i++)
            rim[i] = inner[i] = closed[i] = 0.5 * u[i];
        for (int i = 0; i < n; i++) {
            next[i] = u[i];
            u[i] += i < n - 1 ? next[i + 1] : 0;
        }
        for (int i = 1; i < n - 1; i++)
            u[i] = rim[i - 1] + inner[i] + closed[i + 1] + closed[i - 1];
    }
}
