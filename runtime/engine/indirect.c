/* Elements at computed places. Each iteration sends a request to the owner of its element, who
 * serves them in the order of the iterations, so that the result has the same bits on any layout.
 * What a rank asks of itself needs no request. */
#include "points.h"
#include "state.h"
#include "tables.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    long iteration, offset;
    union {
        double real;
        float single;
        long integer;
        int narrow;
    } value;
} Request;

typedef struct {
    YlEngine *engine;
    YlIndirectMode mode;
    const YlField *array, *values, *where;
    YlBox block;          /* this rank's, of the array */
    int *counts, *starts; /* by rank: sent, then received */
    int *copies, copy_count, rank_strides[YL_MAX_RANK];
    Request *sent, *received;
    long sent_count, received_count;
    Request **order; /* what was received, by iteration */
    long served;
} Post;

/* This rank's part of one row of the array. Neighbouring iterations mostly ask for the same row. */
typedef struct {
    long first, length; /* as offsets */
    char *data;
} Run;

/* The ranks that hear of an element, less its place along the array's split dimensions: those
 * with every copy of it, unless it is only read. */
static void find_copies(Post *post)
{
    const Space *space = &post->array->space;
    YlBox copies;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        bool is_split = yl_space_dimension(space, a) >= 0;
        bool is_one = is_split || space->only[a] || post->mode == YL_GATHER;
        copies.lo[a] = space->only[a]        ? space->only[a] - 1
                       : is_one && !is_split ? space->grid->here.at[a]
                                             : 0;
        copies.hi[a] = is_one ? copies.lo[a] + 1 : space->grid->shape.ranks[a];
    }
    FOR_POINTS (copy, &copies, YL_MAX_RANK) {
        Coordinates at;
        for (int a = 0; a < YL_MAX_RANK; a++)
            at.at[a] = (int)copy[a];
        post->copies[post->copy_count++] = yl_rank_at(space->grid, &at);
    }
    for (int d = 0; d < space->rank; d++)
        if (cut_is_split(&space->cuts[d])) {
            Coordinates next = {0};
            next.at[space->cuts[d].axis] = 1;
            post->rank_strides[d] = yl_rank_at(space->grid, &next);
        }
}

static int first_owner(const Post *post, long offset)
{
    const Space *space = &post->array->space;
    long index[YL_MAX_RANK];
    int rank = 0;
    box_unravel(&post->array->space.box, space->rank, offset, index);
    for (int d = 0; d < space->rank; d++)
        if (post->rank_strides[d])
            rank += post->rank_strides[d] * yl_space_owner(space, d, index[d]);
    return rank;
}

static inline void copy_element(void *to, const void *from, size_t bytes)
{
    bytes == sizeof(double) ? memcpy(to, from, sizeof(double)) : memcpy(to, from, sizeof(float));
}

/* Empty if the element is another rank's. */
static Run run_around(const Post *post, long offset)
{
    const Storage *storage = &post->array->storage;
    int last = post->array->space.rank - 1;
    long index[YL_MAX_RANK];
    box_unravel(&post->array->space.box, last + 1, offset, index);
    for (int d = 0; d <= last; d++)
        if (index[d] < post->block.lo[d] || index[d] >= post->block.hi[d])
            return (Run){0};
    long before = index[last] - post->block.lo[last];
    index[last] -= before;
    return (Run){offset - before, post->block.hi[last] - post->block.lo[last],
                 storage_at(storage, index)};
}

/* Whether the element is this rank's. If so, it is in `run`. */
static inline bool find_run(const Post *post, Run *run, long offset)
{
    if ((unsigned long)(offset - run->first) >= (unsigned long)run->length)
        *run = run_around(post, offset);
    return run->length;
}

static inline size_t bytes_of(YlType type)
{
    return type == YL_DOUBLE ? sizeof(double) : yl_type_size(type);
}

/* `value` is read by a store or a sum, and written by the rest. */
static inline void apply(YlIndirectMode mode, YlType type, const Run *run, long offset, void *value)
{
    size_t bytes = bytes_of(type);
    void *element = run->data + (offset - run->first) * bytes;
    if (mode <= YL_TAKE)
        copy_element(value, element, bytes);
    if (mode == YL_TAKE || mode == YL_STORE)
        copy_element(element, mode == YL_TAKE ? &(long){0} : value, bytes);
    if (mode == YL_ADD && type == YL_DOUBLE)
        *(double *)element += *(const double *)value;
    else if (mode == YL_ADD)
        yl_add_element(type, element, value);
}

static void serve_request(const Post *post, Run *run, Request *request)
{
    if (find_run(post, run, request->offset))
        apply(post->mode, post->array->type, run, request->offset, &request->value);
}

/* Serves the other ranks' iterations that come before this one. Returns the next of theirs. */
static long serve_before(Post *post, long iteration)
{
    Run run = {0};
    for (; post->served < post->received_count; post->served++) {
        Request *request = post->order[post->served];
        if (request->iteration >= iteration)
            return request->iteration;
        serve_request(post, &run, request);
    }
    return LONG_MAX;
}

