/* A plan's mesh: its sets and maps and, once it is surveyed, its partitions. */
#pragma once

#include "layout/mesh_survey.h"

#include <jansson.h>

/* The first two are empty for a plan without a survey. */
const char *mesh_text(const Plan *plan);
const char *mesh_html(const Plan *plan);
json_t *mesh_json(const Plan *plan);

/* mesh_picture.c. A figure for each partition. */
void draw_partitions(GString *out, Context *context, const MeshSurvey *survey);
