/* The engine holds distributed arrays and runs kernels on them. This is its face to drivers;
 * generated code also uses yaolayout/kernel.h. Only the thread that made it may call it. */
#pragma once

#include "yaolayout/grid.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum { YL_INT, YL_LONG, YL_UINT, YL_ULONG, YL_FLOAT, YL_DOUBLE } YlType;

/* Global indices from `lo` up to, but not including, `hi`. */
typedef struct {
    long lo[YL_MAX_RANK], hi[YL_MAX_RANK];
} YlBox;

typedef struct {
    double wait_seconds;
    double setup_seconds; /* fresh memory and its first touch */
    long messages, bytes; /* sent */
    size_t peak_bytes;
} YlCounters;

typedef struct YlEngine YlEngine;

/* One value of a distributed array. Holders share it; a kernel that writes a shared field gives
 * its own holder a new one, so the others never see a change. */
typedef struct YlField YlField;

/* Collective. `grids` has one entry a stage. */
YlEngine *yl_engine_new(MPI_Comm comm, const YlLayout *layout, const YlGrid *grids, int threads);
void yl_engine_free(YlEngine *engine);
/* Collective. Bounds the trajectory that an adjoint keeps on a rank; the least value counts. */
void yl_engine_set_memory(YlEngine *engine, double bytes);
/* How a mesh is to be cut: as --partition says, with coordinates from `files`. Zero is the default.
 */
typedef struct {
    const char *method;
    const char *const *files; /* NULL-terminated */
} YlPartitioning;
void yl_engine_set_partitioning(YlEngine *engine, YlPartitioning partitioning);
/* Collective. Kernels run lazily; this returns once all that were launched have run. */
void yl_engine_finish(YlEngine *engine);
/* The passes of the time loop that earlier windows took; at first, 0. */
void yl_set_steps_before(YlEngine *engine, long steps);
long yl_steps_before(const YlEngine *engine);
YlCounters *yl_engine_counters(YlEngine *engine); /* this rank's; the caller may reset them */

/* Every rank calls the rest of these alike and in the same order. */

/* All zero, and laid out as `array` is in its first stage. */
YlField *yl_field_new(YlEngine *engine, int array, YlType type, int rank, const long *extents);
YlField *yl_field_share(YlField *field);
void yl_field_release(YlEngine *engine, YlField *field); /* NULL is fine */
/* Collective. Remaps the field, if need be, to the layout that yl_field_new gives `array`. */
void yl_field_home(YlEngine *engine, YlField **field, int array);

/* The elements that this rank owns. */
typedef struct {
    YlBox box;                 /* may be empty */
    void *data;                /* the element at box.lo */
    long strides[YL_MAX_RANK]; /* in elements; the last is 1 */
    bool is_first_copy;        /* true on exactly one of the ranks that own these elements */
} YlBlock;

/* Both stay valid until the next launch. Writing may replace `*field`. */
YlBlock yl_field_read(YlEngine *engine, YlField *field);
YlBlock yl_field_write(YlEngine *engine, YlField **field);

/* Collective. Copies `box`, packed in row-major order, to `out` on rank `root`; on every
 * rank if that is negative. */
void yl_field_collect(YlEngine *engine, YlField *field, const YlBox *box, int root, void *out);
/* Collective. The sum of a * b over two real fields of one type and shape, with the same bits on
 * any layout. */
double yl_field_dot(YlEngine *engine, YlField *a, YlField *b);

size_t yl_type_size(YlType type);
