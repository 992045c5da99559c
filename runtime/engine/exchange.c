#include "exchange.h"

#include "state.h"

#include <omp.h>
#include <stdlib.h>

enum { PACKED_TAG = 1, DIRECT_TAG = 2, LONGEST_MESSAGE = 1 << 30 };

Demand yl_demand_for(YlField *field, const Space *space)
{
    Demand demand = {.field = field, .space = *space};
    for (int d = 0; d < space->rank; d++)
        demand.indices[d] = (Index){.kind = YL_ALONG, .loop = d, .scale = 1};
    return demand;
}

static YlBox need_at(const Demand *demand, const Coordinates *coordinates)
{
    YlBox block = yl_space_block(&demand->space, coordinates, &demand->width);
    return yl_image(demand->indices, &demand->field->space, &block, demand->space.rank);
}

YlBox yl_demand_need(const Demand *demand)
{
    return need_at(demand, &demand->space.grid->here);
}

void yl_traffic_add(Traffic *traffic, int peer, const Storage *storage, const YlBox *box)
{
    RESERVE(traffic->pieces, traffic->capacity, traffic->count + 1);
    traffic->pieces[traffic->count] = (Piece){peer, traffic->count, storage, *box};
    traffic->count++;
}

/* One rank's need, seen through one periodic image of the field. */
typedef struct {
    const Demand *demand;
    int receiver;
    Coordinates coordinates; /* the receiver's, in the field's grid */
    bool is_image;
    long shift[YL_MAX_RANK];
    YlBox box; /* in the field's own indices */
} Need;

typedef void NeedVisit(YlEngine *engine, const Need *need, void *data);

static void visit_images(YlEngine *engine, const Demand *demand, int receiver, const YlBox *box,
                         NeedVisit *visit, void *data)
{
    const Space *space = &demand->field->space;
    if (box_is_empty(box, space->rank))
        return;
    Need need = {demand, receiver, .coordinates = yl_coordinates_of(space->grid, receiver)};
    YlBox turns = {0};
    for (int d = 0; d < space->rank; d++) {
        long period = demand->indices[d].period;
        turns.lo[d] = period ? floor_divide(box->lo[d], period) : 0;
        turns.hi[d] = period ? floor_divide(box->hi[d] - 1, period) + 1 : 1;
    }
    FOR_POINTS (turn, &turns, space->rank) {
        need.is_image = false;
        for (int d = 0; d < space->rank; d++) {
            long period = demand->indices[d].period;
            need.shift[d] = turn[d] * period;
            need.is_image |= turn[d] != 0;
            need.box.lo[d] = most(box->lo[d] - need.shift[d], period ? 0 : -FAR);
            need.box.hi[d] = least(box->hi[d] - need.shift[d], period ? period : FAR);
        }
        box_clip(&need.box, &space->box, space->rank);
        if (!box_is_empty(&need.box, space->rank))
            visit(engine, &need, data);
    }
}

/* What the rank at `source` gives towards a need, as sender and receiver both work it out. */
static bool piece_from(const Need *need, const Coordinates *source, YlBox *piece)
{
    const YlField *field = need->demand->field;
    const Space *space = &field->space;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        int distance = need->coordinates.at[a] - source->at[a];
        /* Of a replicated field's copies, the one in the receiver's own line serves it. */
        if (distance && !space->only[a] && yl_space_dimension(space, a) < 0)
            return false;
        if (distance * need->demand->flow[a] < 0)
            return false;
    }
    *piece = yl_space_block(space, source, NULL);
    box_clip(piece, &need->box, space->rank);
    return !box_is_empty(piece, space->rank);
}

static bool is_held(const Need *need, const YlBox *piece)
{
    const YlField *field = need->demand->field;
    YlBox held = yl_space_block(&field->space, &need->coordinates, &field->valid.width);
    box_clip(&held, &field->valid.limit, field->space.rank);
    return box_holds(&held, piece, field->space.rank);
}

typedef struct {
    const Storage *into;
    YlBox arriving;
} Receipt;

