/* The ways to cut the mesh in a plan's input files, ranked by the estimator. */
#pragma once

#include "layout/plan.h"
#include "mesh/points.h"

typedef struct {
    const char *method; /* as a generated program's --partition takes it */
    YlQuality quality;
    int *owners; /* of the set that is drawn */
} Partition;

typedef struct MeshSurvey {
    const char *why_none; /* there are no partitions; else NULL, and the rest is set */
    const YlTopology *topology;
    GPtrArray *partitions; /* best first */
    int drawn_set;
    YlPoints points; /* of that, if the files have them */
} MeshSurvey;

/* NULL if the model has no mesh. `methods`, NULL-terminated, join the usual ones. */
MeshSurvey *survey_mesh(const Plan *plan, char **methods);
double partition_seconds(const Partition *partition);
