/* A library that the user links cannot share the model's globals, which are distributed. */
#pragma once

#include "ir/program.h"

typedef struct {
    const char *symbol;      /* as the linker knows it */
    const char *description; /* as the user does */
    Position at;
} LinkedName;

void add_linked_name(Context *context, GPtrArray *names, LinkedName name);
/* Makes the run stop at its start if code that is linked with one of the `routines`, given by their
 * symbols, has its own copy of one of the `names`. A mere reference already fails to link. */
void guard_linked_names(Program *program, const GPtrArray *names, const GPtrArray *routines);
