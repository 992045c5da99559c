/* The component affinity graph. Its nodes are the dimensions of arrays. Its edges are directed,
 * from an array that a statement uses to the array whose owner runs it, and weighted by the bytes
 * that would travel if the two were not aligned. */
#pragma once

#include "layout/workload.h"

/* The edges that one reference makes. */
typedef struct {
    int phase;
    int source, owner;        /* arrays */
    int dimensions[MAX_RANK]; /* by dimension of the source: the owner's, or -1 */
    double bytes;
    double weight; /* its bytes and those of its reverse in that phase */
} Affinity;

/* A list of Affinity, heaviest first. Like references within a phase are summed. */
GPtrArray *find_affinities(Context *context, const Workload *workload);
/* The dimension of `use` along which `loop` runs, or -1. A loop pinned for good runs along none. */
int dimension_along(const Workload *workload, const WorkStep *step, const WorkUse *use, int loop);
