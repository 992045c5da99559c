/* Winds from two satellite pictures: optical flow with Horn and Schunck's smoothness term and a
   robust data term, whose weight lags one sweep. In single precision, as pictures are.
   The cost is the misfit to a forecast wind, where there is cloud to follow. */
#include <math.h>

static float neighbours(int rows, int cols, float f[rows][cols], int r, int c)
{
    int up = r > 0 ? r - 1 : 0, down = r < rows - 1 ? r + 1 : r;
    int left = c > 0 ? c - 1 : 0, right = c < cols - 1 ? c + 1 : c;
    return (f[up][c] + f[down][c] + f[r][left] + f[r][right]) / 6 +
           (f[up][left] + f[up][right] + f[down][left] + f[down][right]) / 12;
}

double cloud_motion(int sweeps, int rows, int cols, float smoothness, const float first[rows][cols],
                    const float second[rows][cols], const float forecast[rows][cols][2],
                    float u[rows][cols], float v[rows][cols])
{
    float ex[rows][cols], ey[rows][cols], et[rows][cols], ubar[rows][cols], vbar[rows][cols];
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++) {
            if (r == 0 || c == 0 || r == rows - 1 || c == cols - 1) {
                ex[r][c] = ey[r][c] = et[r][c] = 0;
                continue;
            }
            ex[r][c] =
                (first[r][c + 1] - first[r][c - 1] + second[r][c + 1] - second[r][c - 1]) / 4;
            ey[r][c] =
                (first[r + 1][c] - first[r - 1][c] + second[r + 1][c] - second[r - 1][c]) / 4;
            et[r][c] = second[r][c] - first[r][c];
        }

    for (int s = 0; s < sweeps; s++) {
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < cols; c++) {
                ubar[r][c] = neighbours(rows, cols, u, r, c);
                vbar[r][c] = neighbours(rows, cols, v, r, c);
            }
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < cols; c++) {
                float gx = ex[r][c], gy = ey[r][c];
                float old = gx * u[r][c] + gy * v[r][c] + et[r][c];
                float stiffness = smoothness * sqrtf(old * old + 0.01f);
                float pull = (gx * ubar[r][c] + gy * vbar[r][c] + et[r][c]) /
                             (stiffness + gx * gx + gy * gy);
                u[r][c] = ubar[r][c] - gx * pull;
                v[r][c] = vbar[r][c] - gy * pull;
            }
    }

    double misfit = 0;
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++) {
            float du = u[r][c] - forecast[r][c][0], dv = v[r][c] - forecast[r][c][1];
            misfit += first[r][c] * (du * du + dv * dv);
        }
    return misfit;
}
