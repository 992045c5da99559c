/* Its names are ones that generated code and the C library use too. */
double names(int tape, int index, double y1, double engine[index], const double values[index],
             double bar_engine[index], double d_engine[index])
{
    double gamma = 0, main = 2, step = 0.5, fma = 0.25, checkpoints[index];
    for (int partners = 0; partners < tape; partners++) {
        for (int bool = 1; bool < index; bool++)
            checkpoints[bool] = engine[bool - 1] * values[bool] * y1 + fma;
        for (int true = 1; true < index; true++) {
            engine[true] = step * checkpoints[true] / main + bar_engine[true];
            d_engine[true] += engine[true] * engine[true];
            gamma += d_engine[true];
        }
    }
    return gamma;
}
