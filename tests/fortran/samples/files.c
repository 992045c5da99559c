/* What files.F90 calls. */

double scale_by(double x, int factor)
{
    return x * factor;
}

void reverse_(double *values, const int *count)
{
    for (int low = 0, high = *count - 1; low < high; low++, high--) {
        double kept = values[low];
        values[low] = values[high];
        values[high] = kept;
    }
}
