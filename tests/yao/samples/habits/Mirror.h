forward(YREAL right)
{
    if (Yi == 3 && Yt == 2)
        printf("at the fourth point\n");
    YS1 = right * YS1Y_Warm + YS1_Warm(Yi, Yt - 1) + YS1_Warm(0, 0);
}
