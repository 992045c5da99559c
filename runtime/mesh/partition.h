/* Gives every element of a whole mesh an owner, and judges the result. */
#pragma once

#include "mesh/method.h"
#include "mesh/topology.h"

/* The owners of one set, from which the others' follow. */
typedef struct {
    int set;
    int *owners;
} YlSeed;

/* The set that so many coordinates or owners belong to, or YL_NO_SET. */
int yl_set_of_size(const int *sizes, int set_count, long size);
bool yl_read_seed(const YlTopology *topology, const char *path, int parts, YlSeed *seed,
                  char *fault);

typedef struct {
    const YlTopology *topology;
    int *const *places; /* the canonical order */
    const YlMeshPrices *prices;
    int parts;
} YlCutting;

/* Both give owners by set and element. The first takes over the seed; with none, it calls METIS. */
int **yl_partition(const YlCutting *cutting, const YlSeed *seed, char *fault);
int **yl_annealed(const YlCutting *cutting, int *const *owners);

typedef struct {
    long cut;                                      /* elements with a target on another rank */
    long ghosts;                                   /* copies of such targets */
    double imbalance;                              /* the most work on a rank, over the mean */
    int neighbours;                                /* the most of any rank */
    double compute_seconds, communication_seconds; /* on the slowest rank */
} YlQuality;

YlQuality yl_quality(const YlCutting *cutting, int *const *owners);

/* anneal.c. Moves vertices between parts; a cut edge costs each of its two `edge_seconds`. */
void yl_anneal(const YlGraph *graph, const double *weights, int parts, double edge_seconds,
               double neighbour_seconds, int *owners);
