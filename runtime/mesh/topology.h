/* A whole mesh in the user's numbering: integers only, on one rank or in the planner. */
#pragma once

#include "yaolayout/mesh_table.h"

#include <stddef.h>

enum { YL_NOWHERE = -1 };

/* One target for each element of a set. A map of any arity is so many of these. */
typedef struct {
    int from, to;
    int *targets; /* or YL_NOWHERE */
} YlColumn;

typedef struct {
    int set_count, column_count;
    int *sizes;
    YlColumn *columns;
} YlTopology;

/* A set either leads, and is ordered and cut by its graph, or follows an earlier one. */
typedef struct {
    int set, leader; /* YL_NO_SET if it leads */
    int *anchors;    /* by element: that of the leader which it follows, or YL_NOWHERE */
} YlDescent;

/* One for each set, starting with `first` unless that is YL_NO_SET. */
YlDescent *yl_lineage(const YlTopology *topology, int first);
void yl_lineage_free(const YlTopology *topology, YlDescent *lineage);

/* Joins the elements of `set` that one element names together, or that name each other. */
YlGraph yl_graph_of(const YlTopology *topology, int set);
void yl_graph_free(YlGraph *graph);

/* Lists the component of `root` breadth first, marks it as reached `times`, and returns its size.
 */
int yl_sweep_graph(const YlGraph *graph, int root, char times, char *reached, int *list);

/* By set and element: its place in an order that keeps neighbours close. It depends on the maps
 * alone, so sums that follow it have the same bits on any partition. */
int **yl_canonical_order(const YlTopology *topology);

void yl_free_by_set(const YlTopology *topology, int **lists);
void yl_topology_free(YlTopology *topology);

/* Zeroed memory; the process ends if there is none. */
void *yl_list_of(size_t count, size_t item_bytes);
#define YL_LIST(Type, count) ((Type *)yl_list_of(count, sizeof(Type)))
/* Sorts the values and drops repeats; returns how many are left. */
size_t yl_sort_distinct(long *values, size_t count);
