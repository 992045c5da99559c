/* A diffusing field, heated by the squares of every other sample of a record, and watched at a
 * fixed cell and by weighted receivers. */
double gauges(int nt, int n, int count, int modes, double u[n][n], const int row[count],
              const int column[count], const double weight[count][modes],
              const double record[2 * n], double power[2 * n])
{
    double next[n][n], seen[count], amplitude[modes], energy[modes], cost = 0;
    for (int m = 0; m < modes; m++)
        energy[m] = 0;
    for (int i = 0; i < n; i++) {
        double square = record[2 * i] * record[2 * i];
        power[2 * i] = square;
        cost += square;
    }
    for (int t = 0; t < nt; t++) {
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                next[j][i] = 0.2 * (u[j][i] + u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]);
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                u[j][i] = next[j][i] + 0.01 * power[i];
        cost += u[n / 2][3] * u[n / 2][3];
        for (int r = 0; r < count; r++)
            seen[r] = u[row[r]][column[r]];
        for (int m = 0; m < modes; m++)
            amplitude[m] = 0;
        for (int r = 0; r < count; r++)
            for (int m = 0; m < modes; m++)
                amplitude[m] += weight[r][m] * seen[r];
        for (int m = 0; m < modes; m++)
            energy[m] += amplitude[m] * amplitude[m];
    }
    for (int m = 0; m < modes; m++)
        cost += energy[m];
    return cost;
}
