/* Kennedy and Kremer's phases: the loop nests between which arrays may be remapped. */
#pragma once

#include "ir/program.h"

typedef struct {
    int id;            /* from 1, in source order */
    Stmt *nest;        /* its outermost loop, in the normal form */
    GPtrArray *loops;  /* of Stmt, in source order */
    GPtrArray *arrays; /* of Var, by name */
} Phase;

/* Sets Stmt.phase at every depth of each phase, and returns the list of Phase. */
GPtrArray *find_phases(Program *normal);
