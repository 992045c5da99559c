/* The dye also decays, faster where there is more of it. */
forward(YREAL before, YREAL out_down, YREAL out_across, YREAL in_down, YREAL in_across, YREAL leak)
{
    YS1 = before + in_down - out_down + in_across - out_across + leak - decay * before * before;
}
