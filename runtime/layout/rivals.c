/* A dry engine plays one rank. These note where it saw work that it lacks, and find the ranks that
 * have most of that. */
#include "meter.h"

#include <stdlib.h>

enum { ANYWHERE = -1 };

static Spot spot_in(const Grid *grid)
{
    Spot spot = {.grid = grid};
    for (int a = 0; a < YL_MAX_RANK; a++)
        spot.place.at[a] = ANYWHERE;
    return spot;
}

static int rank_at(const Spot *spot)
{
    Coordinates place = spot->grid->here;
    for (int a = 0; a < YL_MAX_RANK; a++)
        place.at[a] = spot->place.at[a] == ANYWHERE ? place.at[a] : spot->place.at[a];
    return yl_rank_at(spot->grid, &place);
}

static void add_spot(Meter *meter, Spot spot)
{
    if (rank_at(&spot) == meter->rank)
        return;
    Spot *lightest = meter->spots;
    for (Spot *known = meter->spots; known < meter->spots + METERED_SPOTS; known++) {
        if (known->grid == spot.grid && !memcmp(&known->place, &spot.place, sizeof spot.place)) {
            known->points += spot.points;
            return;
        }
        lightest = known->points < lightest->points ? known : lightest;
    }
    if (spot.points > lightest->points)
        *lightest = spot;
}

/* A rank on the diagonal finds a transposed block to be its own, and its neighbour does not. */
static void consider_neighbour(Meter *meter, const Demand *demand)
{
    const Space *space = &demand->space, *held = &demand->field->space;
    YlBox need = yl_demand_need(demand), own = yl_field_block(demand->field);
    if (!box_meets(&need, &own, held->rank))
        return;
    for (int d = 0; d < held->rank; d++) {
        const Index *index = &demand->indices[d];
        const Cut *cut = &space->cuts[index->kind == YL_ALONG ? index->loop : 0];
        if (index->kind != YL_ALONG || !cut_is_split(cut) || cut->axis == held->cuts[d].axis ||
            !cut_is_split(&held->cuts[d]))
            continue;
        Spot next = {space->grid, space->grid->here,
                     meter->runs * (double)box_volume(&need, held->rank)};
        next.place.at[cut->axis] += next.place.at[cut->axis] ? -1 : 1;
        add_spot(meter, next);
        return;
    }
}

static void consider_owner(Meter *meter, const Space *space, const YlBox *box, double runs)
{
    Spot owner = spot_in(space->grid);
    double points = (double)box_volume(box, space->rank);
    if (points == 0)
        return;
    for (int a = 0; a < YL_MAX_RANK; a++)
        owner.place.at[a] = space->only[a] ? space->only[a] - 1 : ANYWHERE;
    for (int d = 0; d < space->rank; d++) {
        if (!cut_is_split(&space->cuts[d]))
            continue;
        int axis = space->cuts[d].axis;
        YlBox own;
        yl_space_range(space, d, space->grid->here.at[axis], NULL, &own);
        long first = yl_space_owner(space, d, box->lo[d]);
        long last = yl_space_owner(space, d, box->hi[d] - 1);
        if (most(own.lo[d], box->lo[d]) >= least(own.hi[d], box->hi[d]) || first == last)
            owner.place.at[axis] = yl_space_owner(space, d, (box->lo[d] + box->hi[d]) / 2);
        points /= (double)least(labs(last - first) + 1, box->hi[d] - box->lo[d]);
    }
    owner.points = runs * (points + YL_LEAST_THREADED_WORK / 8.0);
    add_spot(meter, owner);
}

static long thickness(const Space *space, int d, int coordinate)
{
    YlBox range;
    yl_space_range(space, d, coordinate, NULL, &range);
    return least(range.hi[d], space->box.hi[d]) - most(range.lo[d], space->box.lo[d]);
}

