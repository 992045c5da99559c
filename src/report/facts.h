/* What every form of report says in the same way. */
#pragma once

#include "layout/plan.h"

extern const char *const loop_kind_names[];
extern const char *const cost_kind_names[YL_COST_COUNT];

/* The template axis of dimension `k`, counted as the source declares it, of one of the phase's
 * arrays; YL_NO_AXIS if it lies along none. */
int declared_axis(const Plan *plan, const Scheme *scheme, const Phase *phase, const Var *array,
                  int k);
/* How many of the template's cells lie between two of the array's along dimension `d`. The engine
 * cuts a coarse grid in proportion. */
int stride_along(const Plan *plan, const Array *array, int d, int axis);
/* The dimension of the anchor that gives the template this axis, or -1. */
int anchor_dimension(const Plan *plan, int axis);
/* Such as "h(J, 2I, *)": I is the first template axis, and * is none. */
const char *alignment_text(const Plan *plan, const Scheme *scheme, const Phase *phase,
                           const Var *array);
const Stmt *find_time_loop(const Program *normal);            /* or NULL */
GPtrArray *remap_names(Context *context, const Remap *remap); /* sorted, each once */

const char *joined(Context *context, const GPtrArray *texts, const char *separator);
const char *position_text(Context *context, Position at);
const char *seconds_text(Context *context, double seconds); /* "1.23 ms" */
const char *bytes_text(Context *context, double bytes);
/* The lines of a source file, NULL-terminated, without their newlines. */
char **source_lines(Context *context, const char *file);
/* "first" or "last" if the array is embedded with that plane along the axis; else NULL. */
const char *plane_name(const Plan *plan, const Scheme *scheme, const Phase *phase, const Var *array,
                       int axis);
