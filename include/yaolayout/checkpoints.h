/* Reverses the time loop in bounded memory. If the whole trajectory fits, it is simply taped.
 * Otherwise the loop's state is saved at binomially spaced passes, and stretches are run again
 * from there with the tape on. Every rank follows one schedule. */
#pragma once

#include "yaolayout/kernel.h"

/* Zero before yl_checkpoints_begin, and fit to be freed then. */
typedef struct {
    YlTape scalars, arrays; /* the saved states, which generated code pushes and pops */
    long pass;              /* the next to run forwards */
    long end;               /* passes from here on are reversed already; -1 while not known */

    YlEngine *engine;
    YlTape *tape, *fields;
    size_t tape_start, fields_start;
    YlTape marks;
    long taped_from, next_stop;
    bool has_turned;
    double budget, pass_bytes, state_bytes, bytes_before, taped_bytes, saved_bytes;
} YlCheckpoints;

/* `passes` is -1 if the loop does not know its length. */
void yl_checkpoints_begin(YlCheckpoints *checkpoints, YlEngine *engine, YlTape *tape,
                          YlTape *fields, long passes);
/* Starts a forward pass, and switches the tape on or off. True if the state is to be pushed. */
bool yl_checkpoints_advance(YlCheckpoints *checkpoints);
/* The loop has run forwards for the first time. */
void yl_checkpoints_turn(YlCheckpoints *checkpoints);
/* Starts a reverse pass. True if it has no tape yet: the state is then to be popped, and the
 * passes from `pass` to `end` inclusive run forwards. */
bool yl_checkpoints_retreat(YlCheckpoints *checkpoints);
void yl_checkpoints_free(YlCheckpoints *checkpoints);
