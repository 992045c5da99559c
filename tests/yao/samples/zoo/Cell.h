forward(YREAL below, YREAL before, YREAL wave, YREAL mean)
{
    static YREAL shares[] = {0.5, 0.3};
    YS1 = shares[0] * below + shares[1] * before + wave * mean * (1 + Yk);
}
