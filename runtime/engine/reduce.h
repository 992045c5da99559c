/* What sums and extremes share. Each is a sink: a kernel that sees every term once. */
#pragma once

#include "own_kernels.h"
#include "state.h"

extern const YlPort yl_sink_ports[2];

/* Outside the engine's own team, OpenMP gives the thread's number in a driver's team. */
static inline int own_thread(int threads)
{
    return omp_get_thread_num() % threads;
}

/* Of doubles, floats or ints. */
static inline double term_at(YlType type, const void *terms, long k)
{
    return type == YL_DOUBLE  ? ((const double *)terms)[k]
           : type == YL_FLOAT ? (double)((const float *)terms)[k]
                              : (double)((const int *)terms)[k];
}

void yl_launch_sink(YlEngine *engine, const YlKernel *by_rank, YlField *terms, const void *scalars);
/* Collective. */
void yl_reduce_all(YlEngine *engine, void *values, int count, MPI_Datatype type, MPI_Op op);
/* Collective. The greatest of sign * term on this rank, and its first place; clears the terms. */
double yl_local_extreme(YlEngine *engine, YlField **terms, int sign, long *place);
