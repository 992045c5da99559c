#include "assimilate/correlation.h"

#include "jobs/algebra.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One line of cells, from `from` up to `to` in the array's own indices. NaN marks invalid ones. */
typedef struct {
    const YlPass *pass;
    bool is_transposed;
    long extent, from, to;
    long own_from, own_to; /* the part to compute */
    double *in, *out;      /* both start at `from` */
} Line;

static long clamp(long value, long low, long high)
{
    return value < low ? low : value > high ? high : value;
}

static void add_ends(const Line *line, long from, long to, long first, long last)
{
    const YlPass *pass = line->pass;
    const long ends[] = {0, line->extent - 1};
    for (int side = 0; side < 2; side++) {
        long end = ends[side];
        if (end < from || end >= to)
            continue;
        for (long i = clamp(end - pass->reach, from, to); i < to && i <= end + pass->reach; i++) {
            long target = line->is_transposed ? end : i, source = line->is_transposed ? i : end;
            if (target >= first && target < last)
                line->out[target - line->from] +=
                    pass->end[labs(i - end)] * line->in[source - line->from];
        }
    }
}

/* Each cell adds its terms from left to right, wherever its block begins. */
static void smooth_run(const Line *line, long from, long to)
{
    long first = clamp(line->own_from, from, to), last = clamp(line->own_to, from, to);
    long reach = clamp(line->pass->reach, 0, to - from);
    double *restrict out = line->out;
    const double *restrict in = line->in;
    for (long k = -reach; k <= reach; k++) {
        double weight = line->pass->inner[labs(k)];
        long start = clamp(from - k, first, last) - line->from;
        long stop = clamp(to - k, first, last) - line->from;
#pragma omp simd
        for (long i = start; i < stop; i++)
            out[i] += weight * in[i + k];
    }
    add_ends(line, from, to, first, last);
}

static void smooth_line(const Line *line)
{
    memset(line->out, 0, (line->to - line->from) * sizeof(double));
    for (long from = line->from, to = from; from < line->to; from = ++to) {
        while (to < line->to && !isnan(line->in[to - line->from]))
            to++;
        if (to > from)
            smooth_run(line, from, to);
    }
}

static void smooth_lines(Line line, int rank, int d, const YlBlock *source, const YlBlock *target)
{
    YlBox starts = target->box;
    starts.hi[d] = starts.lo[d] + 1;
    long count = yl_box_size(rank, &starts), length = line.to - line.from;
    line.in = yl_zeroed(2 * length, sizeof(double));
    line.out = line.in + length;
#pragma omp for
    for (long n = 0; n < count; n++) {
        YlSlab start = yl_slab_at(rank, &starts, n, n + 1);
        double *to = yl_block_at(target, YL_DOUBLE, rank, start.box.lo);
        start.box.lo[d] = line.from;
        const double *from = yl_block_at(source, YL_DOUBLE, rank, start.box.lo);
        for (long i = 0; i < length; i++)
            line.in[i] = from[i * source->strides[d]];
        smooth_line(&line);
        for (long i = line.own_from; i < line.own_to; i++)
            to[(i - line.own_from) * target->strides[d]] = line.out[i - line.from];
    }
    free(line.in);
}

static void smooth(const YlCorrelation *correlation, const YlPass *pass, int d, bool is_transposed,
                   YlValue *value)
{
    const YlProblem *problem = correlation->problem;
    const YlShape *shape = &problem->shapes[correlation->parameter];
    YlBlock source =
        yl_grow_block(problem, shape, correlation->owners, value->field, d, pass->reach);
    YlBlock target = yl_field_write(problem->engine, &value->field);
    Line line = {pass,
                 is_transposed,
                 shape->extents[d],
                 source.box.lo[d],
                 source.box.hi[d],
                 target.box.lo[d],
                 .own_to = target.box.hi[d]};
    if (yl_box_size(shape->rank, &target.box) > 0) {
#pragma omp parallel
        smooth_lines(line, shape->rank, d, &source, &target);
    }
    free(source.data);
}

static void mark_invalid(const YlSpan *span, const double *constants)
{
    (void)constants;
    for (long i = 0; i < span->size; i++)
        span->out[i] = span->in[1][i] > 0 ? span->in[0][i] : NAN;
}

