/* Kernels that the runtime writes itself: parallel, on any rank of array, each iteration at its
 * own element. */
#pragma once

#include "yaolayout/kernel.h"

#define EACH_DIMENSION(make, ...)                                                                  \
    {make(0, __VA_ARGS__), make(1, __VA_ARGS__), make(2, __VA_ARGS__), make(3, __VA_ARGS__),       \
     make(4, __VA_ARGS__), make(5, __VA_ARGS__), make(6, __VA_ARGS__)}
#define OWN_INDEX(d) {YL_ALONG, d, 1, 0, 0, 1}
#define OWN_PORT(mode, type)                                                                       \
    {mode,                                                                                         \
     YL_NO_ARRAY,                                                                                  \
     {OWN_INDEX(0), OWN_INDEX(1), OWN_INDEX(2), OWN_INDEX(3), OWN_INDEX(4), OWN_INDEX(5),          \
      OWN_INDEX(6)},                                                                               \
     type,                                                                                         \
     false,                                                                                        \
     0}
/* `is_placed` if the body looks at where it is. */
#define OWN_KERNEL(rank, body, Scalars, ports, is_placed, ...)                                     \
    {                                                                                              \
        body, 0, sizeof(Scalars), rank,                                                            \
            {[0 ... YL_MAX_RANK -                                                                  \
              1] = {.kind = YL_PARALLEL, .step = 1, .is_positional = is_placed}},                  \
            sizeof(ports) / sizeof *(ports), ports,                                                \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define KERNEL_OF_DIMENSION(d, ...) OWN_KERNEL((d) + 1, __VA_ARGS__)
/* One for each rank, less one. */
#define OWN_KERNELS(...) EACH_DIMENSION(KERNEL_OF_DIMENSION, __VA_ARGS__)
