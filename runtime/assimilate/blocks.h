/* Who owns what of a parameter's fields, as they lie at the start of a sweep. */
#pragma once

#include "jobs/problem.h"

typedef struct {
    YlBox box;
    bool is_first_copy;
} YlOwner;

/* Collective. One entry a rank; it lasts as long as the session. */
const YlOwner *yl_find_owners(const YlProblem *problem, YlField *field);

/* Collective. A packed copy of this rank's block of a field of doubles, grown by `reach` along
 * one dimension and cut to the array. The caller frees its data. */
YlBlock yl_grow_block(const YlProblem *problem, const YlShape *shape, const YlOwner *owners,
                      YlField *field, int dimension, long reach);
