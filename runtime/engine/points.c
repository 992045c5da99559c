/* Sources and receivers. Every rank learns all their places, so that serving them is a kernel like
 * any other, and joins the chain that computes the array. */
#include "points.h"

#include "reduce.h"

#include <stdlib.h>

enum { MOST_POINTS = 4096, EVERY_RANK = -1 };

typedef struct {
    long offset, iteration;
    char value[sizeof(double)];
} Point;

typedef struct {
    YlIndirectMode mode;
    YlType type;
    int rank;
    YlBox whole;
    Point *points; /* by offset, and then by iteration */
    long count;
} Points;

void yl_add_element(YlType type, void *element, const void *value)
{
    if (type == YL_DOUBLE)
        *(double *)element += *(const double *)value;
    else if (type == YL_FLOAT)
        *(float *)element += *(const float *)value;
    else if (yl_type_size(type) == sizeof(long))
        *(long *)element += *(const long *)value;
    else
        *(int *)element += *(const int *)value;
}

static Point *first_from(const Points *list, long offset)
{
    long lo = 0;
    for (long hi = list->count; lo < hi;)
        if (list->points[(lo + hi) / 2].offset < offset)
            lo = (lo + hi) / 2 + 1;
        else
            hi = (lo + hi) / 2;
    return list->points + lo;
}

/* Tiles that overlap may share `out`, so each element is stored once, with its final value. */
static void apply_in_row(const Points *list, long start, long length, const char *in, char *out)
{
    const Point *point = first_from(list, start), *end = first_from(list, start + length);
    long size = (long)yl_type_size(list->type), done = 0;
    while (point < end) {
        long offset = point->offset, at = (offset - start) * size;
        union {
            double real;
            float single;
            long wide;
            int narrow;
        } element;
        memcpy(&element, in + at, size);
        for (; point < end && point->offset == offset; point++)
            if (list->mode == YL_ADD)
                yl_add_element(list->type, &element, point->value);
            else
                memcpy(&element, point->value, size);
        if (in != out)
            memcpy(out + done, in + done, at - done);
        memcpy(out + at, &element, size);
        done = at + size;
    }
    if (in != out)
        memcpy(out + done, in + done, length * size - done);
}

static void apply_in_box(const YlBox *box, const YlView *views, const void *scalars)
{
    const Points *list = scalars;
    int last = list->rank - 1;
    size_t size = yl_type_size(list->type);
    FOR_POINTS (row, box, last)
        apply_in_row(list, box_ordinal(&list->whole, list->rank, row),
                     box->hi[last] - box->lo[last], view_at(&views[1], list->rank, size, row),
                     view_at(&views[0], list->rank, size, row));
}

static void sample_box(const YlBox *box, const YlView *views, const void *scalars)
{
    const Points *list = scalars;
    int last = list->rank - 1;
    long size = (long)yl_type_size(list->type);
    FOR_POINTS (row, box, last) {
        long start = box_ordinal(&list->whole, list->rank, row);
        const char *in = view_at(views, list->rank, size, row);
        const Point *end = first_from(list, start + box->hi[last] - box->lo[last]);
        for (Point *point = first_from(list, start); point < end; point++)
            memcpy(point->value, in + (point->offset - start) * size, size);
    }
}

/* One rank has sampled each point, and the others hold zeros. */
static void deliver_samples(YlEngine *engine, YlField *values, void *samples)
{
    Points *list = samples;
    size_t size = yl_type_size(list->type);
    char *numbers = yl_allocate(list->count * size);
    for (const Point *point = list->points; point < list->points + list->count; point++)
        memcpy(numbers + point->iteration * size, point->value, size);
    yl_reduce_all(engine, numbers, (int)(list->count * size), MPI_BYTE, MPI_BOR);
    Storage all = yl_storage_packed(numbers, values->space.rank, size, &values->space.box);
    YlBox block = yl_field_block(values);
    values->storage = yl_field_storage(engine, values, NULL);
    yl_storage_copy(&values->storage, &all, &block);
    free(numbers);
    free(list);
}

static int by_place(const void *left, const void *right)
{
    const Point *a = left, *b = right;
    return a->offset != b->offset ? (a->offset > b->offset ? 1 : -1)
                                  : (int)(a->iteration - b->iteration);
}

bool yl_are_few_points(const YlEngine *engine, const YlField *array, const YlField *where)
{
    long count = box_volume(&where->space.box, where->space.rank);
    return array->is_pending && !where->is_pending && count <= MOST_POINTS &&
           yl_is_aside(engine, count);
}

static void take_values(YlEngine *engine, Points *list, YlField *values, const YlBox *iterations)
{
    size_t size = yl_type_size(list->type);
    char *numbers = yl_allocate(list->count * size);
    yl_field_collect(engine, values, iterations, EVERY_RANK, numbers);
    for (Point *point = list->points; point < list->points + list->count; point++)
        memcpy(point->value, numbers + point->iteration * size, size);
    free(numbers);
}

/* In one allocation. `bounds` gets a box around them. */
static Points *list_points(YlEngine *engine, YlIndirectMode mode, const YlField *array,
                           YlField *where, YlBox *bounds)
{
    const Space *space = &array->space;
    long count = box_volume(&where->space.box, where->space.rank);
    long *places = yl_allocate(count * sizeof(long));
    yl_field_collect(engine, where, &where->space.box, EVERY_RANK, places);
    Points *list = yl_allocate(sizeof *list + count * sizeof(Point));
    *list = (Points){mode, array->type, space->rank, space->box, (Point *)(list + 1), count};
    *bounds = (YlBox){0};
    for (long k = 0; k < count; k++) {
        list->points[k] = (Point){places[k] - 1, k, {0}};
        if (!places[k])
            continue;
        YlBox cell = {0};
        box_unravel(&space->box, space->rank, places[k] - 1, cell.lo);
        for (int d = 0; d < space->rank; d++)
            cell.hi[d] = cell.lo[d] + 1;
        box_cover(bounds, &cell, space->rank);
    }
    free(places);
    qsort(list->points, count, sizeof(Point), by_place);
    return list;
}

void yl_launch_points(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                      YlField *where)
{
    static const YlPort ports[] = {OWN_PORT(YL_WRITE, 0), OWN_PORT(YL_READ, 0),
                                   OWN_PORT(YL_HOME, 0)};
    static const YlKernel appliers[] =
        OWN_KERNELS(apply_in_box, Points, ports, true, .operations = 0);
    static const YlKernel samplers[] =
        OWN_KERNELS(sample_box, Points, yl_sink_ports, true, .operations = 0);
    const YlArgument arguments[] = {{.field = array}, {.field = array}, {.field = array}};
    YlBox bounds;
    Points *list = list_points(engine, mode, *array, where, &bounds);
    if (mode == YL_GATHER) {
        yl_launch(engine, &samplers[list->rank - 1], &bounds, arguments, list);
        yl_assign(engine, values, yl_field_on(engine, &where->space, list->type));
        yl_follow(engine, (Follower){.field = yl_field_share(*values), deliver_samples, list});
        return;
    }
    take_values(engine, list, *values, &where->space.box);
    Launch *launch = yl_launch_bind(engine, &appliers[list->rank - 1], &bounds, arguments, list);
    launch->belongings = list;
    yl_launch_submit(engine, launch);
}
