/* A layout of the whole program: an alignment and a grid for each phase, and its price. */
#pragma once

#include "layout/alignment.h"

/* What a search for schemes works on. */
typedef struct {
    Context *context;
    const Arrays *arrays;
    const Workload *workload;
    const Alignments *alignments;
    const GPtrArray *pins;
    YlProblem problem;
    double seconds; /* of the processor, after which a search settles for what it has */
} SearchSpace;

typedef struct {
    int alignment; /* its place in Alignments.list */
    YlGrid grid;
} Layout;

typedef struct {
    int from, to;      /* phases */
    GPtrArray *arrays; /* of Array */
    double count, seconds;
} Remap;

typedef struct {
    const char *id;
    YlProblem problem; /* has its ranks and threads */
    int stage_count;
    Layout *layouts; /* by stage */
    YlStage *stages;
    int *stage_of_phase;
    YlCost *costs; /* by phase; entry 0 is for statements outside them */
    YlCost total;
    double seconds, compute_seconds, bytes_per_rank;
    double effort; /* of pricing it */
    bool fits;     /* in a rank's memory */
    GPtrArray *remaps;
} Scheme;

YlStage stage_of_layout(const SearchSpace *space, Layout layout);
bool grids_equal(const YlGrid *a, const YlGrid *b);
bool layouts_equal(const Layout *a, const Layout *b);
const char *grid_text(Context *context, const YlGrid *grid, int axis_count); /* "4x2" */

/* `layouts` has one entry a phase, from 0. The scheme has no id yet. */
Scheme *scheme_new(const SearchSpace *space, const Layout *layouts);
bool schemes_equal(const Scheme *a, const Scheme *b);
/* The share of a's time, remaps aside, in phases that b lays out otherwise. */
double scheme_share_changed(const Scheme *a, const Scheme *b);
/* Those that fit in memory first, and then the fastest. */
void schemes_sort(GPtrArray *schemes);
void schemes_name(Context *context, GPtrArray *schemes, bool with_threads);
/* -1 or 1 if the array is embedded with the first or the last plane along the axis; else 0. */
int stage_plane(const YlStage *stage, int array, int axis);
const YlStage *scheme_stage(const Scheme *scheme, int phase);
double scheme_communication_seconds(const Scheme *scheme);
double scheme_core_hours(const Scheme *scheme);
