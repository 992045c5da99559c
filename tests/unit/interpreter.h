/* Runs a program of the source or the normal form on made-up inputs, checking every subscript. */
#pragma once

#include "ir/program.h"

typedef struct {
    GHashTable *results; /* by name, what the caller sees: a GArray of doubles, in storage order */
    guint64 printed;     /* a digest of what host calls were given */
    const char *failure; /* the text of a STMT_FAIL, or a fault such as a subscript out of range */
} Outcome;

/* `settings` is "nx=7,dt=0.1": scalars, or the value of every element. An integer array given as
 * "name<5" holds values below that. Other inputs depend on their name and place alone, and an array
 * whose first extent is unknown gets plenty of room. */
Outcome interpret(const Program *program, const char *settings);

/* Where two outcomes differ by as much as a bit, or NULL. */
const char *outcome_difference(Context *context, const Outcome *expected, const Outcome *actual);
