/* Sources and receivers. Every rank learns all their places, so that serving them is a kernel like
 * any other, and joins the chain that computes the array. */
#include "points.h"

#include "reduce.h"

#include <stdlib.h>

typedef struct {
    long position, iteration;
} Point;

typedef struct {
    YlPlaces places;
    Point points[]; /* by position, and then by iteration; the places' two lists follow */
} Points;

/* One rank has sampled each point, and the others hold zeros. */
static void deliver_samples(YlEngine *engine, YlField *values, void *samples)
{
    Points *list = samples;
    const YlPlaces *places = &list->places;
    size_t size = yl_type_size(places->type);
    char *numbers = yl_allocate(places->count * size);
    for (long k = 0; k < places->count; k++)
        memcpy(numbers + list->points[k].iteration * size, (char *)places->values + k * size, size);
    yl_reduce_all(engine, numbers, (int)(places->count * size), MPI_BYTE, MPI_BOR);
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
    return a->position != b->position ? (a->position > b->position ? 1 : -1)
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
    const YlPlaces *places = &list->places;
    size_t size = yl_type_size(places->type);
    char *numbers = yl_allocate(places->count * size);
    yl_field_collect(engine, values, iterations, EVERY_RANK, numbers);
    for (long k = 0; k < places->count; k++)
        memcpy((char *)places->values + k * size, numbers + list->points[k].iteration * size, size);
    free(numbers);
}

/* In one allocation. `bounds` gets a box around them. */
static Points *list_points(YlEngine *engine, YlIndirectMode mode, const YlField *array,
                           YlField *where, YlBox *bounds)
{
    const Space *space = &array->space;
    long count = box_volume(&where->space.box, where->space.rank);
    Points *list =
        yl_allocate(sizeof *list + count * (sizeof(Point) + sizeof(long) + sizeof(double)));
    long *positions = (long *)(list->points + count);
    list->places = (YlPlaces){space->box, space->rank, array->type,      .replaces = mode != YL_ADD,
                              count,      positions,   positions + count};
    yl_field_collect(engine, where, &where->space.box, EVERY_RANK, positions);
    *bounds = (YlBox){0};
    for (long k = 0; k < count; k++) {
        list->points[k] = (Point){positions[k] - 1, k};
        if (!positions[k])
            continue;
        YlBox cell = {0};
        box_unravel(&space->box, space->rank, positions[k] - 1, cell.lo);
        for (int d = 0; d < space->rank; d++)
            cell.hi[d] = cell.lo[d] + 1;
        box_cover(bounds, &cell, space->rank);
    }
    qsort(list->points, count, sizeof(Point), by_place);
    for (long k = 0; k < count; k++)
        positions[k] = list->points[k].position;
    return list;
}

void yl_launch_points(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                      YlField *where)
{
    const YlArgument arguments[] = {{.field = array}, {.field = array}, {.field = array}};
    YlBox bounds;
    Points *list = list_points(engine, mode, *array, where, &bounds);
    const YlPlaces *places = &list->places;
    if (mode == YL_GATHER) {
        yl_launch(engine, yl_sampling_kernel(places->rank), &bounds, arguments, places);
        yl_assign(engine, values, yl_field_on(engine, &where->space, places->type));
        yl_follow(engine, (Follower){.field = yl_field_share(*values), deliver_samples, list});
        return;
    }
    take_values(engine, list, *values, &where->space.box);
    Launch *launch =
        yl_launch_bind(engine, yl_applying_kernel(places->rank), &bounds, arguments, places);
    launch->belongings = list;
    yl_launch_submit(engine, launch);
}
