#include "assimilate/watcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double least_valid_weight = 1e-3;

static const YlShape *shape_of(const YlWatcher *watcher)
{
    return &watcher->problem->shapes[watcher->parameter];
}

static const YlOwner *own(const YlWatcher *watcher)
{
    return &watcher->owners[watcher->problem->session->rank];
}

/* Finds the indices of a position, and says whether the box holds them. */
static bool holds(const YlShape *shape, const YlBox *box, long position, long *index)
{
    bool is_inside = true;
    for (int d = shape->rank - 1; d >= 0; d--) {
        index[d] = d ? position % shape->extents[d] : position;
        position = d ? position / shape->extents[d] : 0;
        is_inside &= index[d] >= box->lo[d] && index[d] < box->hi[d];
    }
    return is_inside;
}

/* NULL if another rank has it. */
static void *element(const YlWatcher *watcher, const YlBlock *block, YlType type, long position)
{
    long index[YL_MAX_RANK];
    const YlShape *shape = shape_of(watcher);
    return holds(shape, &block->box, position, index) ? yl_block_at(block, type, shape->rank, index)
                                                      : NULL;
}

static double value_at(const void *data, YlType type)
{
    return type == YL_FLOAT ? *(const float *)data : *(const double *)data;
}

static int owner_of(const YlWatcher *watcher, long position)
{
    long index[YL_MAX_RANK];
    int rank = 0;
    while (!watcher->owners[rank].is_first_copy ||
           !holds(shape_of(watcher), &watcher->owners[rank].box, position, index))
        rank++;
    return rank;
}

typedef struct {
    int *counts, *starts;
    int total;
} Shares;

static Shares shares_of(int *counts, int ranks)
{
    Shares shares = {.counts = counts, .starts = yl_zeroed(ranks, sizeof(int))};
    for (int r = 0; r < ranks; r++) {
        shares.starts[r] = shares.total;
        shares.total += counts[r];
    }
    return shares;
}

/* Collective. Gets the values at `count` positions from the ranks that own them. */
static void fetch(const YlWatcher *watcher, const YlBlock *block, YlType type, int count,
                  const long *positions, double *values)
{
    const YlSession *session = watcher->problem->session;
    int *counts = yl_zeroed(3 * (size_t)session->ranks, sizeof(int));
    int *slots = yl_zeroed(count, sizeof(int)), *filled = counts + 2 * session->ranks;
    for (int i = 0; i < count; i++)
        counts[slots[i] = owner_of(watcher, positions[i])]++;
    yl_require_mpi(
        MPI_Alltoall(counts, 1, MPI_INT, counts + session->ranks, 1, MPI_INT, session->comm));
    Shares mine = shares_of(counts, session->ranks);
    Shares theirs = shares_of(counts + session->ranks, session->ranks);
    long *asked = yl_zeroed((size_t)count + theirs.total, sizeof(long)), *wanted = asked + count;
    double *got = yl_zeroed((size_t)count + theirs.total, sizeof(double)), *given = got + count;
    for (int i = 0; i < count; i++) {
        slots[i] = mine.starts[slots[i]] + filled[slots[i]]++;
        asked[slots[i]] = positions[i];
    }
    yl_require_mpi(MPI_Alltoallv(asked, mine.counts, mine.starts, MPI_LONG, wanted, theirs.counts,
                                 theirs.starts, MPI_LONG, session->comm));
    for (int i = 0; i < theirs.total; i++)
        given[i] = value_at(element(watcher, block, type, wanted[i]), type);
    yl_require_mpi(MPI_Alltoallv(given, theirs.counts, theirs.starts, MPI_DOUBLE, got, mine.counts,
                                 mine.starts, MPI_DOUBLE, session->comm));
    for (int i = 0; i < count; i++)
        values[i] = got[slots[i]];
    void *taken[] = {counts, slots, mine.starts, theirs.starts, asked, got};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        free(taken[i]);
}

typedef struct {
    YlObservation *first, *end;
} Range;

typedef void Visitor(YlObservation *observation, YlCorner *corners, const double *values);

