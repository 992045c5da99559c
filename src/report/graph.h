/* A YAO model's graph: its connections, the critical ones, and the nests that it runs in. */
#pragma once

#include "layout/plan.h"

#include <jansson.h>

GPtrArray *graph_lines(const Plan *plan); /* empty for a model in another language */
json_t *graph_json(const Plan *plan);     /* of a YAO model */
