/* What sums and extremes share. Each is a sink: a kernel that sees every term once. */
#pragma once

#include "state.h"

#define EACH_DIMENSION(make, ...)                                                                  \
    make(0, __VA_ARGS__), make(1, __VA_ARGS__), make(2, __VA_ARGS__), make(3, __VA_ARGS__),        \
        make(4, __VA_ARGS__), make(5, __VA_ARGS__), make(6, __VA_ARGS__)
#define SINK_KERNEL(d, body, Scalars, work)                                                        \
    {                                                                                              \
        body, 0, sizeof(Scalars), (d) + 1,                                                         \
            {[0 ... YL_MAX_RANK - 1] = {.kind = YL_PARALLEL, .step = 1}}, 2, yl_sink_ports,        \
        {                                                                                          \
            work                                                                                   \
        }                                                                                          \
    }
/* One for each rank of terms. */
#define SINK_KERNELS(body, Scalars, work) {EACH_DIMENSION(SINK_KERNEL, body, Scalars, work)}

extern const YlPort yl_sink_ports[];

void yl_launch_sink(YlEngine *engine, const YlKernel *by_rank, YlField *terms, const void *scalars);
/* Collective. */
void yl_reduce_all(YlEngine *engine, void *values, int count, MPI_Datatype type, MPI_Op op);
/* Collective. The greatest of sign * term on this rank, and its first place; clears the terms. */
double yl_local_extreme(YlEngine *engine, YlField **terms, int sign, long *place);
