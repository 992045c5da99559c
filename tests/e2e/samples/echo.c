/* Hands its inputs back, so that tests can see what was read. */
void echo(int nz, int ny, int nx, int nrim, long seed, const double a[nz][ny][nx],
          const int k[nz][ny][nx], double b[nz][ny][nx], double sum[nz][ny][nx],
          float rim[nrim + 2], double flat[ny * nx])
{
    for (int z = 0; z < nz; z++)
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++) {
                sum[z][j][i] = a[z][j][i] + k[z][j][i] * b[z][j][i];
                b[z][j][i] = 2 * b[z][j][i];
            }
    for (int i = 0; i < nrim + 2; i++)
        rim[i] += seed % 1000;
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            flat[j * nx + i] += 100 * j + i;
}
