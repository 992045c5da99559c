/* Minima and maxima of distributed fields. Each keeps its first place, on any layout. */
#include "reduce.h"
#include "yaolayout/vectors.h"

#include <math.h>

/* The greatest of sign * term so far, and its first place in row-major order. */
typedef struct {
    _Alignas(64) double value;
    long place;
} Leader;

typedef struct {
    Leader *by_thread;
    int threads, rank, sign, steps[YL_MAX_RANK];
    YlBox box;
} Search;

static void offer(Leader *leader, double value, long place)
{
    if (value > leader->value || (value == leader->value && place < leader->place))
        *leader = (Leader){value, place};
}

YL_INLINE yl_doubleN greater_lanes(yl_doubleN own, yl_doubleN best)
{
    return YL_BY_LANE(doubleN, own[lane] > best[lane] ? own[lane] : best[lane]);
}

/* The greatest of sign * value. NaN never is. */
static double greatest_of(const double *values, long count, double sign)
{
    enum { CHAINS = 4, LANES = YL_LANES_N };
    yl_doubleN best[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        best[c] = YL_SPREAD(doubleN, -INFINITY);
    long k = 0;
    for (; k + (long)CHAINS * LANES <= count; k += (long)CHAINS * LANES) {
#pragma GCC unroll 4
        for (long c = 0; c < CHAINS; c++) {
            yl_doubleN own = sign * YL_LOAD(doubleN, values[k + c * LANES]);
            best[c] = greater_lanes(own, best[c]);
        }
    }
#pragma GCC unroll 4
    for (int c = 1; c < CHAINS; c++)
        best[0] = greater_lanes(best[c], best[0]);
    double greatest = -INFINITY;
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        greatest = yl_max_double(greatest, best[0][lane]);
    for (; k < count; k++)
        greatest = yl_max_double(greatest, sign * values[k]);
    return greatest;
}

/* The first place of `wanted`, which must be there. */
static long place_of(const double *values, long count, double wanted)
{
    long first = count, k = count;
    for (; k % YL_LANES_N; k--)
        first = values[k - 1] == wanted ? k - 1 : first;
    yl_longN firsts = YL_SPREAD(longN, first);
    for (k -= YL_LANES_N; k >= 0; k -= YL_LANES_N)
        firsts =
            yl_select_longN(YL_LOAD(doubleN, values[k]) == wanted, YL_COUNT(longN, N, k), firsts);
    for (int lane = 0; lane < YL_LANES_N; lane++)
        first = least(first, firsts[lane]);
    return first;
}

/* Only the first part of the row that holds its greatest is searched for the place. */
static void offer_row(Leader *leader, const double *values, long count, double sign, long start)
{
    enum { PART = 256 };
    double best = -INFINITY;
    long from = 0;
    for (long at = 0; at < count; at += PART) {
        double own = greatest_of(values + at, least(PART, count - at), sign);
        from = own > best ? at : from;
        best = yl_max_double(best, own);
    }
    if (best == -INFINITY || best < leader->value ||
        (best == leader->value && leader->place < start))
        return;
    long k = from + place_of(values + from, least(PART, count - from), sign * best);
    offer(leader, sign * values[k], start + k);
}

static void search_row(const Search *search, const double *values, const long *first, long length)
{
    Leader *leader = &search->by_thread[own_thread(search->threads)];
    const YlBox *whole = &search->box;
    int last = search->rank - 1;
    long start = box_ordinal(whole, search->rank, first), step = search->steps[last],
         skipped = first[last] - whole->lo[last];
    for (int d = 0; d < last; d++)
        if ((first[d] - whole->lo[d]) % search->steps[d])
            return;
    Leader own = *leader;
    if (step == 1)
        offer_row(&own, values, length, search->sign, start);
    else
        for (long k = round_up(skipped, step) - skipped; k < length; k += step)
            offer(&own, search->sign * values[k], start + k);
    *leader = own;
}

static void search_rows(const YlBox *box, const YlView *views, const void *scalars)
{
    const Search *search = scalars;
    int last = search->rank - 1;
    FOR_POINTS (row, box, last)
        search_row(search, view_at(views, search->rank, sizeof(double), row), row,
                   box->hi[last] - box->lo[last]);
}

double yl_local_extreme(YlEngine *engine, YlField **terms, int sign, long *place)
{
    static const YlKernel kernels[] =
        OWN_KERNELS(search_rows, Search, yl_sink_ports, false, .sums = 0.5);
    Leader by_thread[engine->threads];
    for (int thread = 0; thread < engine->threads; thread++)
        by_thread[thread] = (Leader){-INFINITY, FAR};
    Search search = {by_thread, engine->threads, (*terms)->space.rank, sign,
                     .box = (*terms)->space.box};
    memcpy(search.steps, (*terms)->steps, sizeof search.steps);
    yl_launch_sink(engine, kernels, *terms, &search);
    yl_clear(engine, terms); /* so that they need not be stored */
    yl_engine_finish(engine);
    for (int thread = 1; thread < engine->threads; thread++)
        offer(by_thread, by_thread[thread].value, by_thread[thread].place);
    *place = by_thread->place;
    return by_thread->value;
}

typedef struct {
    double value;
    long place;
} Bid;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature */
static void keep_highest(void *others, void *kept, int *count, MPI_Datatype *type)
{
    (void)type;
    const Bid *other = others;
    for (Bid *bid = kept; bid < (Bid *)kept + *count; bid++, other++)
        if (other->value > bid->value || (other->value == bid->value && other->place < bid->place))
            *bid = *other;
}

bool yl_extreme(YlEngine *engine, YlField **terms, int sign, double *best, long *position)
{
    const Space space = (*terms)->space;
    long place = FAR;
    if ((*terms)->renumbered)
        yl_engine_finish(engine);
    double own = (*terms)->renumbered ? engine->mesh->extreme(engine, *terms, sign, &place)
                                      : yl_local_extreme(engine, terms, sign, &place);
    /* Zeros of both signs are equal, so the winner's sign travels with its place. */
    Bid bid = {own, 2 * place + (signbit(own) != 0)};
    MPI_Datatype type;
    MPI_Op highest;
    yl_check_mpi(MPI_Type_contiguous(sizeof bid, MPI_BYTE, &type));
    yl_check_mpi(MPI_Type_commit(&type));
    yl_check_mpi(MPI_Op_create(keep_highest, true, &highest));
    yl_reduce_all(engine, &bid, 1, type, highest);
    yl_check_mpi(MPI_Op_free(&highest));
    yl_check_mpi(MPI_Type_free(&type));
    if (bid.value == -INFINITY || bid.value <= sign * *best)
        return false;
    *best = sign * copysign(bid.value, bid.place % 2 ? -1 : 1);
    box_unravel(&space.box, space.rank, bid.place / 2, position);
    return true;
}
