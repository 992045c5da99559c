/* Gives each variable a value, so that a sum of costs on variables and on pairs of them is least.
 * Variables are phases and values are candidate layouts, but nothing here knows that. */
#pragma once

#include "ir/context.h"

typedef struct Selection Selection;

Selection *selection_new(Context *context, int count, const int *domain_sizes);
/* Tables to add costs to, zero at first: by value, and by value of `low` times the domain size of
 * `high` plus value of `high`, where low < high. */
double *selection_costs(Selection *selection, int variable);
double *selection_pair_costs(Selection *selection, int low, int high);

/* The `wanted` cheapest assignments, or all if there are fewer: each an int for each variable,
 * cheapest first. The search is of limited length, and is not widened once processor_seconds() has
 * reached `deadline`; `is_exact` says whether it proved the first
 * to be the cheapest. Call it once. */
GPtrArray *selection_solve(Selection *selection, int wanted, double deadline, bool *is_exact);
/* That this process has used. Unlike the wall clock, it hardly depends on what else is running. */
double processor_seconds(void);
