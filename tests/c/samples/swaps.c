#include "cases.h"

static void step(int ny, int nx, const double *u, double *v)
{
    INNER v[j * nx + i] = 0.3 * u[j * nx + i - 1] + 0.6 * u[(j + 1) * nx + i];
}
static double *copy_of(int n, const double *u) { return memcpy(malloc(n * sizeof *u), u, n * sizeof *u); }
static void exchange(double **p, double **q) { double *r = *p; *p = *q; *q = r; }

FLAT_CASE(arguments_swapped)
{
    EACH(t, nt) { step(ny, nx, a, b); SWAP(a, b); }
    return a[nx + 1];
}

FLAT_CASE(copied_back_if_odd)
{
    double *work = copy_of(ny * nx, a), *cur = a, *next = work;
    EACH(t, nt) { step(ny, nx, cur, next); exchange(&cur, &next); }
    if (cur != a) memcpy(a, cur, ny * nx * sizeof *a);
    b[0] = work[nx + 1];
    free(work);
    return 0;
}

CASE(three_levels)
{
    double third[ny][nx], (*old)[nx] = a, (*cur)[nx] = b, (*new)[nx] = third, (*spare)[nx];
    memset(third, 0, sizeof third);
    EACH(t, nt) {
        INNER new[j][i] = 2 * cur[j][i - 1] - old[j][i];
        spare = old, old = cur, cur = new, new = spare;
    }
    return cur[1][1] + 2 * third[1][2];
}

FLAT_CASE(chosen_by_parity)
{
    EACH(t, nt) {
        double *from = t % 2 ? b : a, *to = (t + 1) % 2 ? b : a;
        step(ny, nx, from, to);
    }
    EACH(t, nt) {
        double *from, *to;
        if (t & 1) from = a, to = b; else from = b, to = a;
        step(ny, nx, from, to);
    }
    return (nt % 2 == 0 ? a : b)[nx + 2];
}

FLAT_CASE(table_of_levels)
{
    double *level[2] = {a, b};
    int now = 0;
    EACH(t, nt) step(ny, nx, level[t % 2], level[(t + 1) % 2]);
    EACH(t, nt) { step(ny, nx, level[now], level[1 - now]); now = 1 - now; }
    EACH(t, nt) { step(ny, nx, level[0], level[1]); SWAP(level[0], level[1]); }
    return level[now][nx + 1];
}

FLAT_CASE(table_allocated_in_a_loop)
{
    double *level[3];
    EACH(k, 3) level[k] = copy_of(ny * nx, k ? a : b);
    EACH(t, nt) {
        step(ny, nx, level[1], level[2]);
        double *oldest = level[0];
        EACH(k, 2) level[k] = level[k + 1];
        level[2] = oldest;
    }
    return level[0][nx + 1] + 2 * level[1][nx + 1];
}

FLAT_CASE(swap_then_break)
{
    double *u = a, *v = b;
    for (int t = 0; t < 9; t++) {
        step(ny, nx, u, v);
        if (t != 1) SWAP(u, v);
        if (t >= nt) break;
    }
    return u[nx + 1];
}

static void relax(int count, int ny, int nx, double *u)
{
    double *own = copy_of(ny * nx, u), *from = u, *to = own;
    while (count-- > 0) { step(ny, nx, from, to); SWAP(from, to); }
    if (from != u) memcpy(u, from, ny * nx * sizeof *u);
    free(own);
}
FLAT_CASE(swaps_inside_a_helper)
{
    EACH(t, nt) { relax(t, ny, nx, a); step(ny, nx, a, b); relax(3, ny, nx, b); }
    return 0;
}

typedef struct { int ny, nx; double *u, time; } Field;
static Field *field_new(int ny, int nx, const double *u)
{
    Field *f = malloc(sizeof *f);
    *f = (Field){ny, nx, copy_of(ny * nx, u)};
    return f;
}
static void advance(const Field *f, Field *g) { step(f->ny, f->nx, f->u, g->u); g->time = f->time + 1; }

FLAT_CASE(structs_swapped)
{
    Field *f = field_new(ny, nx, a), *g = field_new(ny, nx, b), p = {ny, nx, a}, q = {ny, nx, b};
    EACH(t, nt) { advance(f, g); SWAP(f, g); }
    EACH(t, nt) { advance(&p, &q); SWAP(p, q); }
    return f->u[nx + 1] + f->time + 3 * g->time + p.u[nx + 2] + q.time;
}

CASE(arrays_of_structs_swapped)
{
    struct cell { double f[2]; } *now = calloc(nx, sizeof *now), *next = calloc(nx, sizeof *next);
    EACH(t, nt) {
        EACH(i, nx) EACH(k, 2) next[i].f[k] = now[(i + k) % nx].f[1 - k] + a[k][i];
        SWAP(now, next);
    }
    EACH(i, nx) b[0][i] = now[i].f[0];
    return 0;
}

FLAT_CASE(renewed_each_step)
{
    double *u = copy_of(ny * nx, a);
    EACH(t, nt) {
        double *v = calloc(ny * nx, sizeof *v);
        step(ny, nx, u, v);
        free(u);
        u = v;
    }
    return u[nx + 1];
}

typedef struct { double *now, *next; } Levels;
static void until_done(Levels *s, int count, int ny, int nx)
{
    for (;;) {
        step(ny, nx, s->now, s->next);
        if (count-- <= 0) break;
        SWAP(s->now, s->next);
    }
}
FLAT_CASE(members_swapped_by_a_helper)
{
    Levels s = {a, b};
    EACH(t, nt) { until_done(&s, t, ny, nx); a[nx + 1] += s.now[nx + 2]; }
    until_done(&s, nt, ny, nx);
    return s.next[nx + 1] - 2 * b[nx + 1];
}

static double *newest(double *u, double *v, int count, int ny, int nx)
{
    EACH(t, count) { step(ny, nx, u, v); SWAP(u, v); if (u[nx + 1] < 0.7) return u; }
    return u;
}
FLAT_CASE(swapped_pointer_returned)
{
    double *result = newest(a, b, nt, ny, nx), *spare = NULL;
    if (nt > 2) spare = copy_of(ny * nx, result);
    EACH(t, 2) result = newest(result, result == a ? b : a, t + 1, ny, nx);
    return result[nx + 1] + (spare ? spare[nx + 1] : 0) + a[nx + 3];
}

FLAT_CASE(offset_pointers_swapped)
{
    double *u = a + nx, *v = b + nx, *w = copy_of(ny * nx, a) + 1;
    EACH(t, nt) { EACH(i, nx) v[i] = u[i - nx] + u[i]; SWAP(u, v); }
    EACH(t, nt) { w[-1] += u[0]; u[1] = w[0] * 2; SWAP(u, w); }
    return u[0] + 2 * w[-1];
}
