forward(YREAL above, YREAL salt, YREAL dye) { YS1 = 0.5 * above + salt * dye; }

backward(YREAL above, YREAL salt, YREAL dye)
{
    YJ1I1 = 0.5;
    YJ1I2 = dye;
    Yjac[0][2] = salt;
}
