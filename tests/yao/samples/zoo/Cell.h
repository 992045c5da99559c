forward(YREAL below, YREAL before, YREAL wave, YREAL mean)
{
    YS1 = 0.5 * below + 0.3 * before + wave * mean * (1 + Yk);
}
