/* A chain is a run of parallel launches that execute together, tile by tile.
 *
 * It is a pure function: from fields that exist to the new ones that somebody still holds.
 * So any box of the results can be pulled back through the launches, to what it needs of each. That
 * gives deep halos, and tiles that recompute their overlap. Most chains use skewed tiles instead.
 */
#pragma once

#include "launch.h"

/* Where in its tile a meter last saw a slot. */
typedef struct {
    long tile, lead;
    double passed_bytes;
} LastUse;

/* Where one version, or several that overwrite each other, are kept. */
typedef struct {
    Storage *shared; /* a field's own storage; NULL for a rolling buffer in each thread */
    YlField *holder; /* which has the shared storage now */
    const Space *space;
    size_t element_bytes;
    YlBox exposed; /* what tiles other than its own may read, so that none may overwrite */
    YlBox room;    /* what this rank writes there, if the chain is skewed */
    bool is_overwritten;
    int write_lead, read_lead;
    LastUse last_use;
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
    Width width;        /* how far beyond a tile kernels reach it */
    Width true_width;   /* and how far that matters: beyond, it feeds only what nobody wants */
    YlBox needed;       /* by all ranks together */
    YlBox on_rank;      /* and by this one, if the chain is skewed */
    int lead;
    int seam_widths[YL_MAX_RANK]; /* by axis */
    size_t seam_offsets[YL_MAX_RANK];
    Slot *slot;
    YlView view; /* of an input */
} Version;

typedef struct {
    YlEngine *engine;
    Launch **launches;
    size_t count;
    unsigned tileable_axes;
    long periods[YL_MAX_RANK]; /* by axis: nonzero where the chain runs on beyond the seam */
    bool wraps;                /* some read goes round a seam */
    bool is_partial;           /* see Queue */
    bool is_skewed;            /* see skew.h */
    unsigned skewed_axes;      /* across which its tiles may have edges */
    Width lag;                 /* the greatest of any launch */
    int widest_seams[YL_MAX_RANK];
    Version *versions;
    size_t version_count;
    Slot *slots;
    size_t slot_count, operand_count;
    YlBox inner; /* by axis: tiles in here need nothing that is in flight */
} Chain;

/* Sets what all ranks need of each version and launch. The boxes are scratch, one for each. */
void yl_chain_find_needs(Chain *chain, YlBox *needs, YlBox *regions);
void yl_chain_find_work_on_rank(const Chain *chain, const YlBox *hull, YlBox *needs,
                                YlBox *regions);
/* What this rank's results in `tile`, which is by axis, need of each version and each launch. */
void yl_chain_pull_tile(const Chain *chain, const YlBox *tile, YlBox *needs, YlBox *regions);
/* Whether some of `need` keeps the value that it had before the launch; `inside` is at most that.
 */
bool yl_passes_through(const Chain *chain, const Launch *launch, const Operand *write,
                       const YlBox *need, YlBox *inside);

/* Adds the messages for its inputs to the exchange, and finds the inner region. */
void yl_chain_fetch(Chain *chain);

/* Returns whether the launches gain from running together. */
bool yl_chain_choose_slots(Chain *chain);

/* A space's box, with no ends along the periodic axes. */
IN_PLACE YlBox unrolled_box(const Chain *chain, const Space *space)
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

static inline YlBox wanted_of(const Version *version)
{
    const Space *space = &version->field->space;
    return yl_space_block(space, &space->grid->here, &version->width);
}

static inline YlBox within_tile(const Chain *chain, const Space *space, YlBox box,
                                const YlBox *tile)
{
    for (int d = 0; d < space->rank; d++) {
        int a = space->cuts[d].axis;
        if (chain->tileable_axes & axis_bit(a)) {
            box.lo[d] = most(box.lo[d], tile->lo[a]);
            box.hi[d] = least(box.hi[d], tile->hi[a]);
        }
    }
    return box;
}

static inline void widen(Width *width, const Width *base, const Width *reach, const Space *space)
{
    for (int d = 0; d < space->rank; d++) {
        int a = space->cuts[d].axis;
        if (a == YL_NO_AXIS)
            continue;
        width->lo[a] = (int)most(width->lo[a], base->lo[a] + reach->lo[a]);
        width->hi[a] = (int)most(width->hi[a], base->hi[a] + reach->hi[a]);
    }
}