/* Blocks differ by a cell, and the last also takes what lies beyond the ruler. */
static void consider_thicker(Meter *meter, const Space *space, double runs)
{
    enum { TRIES = 8, NOTICEABLE = 32 };
    YlBox block = yl_space_block(space, &space->grid->here, NULL);
    double points = runs * (double)box_volume(&block, space->rank);
    for (int d = 0; d < space->rank && points > 0; d++) {
        if (!cut_is_split(&space->cuts[d]))
            continue;
        int axis = space->cuts[d].axis, ranks = space->grid->shape.ranks[axis];
        long own = block.hi[d] - block.lo[d], greatest = own + own / NOTICEABLE;
        Spot thicker = spot_in(space->grid);
        for (int k = 0; k <= TRIES; k++) {
            int at = k < TRIES ? (space->grid->here.at[axis] + 1 + k) % ranks : ranks - 1;
            if (thickness(space, d, at) > greatest) {
                greatest = thickness(space, d, at);
                thicker.place.at[axis] = at;
            }
        }
        thicker.points = points * (double)(greatest - own) / (double)own;
        add_spot(meter, thicker);
    }
}

/* The ranks at a periodic seam also fill the images beyond it. */
static void consider_seams(Meter *meter, const Demand *demand)
{
    const Space *held = &demand->field->space;
    YlBox block = yl_field_block(demand->field);
    for (int d = 0; d < held->rank; d++) {
        if (!demand->indices[d].period || !cut_is_split(&held->cuts[d]))
            continue;
        Spot end = spot_in(held->grid);
        end.place.at[held->cuts[d].axis] = held->grid->shape.ranks[held->cuts[d].axis] - 1;
        end.points = meter->runs * (double)box_volume(&block, held->rank) /
                     (double)most(1, block.hi[d] - block.lo[d]);
        add_spot(meter, end);
    }
}

void yl_spot_iterations(Meter *meter, const Launch *launch)
{
    /* A thin edge may be costly, so a point counts as so many elements that are only copied. */
    const YlMachine *machine = meter->problem.machine;
    double heft =
        1 + launch->account.point_seconds * machine->memory_bandwidth / (2 * sizeof(double));
    double runs = launch->account.runs * heft;
    meter->own_points += launch->account.points * runs;
    consider_owner(meter, &launch->space, &launch->needed, runs);
    consider_thicker(meter, &launch->space, runs);
}

void yl_spot_senders(Meter *meter, const Demand *demand)
{
    const Space *space = &demand->space, *held = &demand->field->space;
    YlBox read = yl_image(demand->indices, held, &space->box, space->rank);
    consider_owner(meter, held, &read, meter->runs);
    consider_neighbour(meter, demand);
    consider_seams(meter, demand);
}

/* Narrows `spot` to where the other lies too, as an edge and an edge make a corner. */
static bool meet(Spot *spot, const Spot *other)
{
    Spot both = {spot->grid, .points = spot->points + other->points};
    for (int a = 0; a < YL_MAX_RANK; a++) {
        int own = spot->place.at[a], theirs = other->place.at[a];
        if (spot->grid != other->grid || (own != ANYWHERE && theirs != ANYWHERE && own != theirs))
            return false;
        both.place.at[a] = own == ANYWHERE ? theirs : own;
    }
    *spot = both;
    return true;
}

static int heaviest_first(const void *left, const void *right)
{
    const Spot *a = left, *b = right;
    return a->points != b->points ? (a->points < b->points ? 1 : -1)
                                  : memcmp(&a->place, &b->place, sizeof a->place);
}

int yl_meter_rivals(Meter *meter, int *ranks, int room)
{
    enum { NEGLIGIBLE = 200 }; /* times less than this rank's own work */
    Spot *spots = meter->spots;
    bool is_covered[METERED_SPOTS] = {0};
    int count = 0;
    qsort(spots, METERED_SPOTS, sizeof *spots, heaviest_first);
    for (int k = 0; k < METERED_SPOTS && spots[k].grid && count < room; k++) {
        if (is_covered[k])
            continue;
        Spot rival = spots[k];
        /* Those that no rival has yet come first. */
        for (int visit = 0; visit < 2 * METERED_SPOTS; visit++) {
            int other = visit % METERED_SPOTS;
            if (other != k && is_covered[other] == (visit >= METERED_SPOTS))
                is_covered[other] |= meet(&rival, &spots[other]);
        }
        if (spots[k].points * NEGLIGIBLE > meter->own_points)
            ranks[count++] = rank_at(&rival);
    }
    return count;
}
