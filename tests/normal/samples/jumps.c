/* Early exits and jumps. tests/unit/normal_test.c explains the marked lines. */

static double limited(double a, double b)
{
    if (a * b <= 0.9)
        return 0.0;
    if (a > b) {
        if (a > 1.2)
            return b;
        a *= 2;
    }
    return a + b;
}

//! returns | for i = 1 .. n - 1 | no skip | no while
void returns(int n, double a[n])
{
    for (int i = 1; i < n; i++)
        a[i] = limited(a[i - 1], a[i]);
}

//! continues | for i = 0 .. n - 1 | no skip | no while
void continues(int n, const int kind[n], double a[n])
{
    for (int i = 0; i < n; i++) {
        if (a[i] < 0.6)
            continue;
        switch (kind[i]) {
        case 0:
            a[i] = -a[i];
            break;
        case 1:
            a[i] += 1;
            /* fall through */
        case 5:
            a[i] *= 2;
            continue;
        default:
            a[i] = 3;
        }
        a[i] += 0.25;
    }
}

//! breaks | for j = 0 .. ny - 1 | for i = 0 .. nx - 1
double breaks(int ny, int nx, double a[ny][nx])
{
    int total = 0;
    for (int j = 0; j < ny; j++) {
        int i;
        for (i = 0; i < nx; i++) {
            if (a[j][i] > 1.4)
                break;
            a[j][i] = 0;
            if (i && a[j][nx - i] < 0.55)
                break;
        }
        total += i;
    }
    return total;
}

//! leaves_nest
double leaves_nest(int ny, int nx, double a[ny][nx])
{
    double sum = 0;
    for (int j = 0; j < ny; j++) {
        for (int i = 0; i < nx; i++) {
            if (a[j][i] > 1.49)
                return -sum;
            if (a[j][i] < 0.6)
                goto next_row;
            if (sum > 30)
                goto done;
            sum += a[j][i];
        }
        a[j][0] = sum;
    next_row:;
    }
    sum *= 2;
done:
    return sum;
}

//! goto_loops | for i = 1 .. n | for k = 0 .. yl_max\(n - 1, 0\) | no while
void goto_loops(int n, double a[n])
{
    int i = 1, k = 0;
L10:
    if (i > n)
        goto L20;
    a[i - 1] += i;
    ++i;
    goto L10;
L20:
    a[k] *= 2;
    if (++k < n)
        goto L20;
}

//! enters_blocks
double enters_blocks(int n, double a[n])
{
    int i = 0;
    if (a[0] > 1)
        goto middle;
    if (a[1] > 1)
        goto other;
    while (i < n - 1) {
        a[i] += 1;
    middle:
        if (a[i] > 2) {
            a[i] -= 1.75;
        } else {
            i++;
        other:
            a[i] *= 1.5;
        }
    }
    return i;
}

//! triangle_by_break | for j = 0 .. (i|yl_min) | no while
void triangle_by_break(int n, double a[n][n])
{
    for (int i = 0;; i++) {
        if (i >= n)
            break;
        for (int j = 0; j < n; j++) {
            if (j > i)
                break;
            a[i][j] = a[j][i];
        }
    }
}

static int first_above(int n, const double *row, double level)
{
    for (int i = 0; i < n; i++)
        if (row[i] > level)
            return i;
    return -1;
}

//! searches | for j = 0 .. ny - 1 | no \)\n  \w+ = 0\n
void searches(int ny, int nx, const double a[ny][nx], int found[ny])
{
    for (int j = 0; j < ny; j++)
        found[j] = first_above(nx, a[j], 1.4);
}

//! columns | for k = 0 .. nz - 1 | for \w+ = 1 .. 20 | no while
void columns(int nz, int nx, const double wet[nz][nx], double a[nz][nx], double root[nx])
{
    for (int i = 0; i < nx; i++) {
        int k = 0;
        while (k < nz && wet[k][i] > 0.7) {
            a[k][i] += i;
            k++;
        }
        root[i] = k + 1;
        for (int pass = 1; pass <= 20; pass++) {
            double change = (root[i] * root[i] - k - 1) / (2 * root[i]);
            root[i] -= change;
            if (change < 1e-9)
                break;
        }
    }
}

//! converges | time loop while
int converges(int n, double a[n])
{
    int pass;
    for (pass = 0; pass < 50; pass++) {
        for (int i = 1; i < n; i++)
            a[i] = 0.5 * a[i - 1];
        if (a[n - 1] < 0.01)
            break;
    }
    a[0] = pass;
    return 0;
}
