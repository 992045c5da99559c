/* A chain is a run of parallel launches that execute together, tile by tile.
 *
 * It is a pure function: from fields that exist to the new ones that somebody still holds.
 * So any tile of the results can be computed on its own, by pulling its box back through the
 * launches and recomputing the overlap with its neighbours. That one mechanism gives deep halos,
 * the inner region that hides them, threads and cache tiles. */
#pragma once

#include "launch.h"

/* Where one version, or several that overwrite each other, are kept. */
typedef struct {
    Storage *shared; /* a field's own storage; NULL for a rolling buffer in each thread */
    YlField *holder; /* which has the shared storage now */
    const Space *space;
    size_t element_bytes;
    YlBox exposed; /* what tiles other than its own may read, so that none may overwrite */
    int write_lead, read_lead;
} Slot;

typedef struct Version {
    YlField *field;
    const Launch *producer; /* NULL for an input */
    const Launch *last_user;
    int references; /* that the chain holds */
    bool is_live;
    bool is_touched_up; /* a small part is overwritten, and then it is live */
    bool is_copied_out; /* from its rolling buffer, to the field's storage */
    bool is_streamed;   /* and past the caches, since only a tape wants it */
    Width width;        /* how far beyond a tile it is needed */
    YlBox needed;       /* by all ranks together */
    int lead;
    Slot *slot;
    YlView view; /* of an input */
} Version;

typedef struct {
    YlEngine *engine;
    Launch **launches;
    size_t count;
    unsigned tileable_axes;
    long periods[YL_MAX_RANK]; /* by axis: nonzero where the chain runs on beyond the seam */
    bool is_partial;           /* see Queue */
    bool is_one_tile;          /* so that no other tile reads what this one overwrites */
    Version *versions;
    size_t version_count;
    Slot *slots;
    size_t slot_count, operand_count;
    YlBox inner; /* by axis: tiles in here need nothing that is in flight */
} Chain;

/* Given what is wanted of each live version, adds what that takes of the others to `needs`, and
 * gives each launch's iterations. A sink's entry in `regions` comes filled in. */
void yl_chain_pull(const Chain *chain, YlBox *needs, YlBox *regions);

/* Returns whether the launches gain from running together. */
bool yl_chain_choose_slots(Chain *chain);

static inline bool is_flat(const Width *width)
{
    return memcmp(width, &(Width){0}, sizeof *width) == 0;
}

/* A space's box, with no ends along the periodic axes. */
static inline YlBox unrolled_box(const Chain *chain, const Space *space)
{
    YlBox box = space->box;
    for (int d = 0; d < space->rank; d++)
        if (space->cuts[d].axis != YL_NO_AXIS && chain->periods[space->cuts[d].axis]) {
            box.lo[d] = -FAR;
            box.hi[d] = FAR;
        }
    return box;
}

/* Whether the launch finds it in a rolling buffer. */
static inline bool operand_is_rolled(const Operand *operand)
{
    return !operand->source && operand->field->version && !operand->field->version->slot->shared;
}

static inline size_t version_number(const Chain *chain, const YlField *field)
{
    return field->version - chain->versions;
}
