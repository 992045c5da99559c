#include "mesh/entries.h"

/* As in `edge[17][1]`, or `edge(2, 18)`. */
static void write_entry(FILE *out, const YlMeshSource *source, const long *index)
{
    fputs(source->array, out);
    for (int k = 0; k < source->rank; k++) {
        int of = source->subscripts[k].of;
        long value = source->subscripts[k].offset + source->subscripts[k].scale * index[of];
        fprintf(out, !source->is_fortran ? "[%ld]" : k ? ", %ld" : "(%ld", value);
    }
    fputs(source->is_fortran ? ")" : "", out);
}

void yl_refuse_entry(const YlMeshSource *source, const long *index, int rank, long entry, long lo,
                     long hi, char *fault)
{
    FILE *out = fmemopen(fault, YL_FAULT_BYTES, "w");
    if (!out) {
        snprintf(fault, YL_FAULT_BYTES, "%s: an index is out of range", source->place);
        return;
    }
    fprintf(out, "%s: ", source->place);
    if (source->array)
        write_entry(out, source, index);
    else
        fprintf(out, "the subscript at position %ld", index[rank - 1] + source->is_fortran);
    fprintf(out, " is %ld, but must be from %ld to %ld to index `%s`", entry + source->shift,
            lo + source->shift, hi + source->shift, source->target);
    fclose(out);
    fault[YL_FAULT_BYTES - 1] = 0;
}

bool yl_check_starts(const YlMeshSource *source, const long *starts, long first, long last,
                     long entries, char *fault)
{
    for (long row = first; first <= last && row <= last + 1; row++) {
        long lowest = row > first ? starts[row - 1] : 0;
        if (starts[row] < lowest || starts[row] > entries) {
            yl_refuse_entry(source, &row, 1, starts[row], lowest, entries, fault);
            return false;
        }
    }
    return true;
}
