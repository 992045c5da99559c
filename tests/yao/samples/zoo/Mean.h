forward()
{
    YREAL sum = 0;
    for (int j = 0; j < NY; j++)
        sum += Yting[j] * Yting[j];
    YS1 = sum / static_cast<YREAL>(NY);
}
