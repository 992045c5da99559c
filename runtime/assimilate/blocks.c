#include "assimilate/blocks.h"

#include <stdlib.h>

const YlOwner *yl_find_owners(const YlProblem *problem, YlField *field)
{
    YlSession *session = problem->session;
    YlBlock block = yl_field_read(problem->engine, field);
    YlOwner *owners = yl_keep(session, session->ranks, sizeof *owners);
    owners[session->rank].box = block.box;
    owners[session->rank].is_first_copy = block.is_first_copy;
    yl_require_mpi(
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, owners, sizeof *owners, MPI_BYTE, session->comm));
    return owners;
}

static YlBox overlap(int rank, YlBox a, const YlBox *b)
{
    for (int d = 0; d < rank; d++) {
        a.lo[d] = a.lo[d] > b->lo[d] ? a.lo[d] : b->lo[d];
        a.hi[d] = a.hi[d] < b->hi[d] ? a.hi[d] : b->hi[d];
    }
    return a;
}

static YlBox grown(const YlShape *shape, YlBox box, int dimension, long reach)
{
    YlBox whole = yl_whole_box(shape);
    if (yl_box_size(shape->rank, &box) == 0)
        return (YlBox){0};
    box.lo[dimension] -= reach;
    box.hi[dimension] += reach;
    return overlap(shape->rank, box, &whole);
}

static YlBlock packed_block(int rank, YlBox box)
{
    YlBlock block = {.box = box, .data = yl_zeroed(yl_box_size(rank, &box), sizeof(double))};
    for (long d = rank - 1, stride = 1; d >= 0; stride *= box.hi[d] - box.lo[d], d--)
        block.strides[d] = stride;
    return block;
}

/* Ranks with the same block hold copies, and need nothing of each other. */
static YlBox wanted_of(int rank, const YlOwner *giver, const YlOwner *taker, YlBox needed)
{
    YlBox shared = overlap(rank, giver->box, &taker->box);
    if (!giver->is_first_copy || yl_box_size(rank, &shared) > 0)
        return (YlBox){0};
    return overlap(rank, needed, &giver->box);
}

typedef struct {
    YlBox box;
    double *values;
} Parcel;

YlBlock yl_grow_block(const YlProblem *problem, const YlShape *shape, const YlOwner *owners,
                      YlField *field, int dimension, long reach)
{
    const YlSession *session = problem->session;
    const YlOwner *me = &owners[session->rank];
    int rank = shape->rank, count = 0;
    YlBlock own = yl_field_read(problem->engine, field);
    YlBlock result = packed_block(rank, grown(shape, own.box, dimension, reach));
    Parcel *parcels = yl_zeroed(2 * (size_t)session->ranks, sizeof *parcels);
    MPI_Request *requests = yl_zeroed(2 * (size_t)session->ranks, sizeof(MPI_Request));
    for (int other = 0; other < session->ranks; other++) {
        const YlOwner *peer = &owners[other];
        YlBox in = wanted_of(rank, peer, me, result.box);
        YlBox out = wanted_of(rank, me, peer, grown(shape, peer->box, dimension, reach));
        int in_size = (int)yl_box_size(rank, &in), out_size = (int)yl_box_size(rank, &out);
        if (in_size > 0) {
            parcels[count] = (Parcel){in, yl_zeroed(in_size, sizeof(double))};
            yl_require_mpi(MPI_Irecv(parcels[count].values, in_size, MPI_DOUBLE, other, 0,
                                     session->comm, &requests[count]));
            count++;
        }
        if (out_size > 0) {
            parcels[count].values = yl_zeroed(out_size, sizeof(double));
            yl_block_load(&own, YL_DOUBLE, rank, &out, parcels[count].values);
            yl_require_mpi(MPI_Isend(parcels[count].values, out_size, MPI_DOUBLE, other, 0,
                                     session->comm, &requests[count]));
            count++;
        }
    }
    YL_EACH_ROW (row, rank, &own.box) {
        const double *from = yl_block_at(&own, YL_DOUBLE, rank, row.index);
        double *to = yl_block_at(&result, YL_DOUBLE, rank, row.index);
        for (long i = 0; i < row.size; i++)
            to[i] = from[i];
    }
    for (int i = 0; i < count; i++) {
        yl_require_mpi(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        yl_block_store(&result, YL_DOUBLE, rank, &parcels[i].box, parcels[i].values);
        free(parcels[i].values);
    }
    free(parcels);
    free(requests);
    return result;
}
