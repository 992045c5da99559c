/* An entry that takes structs, rows of pointers and bytes, and reads globals of two files. */
typedef struct {
    int ny, nx;
    double *heat;
    float weights[2];
} Plate;

struct probe {
    double gain;
    short offset;
};

extern double ambient;
double loss(double excess);

static double history[4];

double structs(Plate *plate, struct probe probe, double **source, const unsigned char *alive,
               int count, struct probe others[count])
{
    double total = 0;
    for (int j = 0; j < plate->ny; j++)
        for (int i = 0; i < plate->nx; i++) {
            double *cell = &plate->heat[j * plate->nx + i];
            if (alive[j * plate->nx + i])
                *cell += plate->weights[0] * source[j][i] - plate->weights[1] * loss(*cell - ambient);
            total += probe.gain * *cell * *cell + probe.offset;
        }
    for (int k = 0; k < count; k++)
        others[k].gain *= others[k].offset + 0.5;
    for (int k = 0; k < 4; k++)
        history[k] += total * k;
    return total;
}