/* constants[0] is what invalid cells get. */
static void scale_valid(const YlSpan *span, const double *constants)
{
    for (long i = 0; i < span->size; i++)
        span->out[i] = span->in[1][i] > 0 ? span->in[0][i] * span->in[1][i] : constants[0];
}

static void inverse_root(const YlSpan *span, const double *constants)
{
    (void)constants;
    for (long i = 0; i < span->size; i++)
        span->out[i] = span->in[0][i] > 0 ? 1 / sqrt(span->in[0][i]) : NAN;
}

void yl_correlate(YlCorrelation *correlation, YlValue *value, bool is_transposed)
{
    const YlProblem *problem = correlation->problem;
    int p = correlation->parameter, rank = problem->shapes[p].rank;
    for (int k = 0; k < rank; k++) {
        int d = is_transposed ? rank - 1 - k : k;
        YlPass *pass = &correlation->passes[d];
        if (pass->reach == 0)
            continue;
        yl_map(problem, p, is_transposed ? scale_valid : mark_invalid, &(double){NAN}, value,
               YL_OPERANDS(value, &pass->scale));
        smooth(correlation, pass, d, is_transposed, value);
        if (!is_transposed)
            yl_map(problem, p, scale_valid, &(double){0}, value, YL_OPERANDS(value, &pass->scale));
    }
}

static double gaussian(long distance, double width)
{
    return exp(-((double)distance / width) * ((double)distance / width));
}

/* Weights exp(-k^2 / L^2) give the correlation exp(-r^2 / 2 L^2), but for L near a cell or
 * below; so the width is tuned to give neighbours their exact correlation. */
static double tuned_width(double length, long reach)
{
    double low = length, high = 2 * length + 0.5;
    for (int step = 0; step < 50; step++) {
        double width = (low + high) / 2, same = 0, next = 0;
        for (long k = -reach; k <= reach; k++) {
            same += gaussian(k, width) * gaussian(k, width);
            next += gaussian(k, width) * gaussian(k + 1, width);
        }
        *(next / same < exp(-0.5 / length / length) ? &low : &high) = width;
    }
    return low;
}

/* The first and last cells stand for all those beyond the array, so that the correlation keeps
 * its shape up to the edge. `squares` gets the weights that sum the squares of the pass's. */
static void make_weights(YlSession *session, double length, long extent, YlPass *pass,
                         YlPass *squares)
{
    long reach = (long)ceil(2.6 * length) + 1;
    double width = length < 3 ? tuned_width(length, reach) : length, beyond = 0;
    double *weights = yl_keep(session, 4 * (reach + 1), sizeof(double));
    *pass = (YlPass){clamp(reach, 0, extent - 1), weights, .end = weights + reach + 1};
    *squares = (YlPass){pass->reach, weights + 2 * (reach + 1), .end = weights + 3 * (reach + 1)};
    for (long k = reach; k >= 0; k--) {
        pass->inner[k] = gaussian(k, width);
        squares->inner[k] = pass->inner[k] * pass->inner[k];
        squares->end[k] = beyond;
        beyond += squares->inner[k];
        pass->end[k] = sqrt(beyond) - pass->inner[k];
    }
}

YlCorrelation *yl_correlation_new(const YlProblem *problem, int parameter, const double *lengths,
                                  YlValue *valid)
{
    const YlShape *shape = &problem->shapes[parameter];
    YlCorrelation *correlation = yl_keep(problem->session, 1, sizeof *correlation);
    *correlation =
        (YlCorrelation){problem, parameter, .owners = yl_find_owners(problem, valid->field)};
    for (int d = 0; d < shape->rank; d++) {
        if (lengths[d] == 0 || shape->extents[d] < 2)
            continue;
        YlPass *pass = &correlation->passes[d], squares;
        make_weights(problem->session, lengths[d], shape->extents[d], pass, &squares);
        yl_map(problem, parameter, mark_invalid, NULL, &pass->scale, YL_OPERANDS(valid, valid));
        smooth(correlation, &squares, d, false, &pass->scale);
        yl_map(problem, parameter, inverse_root, NULL, &pass->scale, YL_OPERANDS(&pass->scale));
    }
    return correlation;
}

void yl_correlation_end(YlCorrelation *correlation)
{
    for (int d = 0; correlation && d < YL_MAX_RANK; d++)
        yl_field_release(correlation->problem->engine, correlation->passes[d].scale.field);
}
