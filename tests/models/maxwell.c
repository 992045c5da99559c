/* Maxwell's equations on Yee's staggered grid, where each component has its own shape.
 * Only the transverse magnetic mode; the fields travel in a struct of flat arrays. */
#include <assert.h>
#include <stdlib.h>

typedef struct {
    int ni, nj;
    double *ez, *hx, *hy;
} Fields;

typedef enum { MAGNETIC, ELECTRIC, HALVES } Half;

static void advance(const Fields *f, Half half, const float *inverse_eps)
{
    const int ni = f->ni, nj = f->nj;
    switch (half) {
    case MAGNETIC:
        for (int i = 0; i < ni; i++)
            for (int j = 0; j < nj - 1; j++)
                f->hx[i * (nj - 1) + j] -= 0.5 * (f->ez[i * nj + j + 1] - f->ez[i * nj + j]);
        for (int i = 0; i < ni - 1; i++)
            for (int j = 0; j < nj; j++)
                f->hy[i * nj + j] += 0.5 * (f->ez[(i + 1) * nj + j] - f->ez[i * nj + j]);
        break;
    default:
        for (int i = 1; i < ni - 1; i++)
            for (int j = 1; j < nj - 1; j++)
                f->ez[i * nj + j] += 0.5f * inverse_eps[i * nj + j] *
                                     (f->hy[i * nj + j] - f->hy[(i - 1) * nj + j] -
                                      f->hx[i * (nj - 1) + j] + f->hx[i * (nj - 1) + j - 1]);
    }
}

double maxwell(int nt, int ni, int nj, const float *inverse_eps, double *ez)
{
    assert(ni > 1 && nj > 1);
    Fields f = {ni, nj, ez, calloc(ni * (nj - 1), sizeof(double)),
                calloc((ni - 1) * nj, sizeof(double))};
    double exposure = 0;
    for (int t = 0; t < nt; t++) {
        for (Half half = MAGNETIC; half < HALVES; half++)
            advance(&f, half, inverse_eps);
        for (int i = ni / 4; i < ni / 2; i++)
            exposure += ez[i * nj + nj / 2] * ez[i * nj + nj / 2];
    }
    free(f.hx);
    free(f.hy);
    return exposure;
}