/* Collective. Hands each observation the field's values at its corners. */
static void visit(const YlWatcher *watcher, Range range, YlField *field, YlType type,
                  Visitor *visitor)
{
    const YlProblem *problem = watcher->problem;
    field = yl_field_share(field);
    yl_field_home(problem->engine, &field, problem->model->parameters[watcher->parameter].array);
    YlBlock block = yl_field_read(problem->engine, field);
    int count = 0;
    for (const YlObservation *o = range.first; o < range.end; o++)
        count += o->is_on_seam ? o->corner_count : 0;
    long *positions = yl_zeroed(count, sizeof(long)), *position = positions;
    double *fetched = yl_zeroed(count, sizeof(double)), *next = fetched;
    for (const YlObservation *o = range.first; o < range.end; o++)
        for (int c = 0; o->is_on_seam && c < o->corner_count; c++)
            *position++ = watcher->corners[o->first_corner + c].position;
    fetch(watcher, &block, type, count, positions, fetched);
    for (YlObservation *o = range.first; o < range.end; o++) {
        YlCorner *corners = watcher->corners + o->first_corner;
        double values[1 << YL_MAX_RANK];
        for (int c = 0; c < o->corner_count; c++)
            values[c] = o->is_on_seam
                            ? *next++
                            : value_at(element(watcher, &block, type, corners[c].position), type);
        visitor(o, corners, values);
    }
    free(positions);
    free(fetched);
    yl_field_release(problem->engine, field);
}

static double interpolate(const YlObservation *observation, const YlCorner *corners,
                          const double *values)
{
    double sum = observation->corner_count ? 0 : NAN;
    for (int c = 0; c < observation->corner_count; c++)
        sum += corners[c].weight * values[c];
    return sum;
}

static void take_model(YlObservation *observation, YlCorner *corners, const double *values)
{
    observation->model = interpolate(observation, corners, values);
}

static void take_tangent(YlObservation *observation, YlCorner *corners, const double *values)
{
    observation->tangent = interpolate(observation, corners, values);
}

static void take_spread(YlObservation *observation, YlCorner *corners, const double *values)
{
    observation->spread = interpolate(observation, corners, values);
}

static void keep_valid(YlObservation *observation, YlCorner *corners, const double *values)
{
    int kept = 0;
    double total = 0;
    for (int c = 0; c < observation->corner_count; c++)
        if (values[c] != 0) {
            total += corners[c].weight;
            corners[kept++] = corners[c];
        }
    for (int c = 0; c < kept && kept < observation->corner_count; c++)
        corners[c].weight /= total;
    observation->corner_count = total < least_valid_weight ? 0 : kept;
    if (observation->corner_count == 0)
        observation->status = YL_ON_LAND;
}

