const double mixing = 0.05, decay = 0.002;

/* The current is fastest in midstream. */
void appli_start(int argc, char *argv[])
{
    for (int j = 0; j < NY; j++)
        YS1_Current(j) = 0.2 + 0.4 * sin(M_PI * (j + 0.5) / NY);
}

/* Samples are taken in every fourth cell each way. */
short select_io(int kind, char *module, int s, int i, int j, int k, int t, YREAL *value)
{
    return kind != YIO_OUTOOBS || (i % 4 == 0 && j % 4 == 0);
}

/* put_leak i j */
void put_leak(int argc, char *argv[])
{
    for (int i = 0; i < NX; i++)
        for (int j = 0; j < NY; j++)
            YS1_Leak(i, j) =
                0.1 * exp(-(pow(i - atof(argv[1]), 2) + pow(j - atof(argv[2]), 2)) / 18);
}

void find_leak()
{
    double total = 0, at_i = 0, at_j = 0;
    for (int i = 0; i < NX; i++)
        for (int j = 0; j < NY; j++) {
            total += YS1_Leak(i, j);
            at_i += i * YS1_Leak(i, j);
            at_j += j * YS1_Leak(i, j);
        }
    cout << fixed << setprecision(2) << "a leak of " << total << " a step, centred at "
         << at_i / total << ", " << at_j / total << endl;
}
