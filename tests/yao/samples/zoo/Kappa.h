forward(YREAL here, YREAL next, YREAL rate)
{
    YS1 = blend(here, next, rate) + abs(here - 0.5) + double(Yi) / YA1 + 0.01 * (Yj + Yk);
}
