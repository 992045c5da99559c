/* The ranks of a node share its link, so a message waits for all that the node sends or receives.
 * That follows from taking the node's ranks together as one block. */
#include "meter.h"

/* The coordinates of this rank's node, or the nearest box to them. */
static YlBox node_in(const Grid *grid, int sharing)
{
    YlBox node;
    double left = sharing;
    for (int a = YL_MAX_RANK - 1; a >= 0; a--) {
        long ranks = grid->shape.ranks[a], extent = most(1, least(ranks, lround(left)));
        node.lo[a] = least(grid->here.at[a] / extent * extent, ranks - extent);
        node.hi[a] = node.lo[a] + extent;
        left /= (double)extent;
    }
    return node;
}

static YlBox block_of_node(const Space *space, const YlBox *node, const Width *width)
{
    YlBox block = space->box;
    for (int a = 0; a < YL_MAX_RANK; a++)
        if (space->only[a] && (space->only[a] <= node->lo[a] || space->only[a] > node->hi[a]))
            return (YlBox){0};
    for (int d = 0; d < space->rank; d++) {
        if (!cut_is_split(&space->cuts[d]))
            continue;
        YlBox first, last;
        yl_space_range(space, d, (int)node->lo[space->cuts[d].axis], width, &first);
        yl_space_range(space, d, (int)node->hi[space->cuts[d].axis] - 1, width, &last);
        block.lo[d] = most(block.lo[d], least(first.lo[d], last.lo[d]));
        block.hi[d] = least(block.hi[d], most(first.hi[d], last.hi[d]));
    }
    return block;
}

/* Along `d`, the cells of `box` or of its periodic images that some iterations read. */
static long cells_reached(const Demand *demand, const YlBox *iterations, const YlBox *box, int d)
{
    YlBox need = yl_image(demand->indices, &demand->field->space, iterations, demand->space.rank);
    long period = demand->indices[d].period, cells = 0;
    for (long turn = period ? -1 : 0; turn <= (period > 0); turn++)
        cells += most(0, least(need.hi[d], box->hi[d] + turn * period) -
                             most(need.lo[d], box->lo[d] + turn * period));
    return cells;
}

/* Each reader fetches its own copy, so a cell counts once for every halo that it lies in. */
static double cells_sent(const Demand *demand, const YlBox *readers, const YlBox *box, int d)
{
    const Space *space = &demand->space;
    const Index *index = &demand->indices[d];
    YlBox all = block_of_node(space, readers, &demand->width);
    if (index->kind != YL_ALONG || !cut_is_split(&space->cuts[index->loop]))
        return (double)cells_reached(demand, &all, box, d);
    int axis = space->cuts[index->loop].axis;
    double cells = 0;
    for (long at = readers->lo[axis]; at < readers->hi[axis]; at++) {
        YlBox own = all;
        yl_space_range(space, index->loop, (int)at, &demand->width, &own);
        box_clip(&own, &all, space->rank);
        cells += (double)cells_reached(demand, &own, box, d);
    }
    return cells;
}

static double bytes_reached(const Demand *demand, const YlBox *readers, const YlBox *box)
{
    double bytes = (double)yl_type_size(demand->field->type);
    for (int d = 0; d < demand->field->space.rank; d++)
        bytes *= cells_sent(demand, readers, box, d);
    return bytes;
}

/* Whether the ranks along the axis all need the same. */
static bool is_broadcast(const Demand *demand, int axis)
{
    int loop = yl_space_dimension(&demand->space, axis);
    if (indices_follow(demand->indices, demand->field->space.rank, loop))
        return false;
    if (loop < 0)
        return !demand->space.only[axis];
    return demand->space.box.hi[loop] - demand->space.box.lo[loop] >=
           demand->space.grid->shape.ranks[axis];
}

void yl_load_link(Meter *meter, const Demand *demand)
{
    int sharing = yl_ranks_per_node(&meter->problem);
    if (sharing == meter->problem.ranks)
        return;
    const Space *readers = &demand->space, *held = &demand->field->space;
    YlBox node = node_in(readers->grid, sharing), holders = node_in(held->grid, sharing);
    YlBox everyone = node_in(readers->grid, meter->problem.ranks);
    YlBox own = block_of_node(held, &holders, NULL);
    double copies_here = 1, copies_served = 1;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        if (!is_broadcast(demand, a))
            continue;
        bool is_replicated = !held->only[a] && yl_space_dimension(held, a) < 0;
        copies_here *= (double)(node.hi[a] - node.lo[a]);
        copies_served *=
            is_replicated ? (double)(node.hi[a] - node.lo[a]) : readers->grid->shape.ranks[a];
    }
    meter->link_bytes[0] += copies_here * (bytes_reached(demand, &node, &held->box) -
                                           bytes_reached(demand, &node, &own));
    if (copies_served > copies_here)
        meter->link_bytes[1] +=
            (copies_served - copies_here) * bytes_reached(demand, &everyone, &own);
}
