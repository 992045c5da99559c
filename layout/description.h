/* A kernel as the engine knows it. Generated code holds these tables, and the estimator launches
 * them. */
#pragma once

#include "ir/kernel.h"
#include "layout/arrays.h"
#include "yaolayout/kernel.h"

/* The two list their types in one order. */
static inline YlType engine_type(Type type)
{
    return (YlType)type;
}

/* `ports` are those of kernel_ports(), followed by the home's if there is one. The result has no
 * body and no scalars. */
YlKernel *describe_kernel(Context *context, const Arrays *arrays, const Stmt *stmt,
                          const GPtrArray *ports);
