/* What each rank receives in each phase of the chosen scheme, in the forward and in the adjoint. */
#pragma once

#include "layout/plan.h"

typedef struct {
    int phase;
    bool is_adjoint;
    const char *kind; /* "halo", "pipeline" or "fetch" */
    int axis;
    int side;          /* -1 or 1: from the rank before or after along the axis; 0 for a fetch */
    int cells;         /* deep */
    GPtrArray *arrays; /* their names */
} Message;

/* In the adjoint, only those that carry derivatives. Refuses a model without controls. */
GPtrArray *list_messages(const Plan *plan);
/* Each of the forward's beside the adjoint's that runs the other way. */
const char *messages_text(const Plan *plan, const GPtrArray *messages);
