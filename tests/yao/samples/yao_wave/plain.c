/* yao_wave.d in plain C, with the same arrays and results, for the benchmark. */
#define GRAVITY 9.81
#define CORIOLIS 1.0e-4
#define KEEP 0.995

static const double dt = 100.0, dx = 10000.0;

void plain(const double Depth[NX][NY], double U[NX][NY], double V[NX][NY], double Eta[NX][NY])
{
    double east[NX][NY], north[NX][NY];
    for (int t = 0; t < NT; t++) {
        for (int i = 0; i < NX; i++)
            for (int j = 0; j < NY; j++)
                if (i == NX - 1)
                    U[i][j] = 0.0;
                else
                    U[i][j] = KEEP * U[i][j] - GRAVITY * dt / dx * (Eta[i + 1][j] - Eta[i][j]) +
                              0.25 * CORIOLIS * dt *
                                  (V[i][j] + V[i + 1][j] + (j > 0 ? V[i][j - 1] : 0.0) +
                                   (j > 0 ? V[i + 1][j - 1] : 0.0));
        for (int i = 0; i < NX; i++)
            for (int j = 0; j < NY; j++)
                if (j == NY - 1)
                    V[i][j] = 0.0;
                else
                    V[i][j] = KEEP * V[i][j] - GRAVITY * dt / dx * (Eta[i][j + 1] - Eta[i][j]) -
                              0.25 * CORIOLIS * dt *
                                  (U[i][j] + (i > 0 ? U[i - 1][j] : 0.0) + U[i][j + 1] +
                                   (i > 0 ? U[i - 1][j + 1] : 0.0));
        for (int i = 0; i < NX; i++)
            for (int j = 0; j < NY; j++) {
                east[i][j] = 0.5 * (Depth[i][j] + (i < NX - 1 ? Depth[i + 1][j] : 0.0)) * U[i][j];
                north[i][j] = 0.5 * (Depth[i][j] + (j < NY - 1 ? Depth[i][j + 1] : 0.0)) * V[i][j];
            }
        for (int i = 0; i < NX; i++)
            for (int j = 0; j < NY; j++)
                Eta[i][j] -= dt / dx * (east[i][j] - (i > 0 ? east[i - 1][j] : 0.0) + north[i][j] -
                                        (j > 0 ? north[i][j - 1] : 0.0));
    }
}