static int compare_longs(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static YlObservation *first_from(const YlWatcher *watcher, long step)
{
    long low = 0, high = watcher->count;
    while (low < high) {
        long middle = (low + high) / 2;
        if (watcher->items[middle].step < step)
            low = middle + 1;
        else
            high = middle;
    }
    return watcher->items + low;
}

static Range range_at(const YlWatcher *watcher, long step)
{
    return (Range){first_from(watcher, step), first_from(watcher, step + 1)};
}

static bool wants(YlObserver *observer, long step)
{
    YlWatcher *watcher = (YlWatcher *)observer;
    watcher->last_step = step > watcher->last_step ? step : watcher->last_step;
    return bsearch(&step, watcher->steps, watcher->step_count, sizeof(long), compare_longs);
}

static void see(YlObserver *observer, long step, YlField *field, bool is_tangent)
{
    const YlWatcher *watcher = (YlWatcher *)observer;
    Range range = range_at(watcher, step);
    visit(watcher, range, field, watcher->problem->model->parameters[watcher->parameter].type,
          is_tangent ? take_tangent : take_model);
    if (is_tangent || !watcher->watch->is_first)
        return;
    for (YlObservation *o = range.first; o < range.end; o++) {
        o->background = o->model;
        if (o->status == YL_USED &&
            fabs(o->value - o->model) > watcher->watch->reject * hypot(o->error, o->spread))
            o->status = YL_REJECTED;
    }
}

static void force(YlObserver *observer, long step, YlField **adjoint)
{
    const YlWatcher *watcher = (YlWatcher *)observer;
    const YlProblem *problem = watcher->problem;
    const YlParameter *parameter = &problem->model->parameters[watcher->parameter];
    Range range = range_at(watcher, step);
    if (watcher->watch->weight == 0)
        return;
    yl_field_home(problem->engine, adjoint, parameter->array);
    YlBlock block = yl_field_write(problem->engine, adjoint);
    for (const YlObservation *o = range.first; o < range.end; o++) {
        double misfit = watcher->watch->is_linearised ? o->tangent : o->model - o->value;
        double push = watcher->watch->weight * (misfit / o->error / o->error);
        for (int c = 0; o->status == YL_USED && c < o->corner_count; c++) {
            const YlCorner *corner = &watcher->corners[o->first_corner + c];
            void *data = element(watcher, &block, parameter->type, corner->position);
            if (data && parameter->type == YL_FLOAT)
                *(float *)data += (float)(corner->weight * push);
            else if (data)
                *(double *)data += corner->weight * push;
        }
    }
}

YlWatcher *yl_watcher_new(const YlProblem *problem, const YlWatch *watch, int parameter)
{
    YlWatcher *watcher = yl_zeroed(1, sizeof *watcher);
    YlField *field = yl_new_field(problem, parameter, YL_DOUBLE);
    *watcher = (YlWatcher){{wants, see, force},
                           problem,
                           watch,
                           parameter,
                           yl_find_owners(problem, field),
                           .items = yl_zeroed(1, sizeof(YlObservation)),
                           .steps = yl_zeroed(1, sizeof(long))};
    yl_field_release(problem->engine, field);
    return watcher;
}

void yl_watcher_free(YlWatcher *watcher)
{
    if (!watcher)
        return;
    free(watcher->items);
    free(watcher->corners);
    free(watcher->steps);
    free(watcher);
}

static void note_step(YlWatcher *watcher, long step)
{
    long at = watcher->step_count;
    if (bsearch(&step, watcher->steps, at, sizeof(long), compare_longs))
        return;
    watcher->steps = yl_with_room(watcher->steps, at, 1, &watcher->step_capacity, sizeof(long));
    for (; at > 0 && watcher->steps[at - 1] > step; at--)
        watcher->steps[at] = watcher->steps[at - 1];
    watcher->steps[at] = step;
    watcher->step_count++;
}

void yl_watcher_add(YlWatcher *watcher, YlObservation observation, const YlStencil *stencil)
{
    note_step(watcher, observation.step);
    int here = 0;
    for (int c = 0; c < stencil->count; c++) {
        long index[YL_MAX_RANK];
        bool is_here = holds(shape_of(watcher), &own(watcher)->box, stencil->positions[c], index);
        observation.is_counted_here |= c == 0 && is_here && own(watcher)->is_first_copy;
        here += is_here;
    }
    if (here == 0)
        return;
    observation.is_on_seam = here < stencil->count;
    observation.position = stencil->positions[0];
    observation.first_corner = watcher->corner_count;
    observation.corner_count = stencil->count;
    observation.background = observation.model = NAN;
    watcher->items =
        yl_with_room(watcher->items, watcher->count, 1, &watcher->capacity, sizeof observation);
    watcher->items[watcher->count++] = observation;
    watcher->corners = yl_with_room(watcher->corners, watcher->corner_count, stencil->count,
                                    &watcher->corner_capacity, sizeof(YlCorner));
    for (int c = 0; c < stencil->count; c++)
        watcher->corners[watcher->corner_count++] =
            (YlCorner){stencil->positions[c], stencil->weights[c]};
}

static int compare_observations(const void *a, const void *b)
{
    const YlObservation *first = a, *second = b;
    return first->step != second->step ? compare_longs(&first->step, &second->step)
           : first->position != second->position
               ? compare_longs(&first->position, &second->position)
               : compare_longs(&first->number, &second->number);
}

/* The order does not depend on the layout, so neither do the sums that `force` makes. */
void yl_watcher_seal(YlWatcher *watcher, YlField *valid)
{
    Range all = {watcher->items, watcher->items + watcher->count};
    qsort(watcher->items, watcher->count, sizeof(YlObservation), compare_observations);
    YlCorner *corners = yl_zeroed(watcher->corner_count, sizeof *corners), *next = corners;
    for (YlObservation *o = all.first; o < all.end; next += o->corner_count, o++) {
        memcpy(next, watcher->corners + o->first_corner, o->corner_count * sizeof *corners);
        o->first_corner = next - corners;
    }
    free(watcher->corners);
    watcher->corners = corners;
    visit(watcher, all, valid, YL_DOUBLE, keep_valid);
}

void yl_watcher_set_spread(YlWatcher *watcher, YlField *spread)
{
    visit(watcher, (Range){watcher->items, watcher->items + watcher->count}, spread, YL_DOUBLE,
          take_spread);
}
