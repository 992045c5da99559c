/* An array along a set, seen as lanes: in each, every element of the set has one contiguous run. */
#pragma once

#include "engine/storage.h"

typedef struct {
    char *at;       /* the run of element 0 */
    long step;      /* in bytes */
    bool is_buffer; /* it holds only the batch at hand, and each thread has its own */
} Lane;

static inline long stride_along(const Storage *storage, int d)
{
    return d == storage->rank - 1 ? 1 : storage->view.strides[d];
}

static inline Lane lane_at(const Storage *storage, int d, const long *point, bool is_buffer)
{
    return (Lane){storage_at(storage, point),
                  stride_along(storage, d) * (long)storage->element_bytes, is_buffer};
}

/* The first points of the lanes in a box, whatever its extent along the set's dimension. */
typedef struct {
    YlBox points;
    int rank;
    long length; /* of a run; 0 if there are no lanes */
} Lanes;

static inline Lanes lanes_of(YlBox box, int rank, int d)
{
    box.lo[d] = 0;
    box.hi[d] = 1;
    return (Lanes){box, rank - 1,
                   box_is_empty(&box, rank) ? 0 : box.hi[rank - 1] - box.lo[rank - 1]};
}

#define FOR_LANES(point, lanes)                                                                    \
    for (bool point##_any = (lanes).length; point##_any; point##_any = false)                      \
        FOR_POINTS (point, &(lanes).points, (lanes).rank)

/* Column number `column` of a gathered array, whose first `leading` dimensions count them. */
Storage yl_column_of(const Storage *storage, const YlBox *box, int leading, long column);
YlBox yl_without_leading(const YlBox *box, int leading);

/* Copies `count` elements of a set, within `box`. NULL indices count from 0. An element that `from`
 * lacks reads as zero, and one that `to` lacks is dropped. */
void yl_copy_elements(const Storage *to, const int *to_indices, const Storage *from,
                      const int *from_indices, int d, long count, const YlBox *box);

static inline void copy_run(char *to, const char *from, size_t bytes)
{
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, bytes);
}

#define ADD_RUN(Type)                                                                              \
    _Pragma("omp simd") for (size_t k = 0; k < bytes / sizeof(Type); k++)((Type *)to)[k] +=        \
        ((const Type *)from)[k]

static inline void add_run(YlType type, char *to, const char *from, size_t bytes)
{
    if (type == YL_DOUBLE && bytes == sizeof(double)) {
        *(double *)to += *(const double *)from;
    } else if (type == YL_DOUBLE) {
        ADD_RUN(double);
    } else if (type == YL_FLOAT) {
        ADD_RUN(float);
    } else if (type == YL_INT || type == YL_UINT) {
        ADD_RUN(unsigned);
    } else {
        ADD_RUN(unsigned long);
    }
}
