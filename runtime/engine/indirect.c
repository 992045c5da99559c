/* Elements at computed places. Each iteration sends a request to the owner of its element, who
 * serves them in the order of the iterations, so that the result has the same bits on any layout.
 */
#include "state.h"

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
    int *counts, *starts; /* by rank: sent, then received */
    Request *sent, *received;
    long sent_count, received_count;
} Post;

static void unravel(const YlBox *box, int rank, long offset, long *index)
{
    for (int d = rank - 1; d > 0; d--) {
        index[d] = offset % box->hi[d];
        offset /= box->hi[d];
    }
    index[0] = offset;
}

static long ordinal(const Space *space, const long *index)
{
    long place = 0;
    for (int d = 0; d < space->rank; d++)
        place = place * (space->box.hi[d] - space->box.lo[d]) + index[d] - space->box.lo[d];
    return place;
}

/* The ranks that must hear of an element: every copy's, unless it is only read. */
static YlBox owners_of(const Post *post, long offset)
{
    const Space *space = &post->array->space;
    YlBox owners;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        bool is_one = space->only[a] || post->mode == YL_GATHER;
        owners.lo[a] = space->only[a] ? space->only[a] - 1 : is_one ? space->grid->here.at[a] : 0;
        owners.hi[a] = is_one ? owners.lo[a] + 1 : space->grid->shape.ranks[a];
    }
    long index[YL_MAX_RANK];
    unravel(&space->box, space->rank, offset, index);
    for (int d = 0; d < space->rank; d++)
        if (cut_is_split(&space->cuts[d])) {
            owners.lo[space->cuts[d].axis] = yl_space_owner(space, d, index[d]);
            owners.hi[space->cuts[d].axis] = owners.lo[space->cuts[d].axis] + 1;
        }
    return owners;
}

typedef enum { COUNT, PACK, UNPACK } Stage;

static void visit_request(Post *post, Stage stage, const long *point, long offset, int rank)
{
    size_t bytes = yl_type_size(post->array->type);
    int slot = post->starts[rank] + post->counts[rank]++;
    if (stage == COUNT)
        return;
    Request *request = &post->sent[slot];
    if (stage == UNPACK) {
        memcpy(storage_at(&post->values->storage, point), &request->value, bytes);
        return;
    }
    *request = (Request){ordinal(&post->where->space, point), offset, {0}};
    if (post->mode >= YL_ADD)
        memcpy(&request->value, storage_at(&post->values->storage, point), bytes);
}

static void visit_requests(Post *post, Stage stage)
{
    const Space *space = &post->where->space;
    YlBox block = yl_field_block(post->where);
    memset(post->counts, 0, post->engine->ranks * sizeof(int));
    if (box_is_empty(&block, space->rank) ||
        (post->mode >= YL_ADD && !yl_space_is_first_copy(space)))
        return;
    FOR_POINTS (point, &block, space->rank) {
        long offset = *(const long *)storage_at(&post->where->storage, point) - 1;
        if (offset < 0)
            continue;
        YlBox owners = owners_of(post, offset);
        FOR_POINTS (owner, &owners, YL_MAX_RANK) {
            Coordinates at;
            for (int a = 0; a < YL_MAX_RANK; a++)
                at.at[a] = (int)owner[a];
            visit_request(post, stage, point, offset, yl_rank_at(post->array->space.grid, &at));
        }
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
        yl_abort("more than %d computed subscripts on one rank; use more ranks", INT_MAX);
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
    yl_check_mpi(MPI_Alltoallv(is_reply ? post->received : post->sent, post->counts + from,
                               post->starts + from, type, is_reply ? post->sent : post->received,
                               post->counts + to, post->starts + to, type, engine->comm));
    engine->counters.wait_seconds += MPI_Wtime() - start;
    yl_check_mpi(MPI_Type_free(&type));
    for (int r = 0; r < ranks; r++)
        if (r != engine->rank && post->counts[from + r]) {
            engine->counters.messages++;
            engine->counters.bytes += post->counts[from + r] * (long)sizeof(Request);
        }
}

static void add_value(YlType type, void *element, const Request *request)
{
    if (type == YL_DOUBLE)
        *(double *)element += request->value.real;
    else if (type == YL_FLOAT)
        *(float *)element += request->value.single;
    else if (yl_type_size(type) == sizeof(long))
        *(long *)element += request->value.integer;
    else
        *(int *)element += request->value.narrow;
}

static int by_iteration(const void *left, const void *right)
{
    long a = (*(Request *const *)left)->iteration, b = (*(Request *const *)right)->iteration;
    return (a > b) - (a < b);
}

static void serve(const Post *post)
{
    const YlField *array = post->array;
    size_t bytes = yl_type_size(array->type);
    long count = post->received_count;
    Request **order = (Request **)yl_allocate(count * sizeof(Request *));
    bool is_sorted = true;
    for (long k = 0; k < count; k++) {
        order[k] = &post->received[k];
        is_sorted &= !k || order[k - 1]->iteration <= order[k]->iteration;
    }
    if (!is_sorted && post->mode != YL_GATHER)
        qsort((void *)order, count, sizeof(Request *), by_iteration);
    for (long n = 0; n < count; n++) {
        long k = post->mode == YL_TAKE ? count - 1 - n : n, index[YL_MAX_RANK];
        Request *request = order[k];
        unravel(&array->space.box, array->space.rank, request->offset, index);
        void *element = storage_at(&array->storage, index);
        if (post->mode == YL_ADD)
            add_value(array->type, element, request);
        else if (post->mode == YL_STORE)
            memcpy(element, &request->value, bytes);
        else if (post->mode == YL_TAKE && n && order[k + 1]->iteration == request->iteration)
            request->value = order[k + 1]->value; /* from another copy of the same iteration */
        else
            memcpy(&request->value, element, bytes);
        if (post->mode == YL_TAKE)
            memset(element, 0, bytes);
    }
    free((void *)order);
}

void yl_indirect(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                 YlField *where)
{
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

    int ranks = engine->ranks;
    Post post = {engine,  mode,  *array,
                 *values, where, .counts = yl_allocate(4 * sizeof(int) * ranks)};
    post.starts = post.counts + 2L * ranks;
    visit_requests(&post, COUNT);
    yl_check_mpi(
        MPI_Alltoall(post.counts, 1, MPI_INT, post.counts + ranks, 1, MPI_INT, engine->comm));
    post.sent_count = running_starts(post.counts, post.starts, ranks);
    post.received_count = running_starts(post.counts + ranks, post.starts + ranks, ranks);
    Memory memory =
        yl_pool_take(&engine->pool, (post.sent_count + post.received_count) * sizeof(Request));
    post.sent = (Request *)memory.data;
    post.received = post.sent + post.sent_count;
    visit_requests(&post, PACK);
    deliver(&post, false);
    serve(&post);
    if (mode <= YL_TAKE) {
        deliver(&post, true);
        visit_requests(&post, UNPACK);
    }
    yl_pool_give(&engine->pool, &memory);
    free(post.counts);
}
