#include "yaolayout/checkpoints.h"

#include "state.h"

#include <math.h>

/* Some steps keep more than others, so the first few are watched before a schedule is made. */
enum { WATCHED_PASSES = 12, MOST_STATES = 1024 };

void yl_engine_set_memory(YlEngine *engine, double bytes)
{
    yl_check_mpi(MPI_Allreduce(&bytes, &engine->memory, 1, MPI_DOUBLE, MPI_MIN, engine->comm));
}

static double taped_bytes(const YlCheckpoints *checkpoints)
{
    return checkpoints->fields->field_bytes + (double)checkpoints->tape->used;
}

void yl_checkpoints_begin(YlCheckpoints *checkpoints, YlEngine *engine, YlTape *tape,
                          YlTape *fields, long passes)
{
    *checkpoints = (YlCheckpoints){.end = passes,
                                   .engine = engine,
                                   .tape = tape,
                                   .fields = fields,
                                   .tape_start = tape->used,
                                   .fields_start = fields->used,
                                   .next_stop = -1};
    checkpoints->arrays.counts_repeats = true;
    checkpoints->bytes_before = checkpoints->taped_bytes = taped_bytes(checkpoints);
    checkpoints->budget = engine->memory - checkpoints->taped_bytes;
}

static long state_count(const YlCheckpoints *checkpoints)
{
    return (long)(checkpoints->marks.used / sizeof(long));
}

static bool save(YlCheckpoints *checkpoints)
{
    long pass = checkpoints->pass - 1;
    yl_push(&checkpoints->marks, &pass, sizeof pass);
    return true;
}

static void switch_tape(YlCheckpoints *checkpoints, bool is_on)
{
    checkpoints->tape->is_off = checkpoints->fields->is_off = !is_on;
    checkpoints->taped_from = is_on ? checkpoints->pass - 1 : FAR;
}

/* With k more states held, reach[k] passes can be reversed by running each r times more:
 * reach(k, r) = reach(k, r - 1) + reach(k + 1, r). Returns how far to go before the next state. */
static long stride(const YlCheckpoints *checkpoints, long passes, double room)
{
    double fitting = (room - checkpoints->pass_bytes) / checkpoints->state_bytes;
    int levels = (int)fmax(1, fmin(MOST_STATES, fitting));
    long reach[MOST_STATES + 1];
    for (int k = 0; k <= levels; k++) {
        double left = room - k * checkpoints->state_bytes;
        reach[k] = (long)fmax(1, fmin((double)passes, left / checkpoints->pass_bytes));
    }
    for (;;) {
        long left = reach[0], right = reach[1];
        for (int k = levels; k--;)
            reach[k] = least(passes, reach[k] + reach[k + 1]);
        if (reach[0] == passes)
            return most(1, most(passes - reach[1], least(left, passes - right)));
    }
}

/* Tapes the passes up to `end` if they fit, and else saves a state and goes part of the way. */
static bool decide(YlCheckpoints *checkpoints, long end)
{
    long pass = checkpoints->pass - 1, passes = end - pass;
    double room = checkpoints->budget - (double)state_count(checkpoints) * checkpoints->state_bytes;
    bool fits = passes == 1 || (double)passes * checkpoints->pass_bytes <= room;
    switch_tape(checkpoints, fits);
    checkpoints->next_stop = fits ? FAR : pass + stride(checkpoints, passes, room);
    return !fits && save(checkpoints);
}

/* The first sweep tapes everything for as long as that looks likely to fit. */
static bool watch(YlCheckpoints *checkpoints)
{
    long pass = checkpoints->pass - 1;
    double now = taped_bytes(checkpoints), room = checkpoints->budget - checkpoints->state_bytes;
    double used = now - checkpoints->bytes_before;
    checkpoints->pass_bytes =
        fmax(checkpoints->pass_bytes, fmax(1, now - checkpoints->taped_bytes));
    checkpoints->taped_bytes = now;
    if (!pass)
        return save(checkpoints);
    bool is_full = used + checkpoints->pass_bytes > room;
    bool will_be = pass >= WATCHED_PASSES && used / (double)pass * (double)checkpoints->end > room;
    if (!is_full && !will_be)
        return false;
    checkpoints->tape->used = checkpoints->tape_start;
    yl_tape_shorten(checkpoints->engine, checkpoints->fields, checkpoints->fields_start);
    checkpoints->pass_bytes = fmax(1, used / (double)pass);
    if (checkpoints->end >= 0)
        return decide(checkpoints, checkpoints->end);
    switch_tape(checkpoints, false);
    checkpoints->next_stop = FAR;
    return false;
}

bool yl_checkpoints_advance(YlCheckpoints *checkpoints)
{
    double saved = checkpoints->arrays.field_bytes;
    checkpoints->state_bytes =
        fmax(checkpoints->state_bytes, fmax(1, saved - checkpoints->saved_bytes));
    checkpoints->saved_bytes = saved;
    long pass = checkpoints->pass++;
    if (checkpoints->next_stop < 0)
        return watch(checkpoints);
    return pass == checkpoints->next_stop &&
           decide(checkpoints, checkpoints->end + checkpoints->has_turned);
}

void yl_checkpoints_turn(YlCheckpoints *checkpoints)
{
    checkpoints->end = checkpoints->pass;
    checkpoints->has_turned = true;
    checkpoints->tape->is_off = checkpoints->fields->is_off = false;
}

bool yl_checkpoints_retreat(YlCheckpoints *checkpoints)
{
    if (--checkpoints->end >= checkpoints->taped_from)
        return false;
    yl_pop(&checkpoints->marks, &checkpoints->pass, sizeof checkpoints->pass);
    checkpoints->next_stop = checkpoints->pass;
    return true;
}

void yl_checkpoints_free(YlCheckpoints *checkpoints)
{
    yl_tape_release(checkpoints->engine, &checkpoints->arrays);
    yl_tape_free(&checkpoints->scalars);
    yl_tape_free(&checkpoints->marks);
}
