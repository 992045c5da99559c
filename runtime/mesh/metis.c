/* The only file that needs METIS, so only models with a mesh compile it. */
#include "mesh/topology.h"

#include <metis.h>
#include <stdlib.h>

static idx_t *widened(const int *values, size_t count)
{
    idx_t *copy = YL_LIST(idx_t, count);
    for (size_t k = 0; k < count; k++)
        copy[k] = values[k];
    return copy;
}

bool yl_metis(const YlGraph *graph, const double *weights, int parts, int *owners)
{
    idx_t size = graph->size, constraints = 1, count = parts, cut = 0, options[METIS_NOPTIONS];
    idx_t *starts = widened(graph->starts, size + 1L), *loads = YL_LIST(idx_t, size);
    idx_t *neighbours = widened(graph->neighbours, graph->starts[size]),
          *found = YL_LIST(idx_t, size);
    double total = 0, whole = size < 1 << 24 ? 32.0 * size : 1 << 29;
    for (idx_t v = 0; v < size; v++)
        total += weights[v];
    for (idx_t v = 0; v < size; v++)
        loads[v] = 1 + (idx_t)(weights[v] / total * whole);
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_UFACTOR] = 10; /* thousandths of imbalance */
    int status = METIS_PartGraphKway(&size, &constraints, starts, neighbours, loads, NULL, NULL,
                                     &count, NULL, NULL, options, &cut, found);
    for (idx_t v = 0; v < size; v++)
        owners[v] = (int)found[v];
    free(starts);
    free(neighbours);
    free(loads);
    free(found);
    return status == METIS_OK;
}
