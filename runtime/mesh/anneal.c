/* Simulated annealing of a partition, after Fox and Balasundaram. The energy is the sum of the
 * squares of the ranks' estimated times, which is least when they are both short and equal. */
#include "mesh/partition.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { SWEEPS = 300 };
static const double cooling = 0.985;

typedef struct {
    const YlGraph *graph;
    const double *weights;
    int parts, *owners;
    double edge_seconds, neighbour_seconds;
    double *seconds;   /* by part */
    int *shared_edges; /* by pair of parts, the lesser first */
    double energy;
    int *border, border_count;
    bool *is_listed;
    uint64_t random;
} Melt;

static double uniform(Melt *melt)
{
    melt->random = melt->random * 6364136223846793005UL + 1442695040888963407UL;
    return (double)(melt->random >> 11) * 0x1p-53;
}

static void charge(Melt *melt, int part, double seconds)
{
    melt->energy += seconds * (2 * melt->seconds[part] + seconds);
    melt->seconds[part] += seconds;
}

static void count_edge(Melt *melt, int a, int b, int sign)
{
    if (a == b)
        return;
    int *shared =
        &melt->shared_edges[a < b ? (long)a * melt->parts + b : (long)b * melt->parts + a];
    bool is_only = *shared == (sign < 0);
    *shared += sign;
    double seconds = sign * (melt->edge_seconds + is_only * melt->neighbour_seconds);
    charge(melt, a, seconds);
    charge(melt, b, seconds);
}

static void move_vertex(Melt *melt, int v, int to)
{
    const YlGraph *graph = melt->graph;
    for (int k = graph->starts[v]; k < graph->starts[v + 1]; k++) {
        count_edge(melt, melt->owners[v], melt->owners[graph->neighbours[k]], -1);
        count_edge(melt, to, melt->owners[graph->neighbours[k]], 1);
    }
    charge(melt, melt->owners[v], -melt->weights[v]);
    charge(melt, to, melt->weights[v]);
    melt->owners[v] = to;
}

static void list(Melt *melt, int v)
{
    if (!melt->is_listed[v])
        melt->border[melt->border_count++] = v;
    melt->is_listed[v] = true;
}

/* Offers the vertex to the part of a random neighbour; false if it has none on another part. */
static bool offer(Melt *melt, int v, double temperature)
{
    const YlGraph *graph = melt->graph;
    int from = melt->owners[v], to = from, choices = 0;
    for (int k = graph->starts[v]; k < graph->starts[v + 1]; k++)
        if (melt->owners[graph->neighbours[k]] != from && uniform(melt) * ++choices < 1)
            to = melt->owners[graph->neighbours[k]];
    if (to == from)
        return false;
    melt->energy = 0;
    move_vertex(melt, v, to);
    if (melt->energy > -temperature * log(1 - uniform(melt)))
        move_vertex(melt, v, from);
    else
        for (int k = graph->starts[v]; k < graph->starts[v + 1]; k++)
            list(melt, graph->neighbours[k]);
    return true;
}

void yl_anneal(const YlGraph *graph, const double *weights, int parts, double edge_seconds,
               double neighbour_seconds, int *owners)
{
    Melt melt = {graph,
                 weights,
                 parts,
                 owners,
                 edge_seconds,
                 neighbour_seconds,
                 .seconds = YL_LIST(double, parts),
                 .shared_edges = YL_LIST(int, (size_t)parts *parts),
                 .border = YL_LIST(int, graph->size),
                 .is_listed = YL_LIST(bool, graph->size)};
    double mean = 0;
    for (int v = 0; v < graph->size; v++) {
        charge(&melt, owners[v], weights[v]);
        mean += weights[v] / parts;
        list(&melt, v);
        for (int k = graph->starts[v]; k < graph->starts[v + 1]; k++)
            if (graph->neighbours[k] < v)
                count_edge(&melt, owners[v], owners[graph->neighbours[k]], 1);
    }
    /* At first, a move that cuts one more edge is taken about one time in three. */
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double temperature = 4 * mean * edge_seconds * pow(cooling, sweep);
        for (int k = melt.border_count; k--;)
            if (!offer(&melt, melt.border[k], temperature)) {
                melt.is_listed[melt.border[k]] = false;
                melt.border[k] = melt.border[--melt.border_count];
            }
    }
    free(melt.seconds);
    free(melt.shared_edges);
    free(melt.border);
    free(melt.is_listed);
}
