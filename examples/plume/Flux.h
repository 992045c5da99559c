/* What leaves a cell downstream (output 1) and towards the far bank (output 2). */
forward(YREAL dye, YREAL downstream, YREAL across, YREAL current)
{
    YS1 = current * dye - mixing * (downstream - dye);
    YS2 = Yj == YA2_River - 1 ? 0 : -mixing * (across - dye);
}