static void receive_piece(YlEngine *engine, const Need *need, int peer, YlBox piece,
                          Receipt *receipt)
{
    const Storage *own = &need->demand->field->storage;
    bool is_here = peer == engine->rank || is_held(need, &piece);
    if (is_here && !need->is_image && receipt->into == own)
        return;
    for (int d = 0; d < own->rank; d++) {
        piece.lo[d] += need->shift[d];
        piece.hi[d] += need->shift[d];
    }
    if (is_here) {
        Storage shifted = yl_storage_shifted(own, need->shift);
        yl_storage_copy(receipt->into, &shifted, &piece);
    } else {
        yl_traffic_add(&engine->exchange.in, peer, receipt->into, &piece);
        box_cover(&receipt->arriving, &piece, own->rank);
    }
}

static void add_receives(YlEngine *engine, const Need *need, void *receipt)
{
    const Space *space = &need->demand->field->space;
    YlBox owners;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        int d = yl_space_dimension(space, a);
        long first = space->only[a] ? space->only[a] - 1 : need->coordinates.at[a], last = first;
        if (d >= 0 && cut_is_split(&space->cuts[d])) {
            first = yl_space_owner(space, d, need->box.lo[d]);
            last = yl_space_owner(space, d, need->box.hi[d] - 1);
        }
        owners.lo[a] = least(first, last);
        owners.hi[a] = most(first, last) + 1;
    }
    FOR_POINTS (owner, &owners, YL_MAX_RANK) {
        Coordinates source;
        for (int a = 0; a < YL_MAX_RANK; a++)
            source.at[a] = (int)owner[a];
        YlBox piece;
        if (piece_from(need, &source, &piece))
            receive_piece(engine, need, yl_rank_at(space->grid, &source), piece, receipt);
    }
}

static void add_send(YlEngine *engine, const Need *need, void *unused)
{
    (void)unused;
    const YlField *field = need->demand->field;
    YlBox piece;
    if (piece_from(need, &field->space.grid->here, &piece) && !is_held(need, &piece))
        yl_traffic_add(&engine->exchange.out, need->receiver, &field->storage, &piece);
}

/* Whether ranks from `first` to `last` along `axis` may need anything of `block`. */
static bool may_need(const Demand *demand, int axis, int first, int last, const YlBox *block)
{
    const Space *space = &demand->space;
    int loop = yl_space_dimension(space, axis);
    if (loop < 0)
        return true;
    YlBox iterations = space->box, end;
    yl_space_range(space, loop, first, &demand->width, &iterations);
    yl_space_range(space, loop, last, &demand->width, &end);
    iterations.lo[loop] = least(iterations.lo[loop], end.lo[loop]);
    iterations.hi[loop] = most(iterations.hi[loop], end.hi[loop]);
    box_clip(&iterations, &space->box, space->rank);
    YlBox need = yl_image(demand->indices, &demand->field->space, &iterations, space->rank);
    for (int d = 0; d < demand->field->space.rank; d++) {
        long period = demand->indices[d].period;
        long shift = period ? round_up(need.lo[d] - block->hi[d] + 1, period) : 0;
        if (most(need.lo[d], block->lo[d] + shift) >= least(need.hi[d], block->hi[d] + shift))
            return false;
    }
    return true;
}

/* Tries each axis's coordinates on their own, and skips ever longer runs of them that need nothing,
 * so that a halo costs little on any number of ranks. */
static void add_sends(YlEngine *engine, const Demand *demand, const YlBox *block, int axis,
                      Coordinates *receiver)
{
    const Grid *grid = demand->space.grid;
    if (axis == YL_MAX_RANK) {
        int rank = yl_rank_at(grid, receiver);
        if (rank != engine->rank) {
            YlBox need = need_at(demand, receiver);
            visit_images(engine, demand, rank, &need, add_send, NULL);
        }
        return;
    }
    int ranks = grid->shape.ranks[axis];
    for (int at = 0, run = 1; at < ranks;) {
        int last = (int)least(at + run, ranks) - 1;
        if (ranks > 1 && !may_need(demand, axis, at, last, block)) {
            at = last + 1;
            run *= 2;
        } else if (last > at) {
            run = (last - at + 1) / 2;
        } else {
            receiver->at[axis] = at++;
            add_sends(engine, demand, block, axis + 1, receiver);
        }
    }
}

