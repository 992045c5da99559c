/* The tables of layout/description.h, as C. */
#pragma once

#include "layout/description.h"

const char *runtime_type(Type type);
/* An initialiser of a YlPort. */
const char *port_initialiser(Context *context, const YlPort *port);
/* An initialiser of a YlKernel, with the code for three of its members. */
const char *kernel_initialiser(Context *context, const YlKernel *kernel, const char *body,
                               const char *scalar_bytes, const char *ports);