typedef enum { COUNT, PACK, APPLY } Stage;

typedef struct {
    const long *where;
    char *values;
    long first, length; /* as iterations */
} Row;

static _Noreturn void refuse_so_many(void)
{
    yl_abort("more than %d computed subscripts on one rank; use more ranks", INT_MAX);
}

/* Lists one iteration's requests, or takes their replies. YL_TAKE serves the latest iteration
 * first, so there a rank sends requests to itself too. */
static void post_requests(Post *post, Stage stage, const Row *row, long k)
{
    size_t bytes = post->values->storage.element_bytes;
    int owner = first_owner(post, row->where[k] - 1);
    for (int c = 0; c < post->copy_count; c++) {
        int rank = owner + post->copies[c];
        if (rank == post->engine->rank && post->mode != YL_TAKE)
            continue;
        if (post->counts[rank] == INT_MAX)
            refuse_so_many();
        int slot = post->starts[rank] + post->counts[rank]++;
        if (stage == APPLY)
            copy_element(row->values + k * bytes, &post->sent[slot].value, bytes);
        if (stage != PACK)
            continue;
        post->sent[slot] = (Request){row->first + k, row->where[k] - 1, {0}};
        copy_element(&post->sent[slot].value, row->values + k * bytes, bytes);
    }
}

static void list_row(Post *post, Stage stage, const Row *row)
{
    bool may_keep = post->copy_count == 1 && post->mode != YL_TAKE;
    Run run = {0};
    for (long k = 0; k < row->length; k++)
        if (row->where[k] && !(may_keep && find_run(post, &run, row->where[k] - 1)))
            post_requests(post, stage, row, k);
}

static inline __attribute__((always_inline)) void apply_row_as(Post *post, Row row,
                                                               YlIndirectMode mode, YlType type)
{
    long next = mode >= YL_ADD ? serve_before(post, row.first) : LONG_MAX;
    Run run = {0};
    for (long k = 0; k < row.length; k++) {
        long offset = row.where[k] - 1;
        if (offset < 0)
            continue;
        if (mode >= YL_ADD && next < row.first + k)
            next = serve_before(post, row.first + k);
        if (mode != YL_TAKE && find_run(post, &run, offset))
            apply(mode, type, &run, offset, row.values + k * bytes_of(type));
        else if (mode <= YL_TAKE)
            post_requests(post, APPLY, &(Row){row.where, row.values, row.first, row.length}, k);
    }
}

/* The usual cases get loops of their own. */
static void apply_row(Post *post, const Row *row)
{
    YlType type = post->array->type;
    if (type == YL_DOUBLE && post->mode == YL_GATHER)
        apply_row_as(post, *row, YL_GATHER, YL_DOUBLE);
    else if (type == YL_DOUBLE && post->mode == YL_ADD)
        apply_row_as(post, *row, YL_ADD, YL_DOUBLE);
    else
        apply_row_as(post, *row, post->mode, type);
}

static void visit_requests(Post *post, Stage stage)
{
    const Space *space = &post->where->space;
    int last = space->rank - 1;
    YlBox block = yl_field_block(post->where);
    memset(post->counts, 0, post->engine->ranks * sizeof(int));
    if (box_is_empty(&block, space->rank) ||
        (post->mode >= YL_ADD && !yl_space_is_first_copy(space)))
        return;
    FOR_POINTS (start, &block, last) {
        Row row = {storage_at(&post->where->storage, start),
                   storage_at(&post->values->storage, start),
                   box_ordinal(&space->box, space->rank, start), block.hi[last] - block.lo[last]};
        stage == APPLY ? apply_row(post, &row) : list_row(post, stage, &row);
    }
}

static long running_starts(const int *counts, int *starts, int ranks)
{
    long total = 0;
    for (int r = 0; r < ranks; r++) {
        starts[r] = (int)total;
        total += counts[r];
    }
    if (total > INT_MAX)
        refuse_so_many();
    return total;
}