YlBox yl_exchange_add(YlEngine *engine, const Demand *demand, const Storage *into)
{
    const YlField *field = demand->field;
    int rank = field->space.rank;
    YlBox need = yl_demand_need(demand), block = yl_field_block(field);
    if (field->is_pointwise || into != &field->storage) {
        YlBox outside[2 * YL_MAX_RANK];
        for (int k = box_minus(&need, &field->space.box, rank, outside); k--;)
            yl_storage_copy(into, NULL, &outside[k]);
    }
    Receipt receipt = {.into = into};
    const Exchange *exchange = &engine->exchange;
    size_t earlier = exchange->in.count + exchange->out.count;
    visit_images(engine, demand, engine->rank, &need, add_receives, &receipt);
    if (engine->ranks > 1 && !box_is_empty(&block, rank))
        add_sends(engine, demand, &block, 0, &(Coordinates){0});
    if (engine->meter)
        yl_meter_demand(engine->meter, demand, exchange->in.count + exchange->out.count > earlier);
    return receipt.arriving;
}

static int by_peer(const void *left, const void *right)
{
    const Piece *a = left, *b = right;
    return a->peer != b->peer ? a->peer - b->peer : a->order < b->order ? -1 : 1;
}

static size_t piece_bytes(const Piece *piece)
{
    long bytes =
        box_volume(&piece->box, piece->storage->rank) * (long)piece->storage->element_bytes;
    return round_up(bytes, sizeof(double));
}

bool yl_piece_is_direct(const Piece *piece)
{
    return piece_bytes(piece) >= LEAST_DIRECT_BYTES && piece_bytes(piece) <= LONGEST_MESSAGE;
}

static Storage packed(const Piece *piece, char *data)
{
    return yl_storage_packed(data, piece->storage->rank, piece->storage->element_bytes,
                             &piece->box);
}

static void post_message(YlEngine *engine, Traffic *traffic, int peer, int tag, void *data,
                         int count, MPI_Datatype type)
{
    RESERVE(traffic->requests, traffic->request_capacity, traffic->request_count + 1);
    MPI_Request *request = &traffic->requests[traffic->request_count++];
    *request = MPI_REQUEST_NULL; /* in case MPI fails */
    if (traffic == &engine->exchange.in) {
        yl_check_mpi(MPI_Irecv(data, count, type, peer, tag, engine->comm, request));
    } else {
        yl_check_mpi(MPI_Isend(data, count, type, peer, tag, engine->comm, request));
        engine->counters.messages++;
    }
}

static void post_packed(YlEngine *engine, Traffic *traffic, int peer, char *data, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LONGEST_MESSAGE)
        post_message(engine, traffic, peer, PACKED_TAG, data + at,
                     (int)least((long)(bytes - at), LONGEST_MESSAGE), MPI_BYTE);
}

static void post_direct(YlEngine *engine, Traffic *traffic, const Piece *piece)
{
    const Storage *storage = piece->storage;
    const YlBox *box = &piece->box;
    MPI_Datatype type, inner;
    long size = (long)storage->element_bytes;
    int last = storage->rank - 1;
    yl_check_mpi(
        MPI_Type_contiguous((int)((box->hi[last] - box->lo[last]) * size), MPI_BYTE, &type));
    for (int d = last; d--;) {
        inner = type;
        yl_check_mpi(MPI_Type_create_hvector((int)(box->hi[d] - box->lo[d]), 1,
                                             storage->view.strides[d] * size, inner, &type));
        yl_check_mpi(MPI_Type_free(&inner));
    }
    yl_check_mpi(MPI_Type_commit(&type));
    post_message(engine, traffic, piece->peer, DIRECT_TAG, storage_at(storage, box->lo), 1, type);
    yl_check_mpi(MPI_Type_free(&type));
}

