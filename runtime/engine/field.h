/* Fields from the inside. */
#pragma once

#include "space.h"
#include "storage.h"

/* A block grown by `width`, within `limit`. Every rank knows every other's. */
typedef struct {
    Width width;
    YlBox limit;
} Ghosts;

struct YlField {
    int references;
    YlType type;
    Space space;
    Storage storage;
    bool is_zero;
    bool was_taped;
    bool is_cold;                  /* the trajectory has outgrown the caches; alike on every rank */
    int tapings;                   /* the references that trajectories hold */
    bool is_pointwise;             /* reads as zero outside its box */
    int steps[YL_MAX_RANK];        /* of the loops that defined a pointwise field */
    Ghosts valid;                  /* ghost cells that hold their owners' values */
    bool is_pending;               /* a queued kernel writes it */
    bool is_following;             /* or rather, a follower of the queue does */
    Width depth;                   /* if so, how far from an element its value's inputs may lie */
    struct Version *version;       /* while its chain is planned and run */
    struct Renumbered *renumbered; /* see renumbered.h */
    YlField *next_spare;
};

YlField *yl_field_on(YlEngine *engine, const Space *space, YlType type); /* zero */
YlBox yl_field_block(const YlField *field);
/* This rank's elements of a field that has its memory. */
YlBlock yl_field_elements(const YlField *field);
/* The largest block of any rank, with its usual halo, or 0. Every rank gets the same figure. */
double yl_field_bytes(const YlEngine *engine, YlField *field);
/* Pushes it without counting its bytes. */
void yl_keep_field(YlTape *tape, YlField *field);
/* Room for this rank's block, the usual margin and `needed` (may be NULL), with no values yet. */
Storage yl_field_storage(YlEngine *engine, const YlField *field, const YlBox *needed);
/* Gives the field memory that covers `needed` (may be NULL), keeping its values. */
void yl_field_make_room(YlEngine *engine, YlField *field, const YlBox *needed);
/* For reading `needed` in a kernel, even if the field is zero and has no memory. */
YlView yl_zero_view(YlEngine *engine, const YlField *field, const YlBox *needed);
/* Where a stage puts an array of this shape. */
Space yl_stage_space(YlEngine *engine, int stage, int array, int rank, const YlBox *box);
/* Collective. Moves the field's elements to their owners in `space`. */
void yl_field_remap(YlEngine *engine, YlField *field, const Space *space);
