/* A dry engine plays one rank. These look for another that may be slower. */
#include "meter.h"

static void consider_rival(Meter *meter, int rank, double points)
{
    if (rank != meter->rank && points > meter->rival_points) {
        meter->rival = rank;
        meter->rival_points = points;
    }
}

/* A rank on the diagonal finds a transposed read in its own block, and its neighbour does not. */
static void consider_neighbour(Meter *meter, const Launch *launch, const Operand *read)
{
    const Space *space = &launch->space;
    YlBox block = yl_space_block(space, &space->grid->here, NULL);
    YlBox need = operand_image(launch, read, &block), own = yl_field_block(read->field);
    if (!box_meets(&need, &own, read->field->space.rank))
        return;
    for (int d = 0; d < read->field->space.rank; d++) {
        const Index *index = &read->indices[d];
        const Cut *cut = &space->cuts[index->kind == YL_ALONG ? index->loop : 0];
        if (index->kind != YL_ALONG || !cut_is_split(cut) ||
            cut->axis == read->field->space.cuts[d].axis ||
            !cut_is_split(&read->field->space.cuts[d]))
            continue;
        Coordinates next = space->grid->here;
        next.at[cut->axis] += next.at[cut->axis] ? -1 : 1;
        consider_rival(meter, yl_rank_at(space->grid, &next),
                       launch->account.weight * (double)box_volume(&block, space->rank));
    }
}

/* Notes the owner of `box` as a rival if this rank has no part of it. */
static void consider_owner(Meter *meter, const Space *space, const YlBox *box, double weight)
{
    Coordinates owner = space->grid->here;
    double points = (double)box_volume(box, space->rank);
    for (int a = 0; a < YL_MAX_RANK; a++)
        owner.at[a] = space->only[a] ? space->only[a] - 1 : owner.at[a];
    for (int d = 0; d < space->rank && points > 0; d++) {
        if (!cut_is_split(&space->cuts[d]))
            continue;
        long first = yl_space_owner(space, d, box->lo[d]);
        long last = yl_space_owner(space, d, box->hi[d] - 1);
        int *at = &owner.at[space->cuts[d].axis];
        if (*at < least(first, last) || *at > most(first, last))
            *at = (int)((first + last) / 2);
        points /= (double)(most(first, last) - least(first, last) + 1);
    }
    if (points > 0)
        consider_rival(meter, yl_rank_at(space->grid, &owner),
                       weight * (points + YL_LEAST_THREADED_WORK / 8.0));
}

void yl_meter_consider_rivals(Meter *meter, const Launch *launch)
{
    const Account *account = &launch->account;
    consider_owner(meter, &launch->space, &launch->needed, account->weight);
    FOR_OPERANDS (operand, launch)
        if (operand->mode == YL_READ && !operand->is_near && !operand->field->is_zero) {
            YlBox read = operand_image(launch, operand, &launch->needed);
            consider_owner(meter, &operand->field->space, &read, account->weight);
            consider_neighbour(meter, launch, operand);
        }
}