static void wait_for(YlEngine *engine, Traffic *traffic)
{
    if (!traffic->request_count)
        return;
    double start = MPI_Wtime();
    yl_check_mpi(MPI_Waitall((int)traffic->request_count, traffic->requests, MPI_STATUSES_IGNORE));
    engine->counters.wait_seconds += MPI_Wtime() - start;
    traffic->request_count = 0;
}

static void post(YlEngine *engine, Traffic *traffic)
{
    if (!traffic->count)
        return;
    wait_for(engine, traffic);
    qsort(traffic->pieces, traffic->count, sizeof(Piece), by_peer);
    if (engine->meter && yl_meter_post(engine->meter, traffic, traffic == &engine->exchange.out)) {
        traffic->count = 0;
        return;
    }
    size_t total = 0, kept = 0;
    for (size_t k = 0; k < traffic->count; k++) {
        size_t bytes = piece_bytes(&traffic->pieces[k]);
        engine->counters.bytes += traffic == &engine->exchange.out ? (long)bytes : 0;
        if (yl_piece_is_direct(&traffic->pieces[k])) {
            post_direct(engine, traffic, &traffic->pieces[k]);
        } else {
            traffic->pieces[kept++] = traffic->pieces[k];
            total += bytes;
        }
    }
    traffic->count = kept;
    char *message = yl_pool_reserve(&engine->pool, &traffic->buffer, total), *end = message;
    for (size_t k = 0; k < traffic->count; k++) {
        const Piece *piece = &traffic->pieces[k];
        if (traffic == &engine->exchange.out) {
            Storage buffer = packed(piece, end);
            yl_storage_copy(&buffer, piece->storage, &piece->box);
        }
        end += piece_bytes(piece);
        if (k + 1 == traffic->count || piece[1].peer != piece->peer) {
            post_packed(engine, traffic, piece->peer, message, end - message);
            message = end;
        }
    }
}

static void unpack(YlEngine *engine)
{
    Traffic *in = &engine->exchange.in;
    if (engine->meter)
        yl_meter_wait(engine->meter);
    wait_for(engine, in);
    char *data = in->buffer.data;
    for (size_t k = 0; k < in->count; k++) {
        Storage buffer = packed(&in->pieces[k], data);
        yl_storage_copy(in->pieces[k].storage, &buffer, &in->pieces[k].box);
        data += piece_bytes(&in->pieces[k]);
    }
    in->count = 0;
}

void yl_exchange_receive(YlEngine *engine)
{
    post(engine, &engine->exchange.in);
    unpack(engine);
}

void yl_exchange_send(YlEngine *engine)
{
    post(engine, &engine->exchange.out);
    engine->exchange.out.count = 0;
}

void yl_exchange_begin(YlEngine *engine)
{
    post(engine, &engine->exchange.in);
    yl_exchange_send(engine);
    engine->exchange.is_under_way = !engine->meter;
}

static bool has_arrived(Traffic *traffic)
{
    int has = 1;
    if (traffic->request_count)
        yl_check_mpi(
            MPI_Testall((int)traffic->request_count, traffic->requests, &has, MPI_STATUSES_IGNORE));
    return has;
}

void yl_exchange_nudge(YlEngine *engine)
{
    Exchange *exchange = &engine->exchange;
    if (omp_get_thread_num() == 0 && exchange->is_under_way)
        exchange->is_under_way = !has_arrived(&exchange->in) || !has_arrived(&exchange->out);
}

void yl_exchange_end(YlEngine *engine)
{
    engine->exchange.is_under_way = false;
    unpack(engine);
    wait_for(engine, &engine->exchange.out);
}

void yl_exchange_run(YlEngine *engine)
{
    yl_exchange_begin(engine);
    yl_exchange_end(engine);
}

void yl_exchange_free(YlEngine *engine)
{
    Traffic *both[] = {&engine->exchange.in, &engine->exchange.out};
    for (int k = 0; k < 2; k++) {
        yl_pool_give(&engine->pool, &both[k]->buffer);
        free(both[k]->pieces);
        free((void *)both[k]->requests);
    }
}
