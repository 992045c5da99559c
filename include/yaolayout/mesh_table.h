/* A model's sets and the maps between them. Needs no MPI: the planner uses it too. */
#pragma once

#include "yaolayout/grid.h"

#define YL_NO_TARGET (-(1L << 62))

enum { YL_NO_SET = -1 };

/* Where the entries of a map come from, for messages. */
typedef struct {
    const char *place;  /* file and line */
    const char *target; /* the array that they index */
    const char *array;  /* that holds them; NULL if a formula gives them */
    bool is_fortran;
    long shift; /* what the array holds, less the entry */
    int rank;
    /* As written: `scale` times the index along dimension `of` of the map, plus `offset`. */
    struct {
        int of;
        long scale, offset;
    } subscripts[YL_MAX_RANK];
} YlMeshSource;

typedef struct {
    int from, to; /* sets */
    YlMeshSource source;
} YlMeshMap;

/* The estimator's seconds, over the whole run. Partitions depend only on their ratios. */
typedef struct {
    const double *element_seconds; /* by set */
    double ghost_seconds, neighbour_seconds;
} YlMeshPrices;

typedef struct {
    int set, dimension;
} YlMeshAxis;

/* The neighbours of vertex v are those from starts[v] up to starts[v + 1]. */
typedef struct {
    int size;
    int *starts, *neighbours;
} YlGraph;

/* Fills `owners`; false if it cannot. */
typedef bool YlGraphCutter(const YlGraph *graph, const double *weights, int parts, int *owners);
YlGraphCutter yl_metis;

typedef struct {
    int set_count, map_count;
    const YlMeshMap *maps;
    const YlMeshAxis *axes; /* by array of the layout */
    YlMeshPrices prices;
} YlMeshTable;
