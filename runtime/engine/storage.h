/* A box of elements in this rank's memory. */
#pragma once

#include "box.h"
#include "memory.h"
#include "yaolayout/kernel.h"

typedef struct {
    int rank;
    size_t element_bytes;
    YlBox box;
    YlView view; /* with no data, it reads as zero */
    Memory memory;
    Meter *meter; /* of the pool that it came from */
} Storage;

enum { NOT_ROLLED = -1 };

/* Fills in the view, all but its data, and returns the bytes that it spans. Rows are padded
 * unless `is_packed`. Dimension `rolled` keeps only `window` layers, a power of two. */
size_t yl_storage_shape(Storage *storage, bool is_packed, int rolled, long window);
bool yl_storage_is_padded(const Storage *storage); /* unless it was asked to be packed */
Storage yl_storage_new(Pool *pool, int rank, size_t element_bytes, const YlBox *box);
Storage yl_storage_packed(void *data, int rank, size_t element_bytes, const YlBox *box);

static inline void *view_at(const YlView *view, int rank, size_t element_bytes, const long *index)
{
    long offset = view->origin + index[rank - 1];
    for (int d = 0; d < rank - 1; d++)
        offset += YL_STEP(*view, d, index[d]);
    return (char *)view->data + offset * (long)element_bytes;
}

static inline void *storage_at(const Storage *storage, const long *index)
{
    return view_at(&storage->view, storage->rank, storage->element_bytes, index);
}

/* Copies `box`; with no `from`, zeroes it. */
void yl_storage_copy(const Storage *to, const Storage *from, const YlBox *box);
/* The same, past the caches. Other threads see it after a fence. */
void yl_storage_stream(const Storage *to, const Storage *from, const YlBox *box);
void yl_storage_fence(void);
/* The same elements, under indices greater by `shift`. Not for rolled storage. */
Storage yl_storage_shifted(const Storage *storage, const long *shift);
