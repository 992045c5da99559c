/* A sweep's calls of the engine, as the actions that the estimator rehearses. */
#pragma once

#include "layout/arrays.h"
#include "layout/formulas.h"

typedef struct {
    const Arrays *arrays;
    Formulas *formulas;
    GArray *actions;
} Script;

/* `count` is a formula for how often the statement runs in all. The action stays where it is until
 * the next is added. */
YlAction *script_add(Script *script, YlActionKind kind, const Stmt *stmt, int count);
/* Adds what a statement other than a loop or a branch does, if anything. */
void script_add_stmt(Script *script, Stmt *stmt, int count);
/* The actions added since the one numbered `head` are its body. Drops it if there are none. */
void script_close(Script *script, guint head);