static void deliver(const Post *post, bool is_reply)
{
    YlEngine *engine = post->engine;
    int ranks = engine->ranks, from = is_reply ? ranks : 0, to = ranks - from;
    MPI_Datatype type;
    yl_check_mpi(MPI_Type_contiguous(sizeof(Request), MPI_BYTE, &type));
    yl_check_mpi(MPI_Type_commit(&type));
    double start = MPI_Wtime();
    /* MPI_Alltoallv would visit every rank in turn, though most have nothing to say. */
    enum { REQUESTS_TAG = 3 };
    Request *out = is_reply ? post->received : post->sent;
    Request *in = is_reply ? post->sent : post->received;
    MPI_Request *pending = (MPI_Request *)yl_allocate(2 * sizeof(MPI_Request) * ranks);
    int count = 0;
    for (int r = 0; r < ranks; r++)
        if (post->counts[to + r])
            yl_check_mpi(MPI_Irecv(in + post->starts[to + r], post->counts[to + r], type, r,
                                   REQUESTS_TAG, engine->comm, &pending[count++]));
    for (int r = 0; r < ranks; r++)
        if (post->counts[from + r])
            yl_check_mpi(MPI_Isend(out + post->starts[from + r], post->counts[from + r], type, r,
                                   REQUESTS_TAG, engine->comm, &pending[count++]));
    yl_check_mpi(MPI_Waitall(count, pending, MPI_STATUSES_IGNORE));
    free((void *)pending);
    engine->counters.wait_seconds += MPI_Wtime() - start;
    yl_check_mpi(MPI_Type_free(&type));
    for (int r = 0; r < ranks; r++)
        if (r != engine->rank && post->counts[from + r]) {
            engine->counters.messages++;
            engine->counters.bytes += post->counts[from + r] * (long)sizeof(Request);
        }
}

static int by_iteration(const void *left, const void *right)
{
    long a = (*(Request *const *)left)->iteration, b = (*(Request *const *)right)->iteration;
    return (a > b) - (a < b);
}

static void put_in_order(Post *post)
{
    long count = post->received_count;
    Request **order = post->order = (Request **)yl_allocate(count * sizeof(Request *));
    bool is_sorted = true;
    for (long k = 0; k < count; k++) {
        order[k] = &post->received[k];
        is_sorted &= !k || order[k - 1]->iteration <= order[k]->iteration;
    }
    if (!is_sorted && post->mode != YL_GATHER)
        qsort((void *)order, count, sizeof(Request *), by_iteration);
}

static void serve_from_last(const Post *post)
{
    Request **order = post->order;
    Run run = {0};
    for (long k = post->received_count; k--;)
        if (k + 1 < post->received_count && order[k + 1]->iteration == order[k]->iteration)
            order[k]->value = order[k + 1]->value; /* from another copy of the same iteration */
        else
            serve_request(post, &run, order[k]);
}

static void send_and_serve(Post *post)
{
    YlEngine *engine = post->engine;
    int ranks = engine->ranks;
    find_copies(post);
    visit_requests(post, COUNT);
    yl_check_mpi(
        MPI_Alltoall(post->counts, 1, MPI_INT, post->counts + ranks, 1, MPI_INT, engine->comm));
    post->sent_count = running_starts(post->counts, post->starts, ranks);
    post->received_count = running_starts(post->counts + ranks, post->starts + ranks, ranks);
    Memory memory =
        yl_pool_take(&engine->pool, (post->sent_count + post->received_count) * sizeof(Request));
    post->sent = (Request *)memory.data;
    post->received = post->sent + post->sent_count;
    if (post->sent_count)
        visit_requests(post, PACK);
    deliver(post, false);
    put_in_order(post);
    if (post->mode == YL_TAKE)
        serve_from_last(post);
    if (post->mode == YL_GATHER)
        serve_before(post, LONG_MAX);
    if (post->mode <= YL_TAKE)
        deliver(post, true);
    visit_requests(post, APPLY);
    if (post->mode >= YL_ADD)
        serve_before(post, LONG_MAX);
    free((void *)post->order);
    yl_pool_give(&engine->pool, &memory);
}

static void use_owners(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                       YlField *where)
{
    if (mode != YL_TAKE && yl_are_few_points(engine, *array, where)) {
        yl_launch_points(engine, mode, array, values, where);
        return;
    }
    yl_field_read(engine, where);
    if (mode <= YL_TAKE)
        yl_assign(engine, values, yl_field_on(engine, &where->space, (*array)->type));
    else
        yl_field_remap(engine, *values, &where->space);
    yl_field_read(engine, *values);
    if (mode == YL_GATHER)
        yl_field_read(engine, *array);
    else
        yl_field_write(engine, array);

    if (engine->meter)
        yl_meter_requests(engine->meter, where, *array);
    int ranks = engine->ranks;
    Post post = {engine,
                 mode,
                 *array,
                 *values,
                 where,
                 yl_field_block(*array),
                 .counts = yl_allocate(5 * sizeof(int) * ranks)};
    post.starts = post.counts + 2L * ranks;
    post.copies = post.starts + 2L * ranks;
    if (ranks == 1 && mode != YL_TAKE)
        visit_requests(&post, APPLY); /* they come in order as it is */
    else
        send_and_serve(&post);
    free(post.counts);
}

void yl_indirect_in_part(YlEngine *engine, YlIndirectMode mode, const YlField *whole,
                         YlField **part, YlField **values, YlField *where)
{
    if (yl_is_table(engine, mode, whole, where))
        yl_use_table(engine, mode, part, values, where);
    else
        use_owners(engine, mode, part, values, where);
}

void yl_indirect(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                 YlField *where)
{
    yl_indirect_in_part(engine, mode, *array, array, values, where);
}
