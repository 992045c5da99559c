/* One call of a kernel, and the queue of those that have yet to run. */
#pragma once

#include "exchange.h"
#include "yaolayout/cost.h"

typedef struct {
    YlPortMode mode;
    YlField *field;    /* for a write, the new value */
    YlField *previous; /* for a write, the old one; NULL for YL_DEFINE */
    Index indices[YL_MAX_RANK];
    YlField *const *variable; /* tells apart two that hold one field */

    /* A read is near if each rank finds it in its own block and a halo. */
    bool is_near;
    bool wraps;
    unsigned unaligned_axes; /* along which an iteration reads far from its own place */
    Width reach;             /* along the others */

    const Storage *source; /* where the kernel finds a field that it reads */
    Storage fetched;       /* a copy of what a far read needs */
} Operand;

/* Where a meter charges a launch, and how many times over; and what it has run of it. */
typedef struct {
    YlCost *costs; /* by phase */
    int phase;
    double weight, runs, points, point_seconds;
} Account;

typedef struct {
    const YlKernel *kernel;
    Space space;
    Operand *operands;
    const void *scalars;
    bool is_sink; /* it writes no array, and must see each element once */
    bool is_strided, is_serial;
    bool can_chain;   /* its tiles are independent, and each write lands at its iteration */
    void *belongings; /* freed with it */
    Account account;
    Width depth; /* of what it writes, once it has joined a queue */

    /* Set when its chain is planned. */
    Width width, true_width; /* see Version */
    YlBox needed, on_rank;
    int lead;
    Width lag; /* at the lower and upper ends of a skewed tile that runs first */
} Launch;

/* Small work that waits for the queue to run: a launch, or a function that fills a field. */
typedef struct {
    Launch *launch;
    YlField *field; /* held until then */
    void (*fill)(YlEngine *engine, YlField *field, void *data);
    void *data;
} Follower;

typedef struct {
    Launch **launches;
    size_t count, capacity;
    unsigned tileable_axes; /* that all of them span, and along which all reads are near */
    unsigned outer_axes;    /* that are the last dimension of none */
    /* By axis: the extent, if all of them would compute the same a whole period further on. */
    long periods[YL_MAX_RANK];
    unsigned wrapped_axes; /* along which one reads round the seam what another writes */
    int most_rank;
    Width depth;
    int passes;
    long largest;    /* of their volumes */
    bool is_partial; /* only what the last launch defines is wanted, and the others stay queued */
    double window_bytes; /* a rank's share of the streams' windows that were opened for it */
} Queue;

static inline bool operand_writes(const Operand *operand)
{
    return operand->mode == YL_WRITE || operand->mode == YL_DEFINE;
}

/* The rows that the widest vector holds, if vectors run across the rows; else 0. */
static inline long launch_vector_rows(const Launch *launch)
{
    return 2L * launch->kernel->work.rows;
}

IN_PLACE YlBox operand_image(const Launch *launch, const Operand *operand, const YlBox *box)
{
    return yl_image(operand->indices, &operand->field->space, box, launch->space.rank);
}

/* This rank's iterations. Of the ranks that have the same ones, only one runs a sink's. */
static inline YlBox launch_block(const Launch *launch)
{
    const Space *space = &launch->space;
    return !launch->is_sink || yl_space_is_first_copy(space)
               ? yl_space_block(space, &space->grid->here, NULL)
               : (YlBox){0};
}

#define FOR_OPERANDS(operand, launch)                                                              \
    for (Operand *operand = (launch)->operands;                                                    \
         operand < (launch)->operands + (launch)->kernel->port_count; operand++)

static inline unsigned axis_bit(int axis)
{
    return axis == YL_NO_AXIS ? 0 : 1U << axis;
}

/* Shrinks `box` to start on an iteration; returns whether one is left. */
static inline bool launch_align(const Launch *launch, YlBox *box)
{
    for (int l = 0; launch->is_strided && l < launch->space.rank; l++) {
        long first = launch->space.box.lo[l];
        box->lo[l] = first + round_up(box->lo[l] - first, launch->kernel->loops[l].step);
    }
    return !box_is_empty(box, launch->space.rank);
}

/* Adds the messages of a read that is not near, or not in a chain, and sets its source.
 * Returns whether any will arrive. */
bool yl_fetch(YlEngine *engine, const Launch *launch, Operand *operand);
void yl_resolve_port(const YlPort *port, const YlArgument *argument, int rank, Index *indices);
void yl_launch_free(YlEngine *engine, Launch *launch);

/* Collective. Each runs launches and leaves them to the caller to free. A chain declines, by
 * returning false, if running its launches one by one is cheaper. */
void yl_run_alone(YlEngine *engine, Launch *launch);
bool yl_run_chain(YlEngine *engine, const Queue *queue);

/* The halves of yl_launch. The second takes over the launch, and queues or runs it. */
Launch *yl_launch_bind(YlEngine *engine, const YlKernel *kernel, const YlBox *box,
                       const YlArgument *arguments, const void *scalars);
void yl_launch_submit(YlEngine *engine, Launch *launch);

void yl_follow(YlEngine *engine, Follower follower);

/* Whether so many iterations are few beside what is queued, and that is worth keeping queued. */
bool yl_is_aside(const YlEngine *engine, long volume);
/* Collective. Runs a launch that defines one field, with what it needs of the queue, which stays.
 * False if it could not join the queue. */
bool yl_run_ahead(YlEngine *engine, Launch *launch);
/* Collective. A new field with `box` of one that is pending; NULL unless that is an aside. */
YlField *yl_peek(YlEngine *engine, YlField *field, YlBox box);
/* Collective. Gives the launch pieces in place of the pending fields that it reads. */
bool yl_peek_reads(YlEngine *engine, Launch *launch, bool only_far);
