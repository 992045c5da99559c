double ambient;
static double emissivity;

double loss(double excess)
{
    return emissivity * excess * excess;
}
