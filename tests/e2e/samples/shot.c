/* A source heats a plate, in single precision. Its controls are a field, a profile and a scalar. */
#include <stdlib.h>

double shot(int nt, int ny, int nx, int row, int column, float gain, const float speed[ny][nx],
            const float loss[ny], const float pulse[nt], float heat[ny][nx])
{
    float next[ny][nx];
    double cost = 0;
    if (gain > 5)
        abort();
    for (int t = 0; t < nt; t++) {
        heat[row][column] += gain * pulse[t];
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                next[j][i] = (1 - loss[j]) * heat[j][i] + speed[j][i] * (heat[j - 1][i] +
                    heat[j + 1][i] + heat[j][i - 1] + heat[j][i + 1] - 4 * heat[j][i]);
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                heat[j][i] = next[j][i];
    }
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            cost += (heat[j][i] - 0.1) * (heat[j][i] - 0.1);
    return cost;
}
