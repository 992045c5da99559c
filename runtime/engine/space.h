/* Which rank owns which elements of an array, or which iterations of a kernel. */
#pragma once

#include "box.h"
#include "yaolayout/kernel.h"

typedef struct {
    int at[YL_MAX_RANK];
} Coordinates;

typedef struct {
    YlGrid shape;
    Coordinates here;
} Grid;

/* Index i lies at scale * i + offset on a ruler of this length, which is cut evenly among the
 * ranks along `axis`. The end ranks also take whatever lies beyond it. */
typedef struct {
    int axis;
    long ruler; /* 0 if the axis has one rank */
    long scale, offset;
} Cut;

#define UNCUT ((Cut){YL_NO_AXIS, 0, 1, 0})

typedef struct {
    const Grid *grid;
    int rank;
    YlBox box;
    Cut cuts[YL_MAX_RANK];
    /* By axis: 0, or 1 + the coordinate of the only ranks along it that hold a copy. */
    int only[YL_MAX_RANK];
} Space;

/* Cells beyond a block, by template axis. */
typedef struct {
    int lo[YL_MAX_RANK], hi[YL_MAX_RANK];
} Width;

static inline bool is_flat(const Width *width)
{
    return memcmp(width, &(Width){0}, sizeof *width) == 0;
}

/* A subscript with its base added. */
typedef struct {
    YlSubscriptKind kind;
    int loop;
    long scale, low, high, period;
    long divisor; /* counts only above 1 */
} Index;

/* Whether any of the first `count` subscripts runs along the loop. */
static inline bool indices_follow(const Index *indices, int count, int loop)
{
    for (int d = 0; d < count; d++)
        if (indices[d].kind == YL_ALONG && indices[d].loop == loop)
            return true;
    return false;
}

static inline bool cut_is_split(const Cut *cut)
{
    return cut->ruler != 0;
}

/* Or -1. */
static inline int yl_space_dimension(const Space *space, int axis)
{
    for (int d = 0; axis != YL_NO_AXIS && d < space->rank; d++)
        if (space->cuts[d].axis == axis)
            return d;
    return -1;
}

Coordinates yl_coordinates_of(const Grid *grid, int rank);
int yl_rank_at(const Grid *grid, const Coordinates *coordinates);

/* The indices of dimension `d` that ranks at `coordinate` take, before the space's box applies. */
void yl_space_range(const Space *space, int d, int coordinate, const Width *width, YlBox *range);
/* Those of all dimensions, grown by `width` (may be NULL), and within the space's box. */
YlBox yl_space_block(const Space *space, const Coordinates *coordinates, const Width *width);
int yl_space_owner(const Space *space, int d, long index);
bool yl_space_is_first_copy(const Space *space);
/* Whether every rank owns the same elements in both. */
bool yl_space_same_owners(const Space *a, const Space *b);

/* The elements of `array` that iterations `box` reach through `indices`. */
IN_PLACE YlBox yl_image(const Index *indices, const Space *array, const YlBox *box, int loop_count)
{
    YlBox image = {0};
    if (box_is_empty(box, loop_count))
        return image;
    for (int d = 0; d < array->rank; d++) {
        const Index *index = &indices[d];
        long first = 0, last = 0;
        if (index->kind == YL_ALONG) {
            first = index->scale * box->lo[index->loop];
            last = index->scale * (box->hi[index->loop] - 1);
        }
        image.lo[d] = index->kind == YL_ANY ? array->box.lo[d] : least(first, last) + index->low;
        image.hi[d] =
            index->kind == YL_ANY ? array->box.hi[d] : most(first, last) + index->high + 1;
        if (index->divisor > 1) {
            image.lo[d] = floor_divide(image.lo[d], index->divisor);
            image.hi[d] = floor_divide(image.hi[d] - 1, index->divisor) + 1;
        }
    }
    return image;
}

/* Shrinks `iterations` to those that reach an element of `box`; no index has a range. */
void yl_preimage(const Index *indices, int rank, const YlBox *box, YlBox *iterations);
