/* What sums and extremes share. Each is a sink: a kernel that sees every term once. */
#pragma once

#include "own_kernels.h"
#include "state.h"

extern const YlPort yl_sink_ports[2];

void yl_launch_sink(YlEngine *engine, const YlKernel *by_rank, YlField *terms, const void *scalars);
/* Collective. */
void yl_reduce_all(YlEngine *engine, void *values, int count, MPI_Datatype type, MPI_Op op);
/* Collective. The greatest of sign * term on this rank, and its first place; clears the terms. */
double yl_local_extreme(YlEngine *engine, YlField **terms, int sign, long *place);
