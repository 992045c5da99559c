/* The first output is left as it was, 0, on the first row. */
forward(YREAL before, YREAL kappa)
{
    if (Yi > 0)
        YS1 = sin(before + kappa);
    YS2 = blend(before, kappa) * profile[Yj] + 0.1 * Yt;
}
