forward(YREAL west, YREAL south, YREAL sum) { YS1 = tanh(0.4 * west + 0.3 * south + sum); }

/* Wrong in its second entry. */
backward(YREAL west, YREAL south, YREAL sum)
{
    YJ1I3 = 1 - YS1 * YS1;
    YJ1I1 = 0.4 * YJ1I3;
    YJ1I2 = 0.4 * YJ1I3;
}
