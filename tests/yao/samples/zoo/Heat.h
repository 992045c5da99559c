forward(YREAL a, YREAL b, YREAL c, YREAL d, YREAL e, YREAL f, YREAL g, YREAL h)
{
    const YREAL products[4] = {a * c, b * d, e * f, g + h};
    YREAL sum = 0;
    for (int n = 0; n < 4; n++)
        sum += physics::weights[n] * products[n];
    YS1 = 0.5 * a + gain * pace * sum;
    limit(YS1, 0.1);
}
