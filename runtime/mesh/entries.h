/* Checks on the entries of maps, which a run and the planner both make. */
#pragma once

#include "mesh/method.h"
#include "yaolayout/mesh_table.h"

static inline bool yl_is_target(long entry, long extent)
{
    return (entry >= 0 && entry < extent) || entry == YL_NO_TARGET;
}

/* Says in `fault` that the entry at `index`, of `rank` subscripts, is not from `lo` to `hi`. */
void yl_refuse_entry(const YlMeshSource *source, const long *index, int rank, long entry, long lo,
                     long hi, char *fault);
/* Whether the starts of the rows from `first` to `last`, and their end, rise within the entries. */
bool yl_check_starts(const YlMeshSource *source, const long *starts, long first, long last,
                     long entries, char *fault);
