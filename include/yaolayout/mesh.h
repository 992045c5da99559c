/* What the generated code of a model with an unstructured mesh calls, on every rank alike. */
#pragma once

#include "yaolayout/kernel.h"
#include "yaolayout/mesh_table.h"

extern const YlMeshTable yl_mesh_table;

/* Until yl_mesh_start, kernels run in the user's numbering. */
void yl_mesh_rest(YlEngine *engine);

/* From here to yl_mesh_ready, the time counts as set-up. The calls between come in this order.
 * Those that return text give NULL, or on every rank the reason for refusing the data. */
void yl_mesh_begin(YlEngine *engine, const YlMeshTable *table);
/* `starts` has where each row's entries begin, from row `first` to the end of row `last`. Gives
 * each entry, in `*rows`, its row. */
const char *yl_mesh_rows(YlEngine *engine, const YlMeshSource *source, YlField *starts, long first,
                         long last, YlField **rows);
void yl_mesh_size(YlEngine *engine, int set, long size);
/* `targets` are longs below `extent`, or YL_NO_TARGET; its last dimension is the map's own set. */
const char *yl_mesh_map(YlEngine *engine, int map, YlField *targets, long extent);
/* Gives each element, in `*turns`, the number of earlier ones with the same target. */
void yl_mesh_turns(YlEngine *engine, YlField *targets, long extent, YlField **turns);
/* Partitions and renumbers the sets, unless the maps are those of the last sweep. */
const char *yl_mesh_start(YlEngine *engine);
void yl_mesh_take(YlEngine *engine, YlField *field, int array); /* renumbers it; NULL is fine */
void yl_mesh_ready(YlEngine *engine);

/* As yl_indirect, through a map. `*values` has the map's columns first, and then the dimensions of
 * `*array`, with the map's own set in place of `dimension`. Stores happen where `flags`, of that
 * shape, is not zero. Consecutive sums into one array are made element by element. */
void yl_mesh_move(YlEngine *engine, YlIndirectMode mode, int map, int dimension, YlField **array,
                  YlField **values, YlField *flags);
