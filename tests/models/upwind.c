/* A dye carried north-east. The stencil is one-sided, so messages go one way only. */
double upwind(int steps, int rows, int cols, double cx, double cy, double dye[rows][cols])
{
    double moved[rows][cols];
    int r, c;

    while (steps-- > 0) {
        for (r = rows - 1; r >= 1; --r)
            for (c = cols - 1; c >= 1; --c)
                moved[r][c] = dye[r][c] - cx * (dye[r][c] - dye[r][c - 1])
                                        - cy * (dye[r][c] - dye[r - 1][c]);
        for (r = 1; r != rows; ++r)
            for (c = 1; c != cols; ++c)
                dye[r][c] = moved[r][c];
    }

    double variance = 0;
    for (r = 0; r < rows; r++)
        for (c = 0; c < cols; c++)
            variance += dye[r][c] * dye[r][c];
    return variance;
}
