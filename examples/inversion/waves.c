/* One shot of a seismic survey: a point source sends acoustic waves through a medium, and
 * receivers record them. The cost is the misfit to the traces that were observed. */
double waves(int nt, int nz, int nx, int receivers, double dt, double spacing,
             const double speed[nz][nx], const double damping[nz][nx],
             int source_z, int source_x, const double wavelet[nt],
             const int receiver_z[receivers], const int receiver_x[receivers],
             const double observed[nt][receivers], double traces[nt][receivers])
{
    double past[nz][nx], now[nz][nx], next[nz][nx];
    double misfit = 0;

    for (int z = 0; z < nz; z++)
        for (int x = 0; x < nx; x++)
            past[z][x] = now[z][x] = 0;

    for (int t = 0; t < nt; t++) {
        for (int z = 1; z < nz - 1; z++)
            for (int x = 1; x < nx - 1; x++) {
                double courant = speed[z][x] * (dt / spacing);
                double curvature = now[z - 1][x] + now[z + 1][x] + now[z][x - 1] + now[z][x + 1]
                                   - 4 * now[z][x];
                next[z][x] = now[z][x] + (1 - damping[z][x]) * (now[z][x] - past[z][x])
                             + courant * courant * curvature;
            }
        for (int z = 1; z < nz - 1; z++)
            for (int x = 1; x < nx - 1; x++) {
                past[z][x] = now[z][x];
                now[z][x] = next[z][x];
            }
        now[source_z][source_x] += wavelet[t];

        for (int r = 0; r < receivers; r++) {
            traces[t][r] = now[receiver_z[r]][receiver_x[r]];
            double error = traces[t][r] - observed[t][r];
            misfit += error * error / 2;
        }
    }
    return misfit;
}
