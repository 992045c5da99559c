#include "rehearsal.h"

#include "engine/bins.h"
#include "engine/points.h"
#include "engine/reduce.h"
#include "engine/tables.h"
#include "guesses.h"
#include "meter.h"
#include "streamed.h"

#include <stdlib.h>

enum { MOST_PASSES = 64, MOST_WARM_UPS = 3, DEEPEST_WARM_UP = 4 };

typedef struct {
    YlField *field;
    YlField *pushed; /* the last that went on the tape */
    bool varies;     /* from one push to the next */
    double bytes;    /* that such a value took, once one has been made */
} Variable;

typedef struct {
    const YlProblem *problem;
    double *sizes; /* the problem's, as the loops' indices now stand */
    YlEngine *engine;
    Meter *meter;
    Variable *variables;  /* by array */
    YlCost *totals;       /* where a cost counts as it is, whatever loop is being sampled */
    bool *has_run;        /* by action */
    double *pushed_bytes; /* likewise */
    double farthest;      /* index */
    int depth;            /* of loops that are sampled */
    YlField **taped;      /* held until the chain that makes them has run */
    size_t taped_count, taped_capacity;
    long run_after_broadcast;
    /* Of the tape, the pool holds what the chain at hand pushes or pops. */
    long run;
    double pooled_tape, most_pooled_tape;
} Rehearsal;

static long index_at(const Rehearsal *rehearsal, int formula)
{
    return (long)greater(-rehearsal->farthest,
                         lesser(rehearsal->farthest, rehearsal->sizes[formula]));
}

static YlBox countable(YlBox box, int rank)
{
    for (;;) {
        double volume = 1;
        int longest = 0;
        for (int d = 0; d < rank; d++) {
            volume *= (double)most(1, box.hi[d] - box.lo[d]);
            longest = box.hi[d] - box.lo[d] > box.hi[longest] - box.lo[longest] ? d : longest;
        }
        if (volume <= 0x1p46)
            return box;
        box.hi[longest] -= (box.hi[longest] - box.lo[longest]) / 2;
    }
}

YlBox yl_array_box(const YlProblem *problem, int array)
{
    const YlArray *shape = &problem->workload->arrays[array];
    YlBox box = {0};
    for (int d = 0; d < shape->rank; d++)
        box.hi[d] = (long)greater(0, lesser(0x1p40, problem->sizes[shape->extents[d]]));
    return countable(box, shape->rank);
}

/* Arrays too large to count are all cut down to one length, so that they still fit together. */
static double farthest_index(const YlProblem *problem)
{
    double farthest = 0x1p40;
    for (int array = 0; array < problem->workload->array_count; array++) {
        const YlArray *shape = &problem->workload->arrays[array];
        YlBox box = yl_array_box(problem, array);
        for (int d = 0; d < shape->rank; d++)
            if ((double)box.hi[d] + 1 < problem->sizes[shape->extents[d]])
                farthest = lesser(farthest, (double)box.hi[d]);
    }
    return farthest;
}

static void declare(Rehearsal *rehearsal, int array)
{
    const YlArray *shape = &rehearsal->problem->workload->arrays[array];
    YlField **field = &rehearsal->variables[array].field;
    YlBox box = {0};
    for (int d = 0; d < shape->rank; d++)
        box.hi[d] = most(0, index_at(rehearsal, shape->extents[d]));
    yl_declare(rehearsal->engine, field, array, shape->type, shape->rank, box.hi);
}

/* An array that only a branch not taken defines is taken to be zero. */
static YlField **field_of(Rehearsal *rehearsal, int array)
{
    if (!rehearsal->variables[array].field)
        declare(rehearsal, array);
    return &rehearsal->variables[array].field;
}

/* Gives the array new values, laid out like `model`. */
static YlField *refill(Rehearsal *rehearsal, int array, const YlField *model)
{
    YlField *field = yl_field_on(rehearsal->engine, &model->space,
                                 rehearsal->problem->workload->arrays[array].type);
    field->is_pointwise = model->is_pointwise;
    memcpy(field->steps, model->steps, sizeof field->steps);
    yl_field_make_room(rehearsal->engine, field, &(YlBox){0});
    yl_assign(rehearsal->engine, &rehearsal->variables[array].field, field);
    return field;
}

/* Values that come from a file or from the tape take no time to make, and are in no cache. */
static void bring_in(Rehearsal *rehearsal, YlField *field, const YlBox *room)
{
    field->storage = yl_field_storage(rehearsal->engine, field, room);
    field->is_zero = false;
    yl_meter_forget(rehearsal->meter, &field->storage);
}

static void launch(Rehearsal *rehearsal, const YlAction *action)
{
    const YlProblem *problem = rehearsal->problem;
    const YlKernel *kernel = action->kernel;
    const int *next = action->operands;
    YlArgument arguments[kernel->port_count + 1];
    YlBox box = {0};
    for (int l = 0; l < kernel->loop_count; l++) {
        box.lo[l] = index_at(rehearsal, *next++);
        box.hi[l] = index_at(rehearsal, *next++) + 1;
    }
    for (int p = 0; p < kernel->port_count; p++) {
        int array = *next++;
        arguments[p] = (YlArgument){.field = kernel->ports[p].mode == YL_DEFINE
                                                 ? &rehearsal->variables[array].field
                                                 : field_of(rehearsal, array)};
        for (int d = 0; d < problem->workload->arrays[array].rank; d++) {
            arguments[p].bases[d] = index_at(rehearsal, *next++);
            arguments[p].periods[d] = most(0, index_at(rehearsal, *next++));
        }
    }
    box = countable(box, kernel->loop_count);
    yl_launch(rehearsal->engine, kernel, &box, arguments, NULL);
}

static void pool_tape(Rehearsal *rehearsal, const YlField *field)
{
    if (rehearsal->run != rehearsal->meter->run)
        rehearsal->pooled_tape = 0;
    rehearsal->run = rehearsal->meter->run;
    rehearsal->pooled_tape += (double)field->storage.memory.bytes;
    rehearsal->most_pooled_tape = greater(rehearsal->most_pooled_tape, rehearsal->pooled_tape);
}

static void push(Rehearsal *rehearsal, const YlAction *action)
{
    Variable *variable = &rehearsal->variables[action->array];
    YlField *field = variable->field;
    if (!field)
        return;
    YlTape tape = {0};
    yl_push_field(rehearsal->engine, &tape, field);
    if (variable->pushed && variable->pushed->storage.memory.bytes)
        variable->bytes = (double)variable->pushed->storage.memory.bytes;
    double bytes = variable->bytes ? lesser(variable->bytes, tape.field_bytes) : tape.field_bytes;
    rehearsal->meter->costs[action->phase].tape_bytes += rehearsal->meter->weight * bytes;
    variable->varies |= variable->pushed && variable->pushed != field;
    yl_tape_free(&tape);
    RESERVE(rehearsal->taped, rehearsal->taped_capacity, rehearsal->taped_count + 1);
    rehearsal->taped[rehearsal->taped_count++] = field;
    yl_assign(rehearsal->engine, &variable->pushed, yl_field_share(field));
    /* The first value may be zero, or on the tape already. */
    double *counted = &rehearsal->pushed_bytes[action - rehearsal->problem->workload->actions];
    if (!*counted)
        rehearsal->meter->tape_bytes += bytes * rehearsal->problem->sizes[action->count];
    *counted += bytes;
}

/* Only a few passes were taped, so each pop makes a value like the last that was pushed. */
static void pop(Rehearsal *rehearsal, int array)
{
    YlEngine *engine = rehearsal->engine;
    Variable *variable = &rehearsal->variables[array];
    YlField *last = variable->pushed;
    if (last && (!variable->varies || last->is_zero || last->is_pending)) {
        yl_assign(engine, &variable->field, yl_field_share(last));
    } else if (last) {
        YlField *field = yl_field_on(engine, &last->space, last->type);
        field->is_pointwise = last->is_pointwise;
        field->valid = last->valid;
        memcpy(field->steps, last->steps, sizeof field->steps);
        bring_in(rehearsal, field, &last->storage.box);
        pool_tape(rehearsal, field);
        yl_assign(engine, &variable->field, field);
    }
}

/* The tape is counted apart, so the pool may have its memory back. */
static void release_taped(Rehearsal *rehearsal)
{
    size_t kept = 0;
    for (size_t k = 0; k < rehearsal->taped_count; k++) {
        YlField *field = rehearsal->taped[k];
        if (field->is_pending) {
            rehearsal->taped[kept++] = field;
            continue;
        }
        if (field->references == 1) {
            yl_meter_forget(rehearsal->meter, &field->storage);
            pool_tape(rehearsal, field);
        }
        yl_field_release(rehearsal->engine, field);
    }
    rehearsal->taped_count = kept;
}

/* Whether the engine computes one element ahead of the queue. */
static bool peeks(Rehearsal *rehearsal, YlField *field)
{
    YlBox cell = field->space.box;
    for (int d = 0; d < field->space.rank; d++) {
        cell.lo[d] = (cell.lo[d] + cell.hi[d]) / 2;
        cell.hi[d] = cell.lo[d] + 1;
    }
    YlField *piece = yl_peek(rehearsal->engine, field, cell);
    yl_field_release(rehearsal->engine, piece);
    return piece != NULL;
}

/* Nobody waits for the end of a broadcast, so those that follow it travel close behind. */
static double broadcast_seconds(Rehearsal *rehearsal)
{
    const YlProblem *problem = rehearsal->problem;
    bool follows = rehearsal->run_after_broadcast == rehearsal->meter->run + 1;
    rehearsal->run_after_broadcast = rehearsal->meter->run + 1;
    return follows ? ceil(log2(problem->ranks)) * problem->machine->message_seconds
                   : yl_collective_seconds(problem, 0);
}

/* What these do depends on values, so formulas price all their runs when they are first met. */
static void leave_engine(Rehearsal *rehearsal, const YlAction *action, double count)
{
    const YlProblem *problem = rehearsal->problem;
    YlCost *cost = &rehearsal->totals[action->phase];
    YlField *field = action->array == YL_NO_ARRAY ? NULL : *field_of(rehearsal, action->array);
    if (action->kind == YL_ACT_EXTREME && field) {
        yl_local_extreme(rehearsal->engine, field_of(rehearsal, action->array), 1, &(long){0});
        cost->seconds[YL_COST_COLLECTIVES] += count * yl_collective_seconds(problem, 0);
        yl_meter_meet_all(rehearsal->meter, action->phase);
        return;
    }
    bool is_element = action->kind == YL_ACT_COLLECTIVE && field;
    if (!field || (field->is_pending && !(is_element && peeks(rehearsal, field))))
        yl_engine_finish(rehearsal->engine);
    if (!is_element)
        yl_meter_meet_all(rehearsal->meter, action->phase);
    if (action->kind == YL_ACT_WHOLE && field)
        yl_guess_whole(problem, field, count, cost);
    else if (action->kind == YL_ACT_SLABS && field)
        yl_guess_slabs(problem, field, count, cost);
    else if (!field)
        cost->seconds[YL_COST_COLLECTIVES] += count * yl_collective_seconds(problem, sizeof(Bins));
    else
        cost->seconds[YL_COST_COLLECTIVES] += count * broadcast_seconds(rehearsal);
    if (action->other == YL_NO_ARRAY || !field)
        return;
    const YlField *old = rehearsal->variables[action->other].field;
    refill(rehearsal, action->other, old && !old->is_pointwise ? old : field);
}

static void deliver(YlEngine *engine, YlField *values, void *unused)
{
    (void)unused;
    values->storage = yl_field_storage(engine, values, NULL);
}

/* Receivers keep the launches before them alive, and what they record follows the queue. */
static void play_receivers(Rehearsal *rehearsal, const YlAction *action, const YlField *where)
{
    YlEngine *engine = rehearsal->engine;
    YlField **array = field_of(rehearsal, action->other);
    yl_launch_sink(engine, yl_sampling_kernel(1), *array, &(YlPlaces){0});
    YlField *values = yl_field_on(engine, &where->space, (*array)->type);
    yl_assign(engine, &rehearsal->variables[action->values].field, values);
    yl_follow(engine, (Follower){.field = yl_field_share(values), deliver});
}

static void play_table(Rehearsal *rehearsal, const YlAction *action, YlIndirectMode mode,
                       double count)
{
    const YlProblem *problem = rehearsal->problem;
    const YlField *array = *field_of(rehearsal, action->other);
    YlCost *cost = &rehearsal->totals[action->phase];
    if (mode == YL_GATHER && array->is_pending)
        yl_engine_finish(rehearsal->engine);
    yl_rehearse_table(rehearsal->engine, mode, array, field_of(rehearsal, action->values),
                      *field_of(rehearsal, action->array));
    if (mode == YL_GATHER) {
        yl_guess_whole(problem, array, count, cost);
        return;
    }
    yl_engine_finish(rehearsal->engine);
    double bytes = (double)box_volume(&array->space.box, array->space.rank) * sizeof(Bins);
    cost->seconds[YL_COST_COLLECTIVES] += count * yl_collective_seconds(problem, bytes);
}

/* A few points, and lookups in a table, are served inside the chain. Others end it. */
static void play_indirect(Rehearsal *rehearsal, const YlAction *action, double count)
{
    const YlField *where = *field_of(rehearsal, action->array),
                  *array = *field_of(rehearsal, action->other);
    YlCost *cost = &rehearsal->totals[action->phase];
    YlIndirectMode mode = (YlIndirectMode)rehearsal->problem->sizes[action->trips];
    bool gathers = mode <= YL_TAKE;
    if (yl_are_few_points(rehearsal->engine, array, where)) {
        yl_guess_points(rehearsal->problem, where, count, cost);
        if (gathers)
            play_receivers(rehearsal, action, where);
        return;
    }
    if (yl_is_table(rehearsal->engine, mode, array, where)) {
        play_table(rehearsal, action, mode, count);
    } else {
        yl_engine_finish(rehearsal->engine);
        yl_guess_indirect(rehearsal->problem, where, array, gathers, count, cost);
        if (gathers)
            refill(rehearsal, action->values, where);
    }
    if (!gathers && (array->is_zero || array->references > 1))
        refill(rehearsal, action->other, array);
}

static void play_as_written(Rehearsal *rehearsal, const YlAction *action, double count)
{
    const YlProblem *problem = rehearsal->problem;
    double seconds = count * yl_point_seconds(problem->machine, &action->kernel->work);
    double *costs = rehearsal->totals[action->phase].seconds;
    double fair = seconds / problem->ranks / problem->threads;
    costs[YL_COST_ARITHMETIC] += fair;
    costs[YL_COST_IMBALANCE] += action->kind == YL_ACT_DEALT ? 0 : seconds - fair;
}

/* The messages depend on the partition, which mesh/partition.h prices. */
static void price_mapped(Rehearsal *rehearsal, const YlAction *action, double count)
{
    const YlProblem *problem = rehearsal->problem;
    const YlField *values = *field_of(rehearsal, action->array);
    YlField *array = *field_of(rehearsal, action->other);
    if (array->is_zero)
        bring_in(rehearsal, array, NULL);
    yl_guess_mapped(problem, values, array, (int)problem->sizes[action->trips], count,
                    &rehearsal->totals[action->phase]);
}

static void play(Rehearsal *rehearsal, const YlAction *first, const YlAction *end);

/* The passes that are played lie around the middle of the loop's range. */
static void set_index(Rehearsal *rehearsal, const YlAction *loop, int pass)
{
    enum { WINDOW = 16 };
    const YlWorkload *workload = rehearsal->problem->workload;
    double *sizes = rehearsal->sizes;
    int window = (int)greater(1, lesser(sizes[loop->trips], WINDOW));
    int offset = pass % window - (window - (loop->step > 0)) / 2;
    sizes[loop->index] = sizes[workload->formulas[loop->index].left] + (double)offset * loop->step;
    for (int k = loop->index + 1; k < workload->formula_count; k++) {
        const YlFormula *formula = &workload->formulas[k];
        if (formula->kind > YL_FORMULA_PARAMETER)
            sizes[k] = yl_formula_apply(formula->kind, sizes[formula->left], sizes[formula->right]);
    }
}

/* Plays passes until the engine has run its queue. Returns how many. */
static int play_period(Rehearsal *rehearsal, const YlAction *loop, int done, double most_passes)
{
    int passes = 0;
    long flushes = rehearsal->meter->flushes;
    do {
        if (loop->index)
            set_index(rehearsal, loop, done + passes);
        play(rehearsal, loop + 1, loop + 1 + loop->length);
        yl_end_pass(rehearsal->engine);
        release_taped(rehearsal);
    } while (++passes < lesser(most_passes, MOST_PASSES) && rehearsal->engine->queue.count &&
             rehearsal->meter->flushes == flushes);
    return passes;
}

/* One period stands for all of `trips`. Launches that it leaves queued count as often, so they
 * must run in a chain like any other: one more period is then played. Returns the passes left. */
static int sample_loop(Rehearsal *rehearsal, const YlAction *loop, int done, double trips)
{
    Meter *meter = rehearsal->meter;
    const YlEngine *engine = rehearsal->engine;
    int phases = rehearsal->problem->workload->phase_count + 1;
    YlCost *outer = meter->costs, *sample = meter->costs = yl_allocate(phases * sizeof(YlCost));
    double runs = meter->runs;
    meter->runs *= trips / greater(done, 1);
    int passes = play_period(rehearsal, loop, done, trips);
    int left = engine->queue.count && trips >= 2 * passes && passes < MOST_PASSES ? passes : 0;
    double periods = (trips - left) / passes;
    meter->runs = runs;
    for (int phase = 0; phase < phases; phase++)
        yl_cost_add(&outer[phase], &sample[phase], periods);
    for (size_t k = 0; k < engine->queue.count + engine->follower_count; k++) {
        Launch *waiting = k < engine->queue.count
                              ? engine->queue.launches[k]
                              : engine->followers[k - engine->queue.count].launch;
        if (waiting && waiting->account.costs == sample) {
            waiting->account.costs = outer;
            waiting->account.weight *= periods;
        }
    }
    yl_timeline_repeat(&meter->timeline, sample, outer, periods);
    meter->costs = outer;
    free(sample);
    return left;
}

/* The first period takes the arrays as it finds them, and counts once. So do the next, until each
 * leaves as much queued as it found: those launches pay for the sample's trips through memory. */
static int warm_up(Rehearsal *rehearsal, const YlAction *loop, double trips)
{
    const Queue *queue = &rehearsal->engine->queue;
    int passes = 0, periods = 0;
    size_t found;
    do {
        found = periods ? queue->count : 0;
        passes += play_period(rehearsal, loop, passes, trips - passes);
    } while (queue->count != found && ++periods < MOST_WARM_UPS &&
             passes < lesser(trips, MOST_PASSES));
    return passes;
}

static void play_loop(Rehearsal *rehearsal, const YlAction *loop)
{
    double trips = rehearsal->problem->sizes[loop->trips], left = trips;
    if (trips < 1)
        return;
    int first = rehearsal->depth++ < DEEPEST_WARM_UP ? warm_up(rehearsal, loop, left) : 0;
    left -= first;
    if (left > first)
        left = sample_loop(rehearsal, loop, first, left);
    for (int done = first; left > 0;) {
        int passes = play_period(rehearsal, loop, done, left);
        done += passes;
        left -= passes;
    }
    rehearsal->depth--;
    if (loop->kind == YL_ACT_CHECKPOINTED_LOOP)
        yl_guess_replays(rehearsal->problem, trips, (double)rehearsal->engine->pool.most_busy_bytes,
                         rehearsal->totals);
}

/* A likely branch is always taken. An unlikely one is taken once, for all its runs. */
static void play_branch(Rehearsal *rehearsal, const YlAction *branch, double new_count)
{
    Meter *meter = rehearsal->meter;
    YlCost *costs = meter->costs;
    double weight = meter->weight, runs = meter->runs;
    bool is_likely = branch->kind == YL_ACT_LIKELY;
    double odds = is_likely ? rehearsal->problem->sizes[branch->trips] : 0;
    meter->weight = is_likely ? weight * odds : new_count;
    meter->runs = is_likely ? runs * odds : new_count;
    meter->costs = is_likely ? costs : rehearsal->totals;
    if (meter->weight > 0)
        play(rehearsal, branch + 1, branch + 1 + branch->length);
    meter->weight = weight;
    meter->runs = runs;
    meter->costs = costs;
}

static void play_on_arrays(Rehearsal *rehearsal, const YlAction *action)
{
    YlEngine *engine = rehearsal->engine;
    YlField **field = &rehearsal->variables[action->array].field;
    if (action->kind == YL_ACT_DECLARE && action->other == YL_NO_ARRAY)
        declare(rehearsal, action->array);
    else if (action->kind == YL_ACT_DECLARE)
        yl_declare_like(engine, field, *field_of(rehearsal, action->other));
    else if (action->kind == YL_ACT_RELEASE)
        yl_clear(engine, field);
    else if (action->kind == YL_ACT_SWAP)
        yl_swap(field_of(rehearsal, action->array), field_of(rehearsal, action->other));
    else if (action->kind == YL_ACT_SHARE)
        yl_assign(engine, field, yl_field_share(*field_of(rehearsal, action->other)));
    else if (action->kind == YL_ACT_PUSH)
        push(rehearsal, action);
    else if (action->kind == YL_ACT_POP)
        pop(rehearsal, action->array);
    else
        yl_sum(engine, 0, *field_of(rehearsal, action->array));
}

static void play(Rehearsal *rehearsal, const YlAction *first, const YlAction *end)
{
    const YlProblem *problem = rehearsal->problem;
    for (const YlAction *action = first; action < end; action += 1 + action->length) {
        bool *has_run = &rehearsal->has_run[action - problem->workload->actions];
        double new_count = *has_run ? 0 : rehearsal->meter->problem.sizes[action->count];
        if (action->kind == YL_ACT_LAUNCH)
            launch(rehearsal, action);
        else if (action->kind <= YL_ACT_SUM)
            play_on_arrays(rehearsal, action);
        else if (action->kind <= YL_ACT_DEALT)
            play_as_written(rehearsal, action, new_count);
        else if (action->kind == YL_ACT_INDIRECT)
            play_indirect(rehearsal, action, new_count);
        else if (action->kind <= YL_ACT_EXTREME)
            leave_engine(rehearsal, action, new_count);
        else if (action->kind == YL_ACT_MAPPED)
            price_mapped(rehearsal, action, new_count);
        else if (action->kind <= YL_ACT_CHECKPOINTED_LOOP)
            play_loop(rehearsal, action);
        else
            play_branch(rehearsal, action, new_count);
        if (action->kind >= YL_ACT_SLABS && action->kind <= YL_ACT_MAPPED)
            yl_meter_synchronise(rehearsal->meter);
        *has_run = true;
    }
}

/* As a sweep does, it lets go of all but its results before the last chain runs. */
static void finish(Rehearsal *rehearsal)
{
    const YlWorkload *workload = rehearsal->problem->workload;
    YlEngine *engine = rehearsal->engine;
    for (int array = 0; array < workload->array_count; array++) {
        yl_field_release(engine, rehearsal->variables[array].pushed);
        if (!workload->arrays[array].is_result)
            yl_assign(engine, &rehearsal->variables[array].field, NULL);
    }
    yl_engine_finish(engine);
    release_taped(rehearsal);
    for (int array = 0; array < workload->array_count; array++)
        yl_field_release(engine, rehearsal->variables[array].field);
}

Verdict yl_rehearse(const YlProblem *problem, const YlLayout *layout, const YlGrid *grids, int rank,
                    YlCost *costs)
{
    const YlWorkload *workload = problem->workload;
    Meter *meter = yl_meter_new(problem, rank, true);
    YlProblem own = *problem;
    size_t bytes = workload->formula_count * sizeof(double);
    double *sizes = memcpy(yl_allocate(bytes), problem->sizes, bytes);
    own.sizes = sizes;
    Rehearsal rehearsal = {&own,
                           sizes,
                           yl_engine_dry(layout, grids, meter),
                           meter,
                           yl_allocate(workload->array_count * sizeof(Variable)),
                           costs,
                           .farthest = farthest_index(problem),
                           .has_run = yl_allocate(workload->action_count),
                           .pushed_bytes = yl_allocate(workload->action_count * sizeof(double))};
    meter->costs = costs;
    Streamed streamed = yl_find_streamed(problem);
    rehearsal.engine->pool.uncounted_from = streamed.least_bytes;
    for (int array = 0; array < workload->array_count; array++)
        if (workload->arrays[array].is_input)
            bring_in(&rehearsal, *field_of(&rehearsal, array), NULL);
    release_taped(&rehearsal);
    play(&rehearsal, workload->actions, workload->actions + workload->action_count);
    finish(&rehearsal);
    for (int phase = 0; phase <= workload->phase_count; phase++)
        costs[phase].seconds[YL_COST_MEMORY] +=
            yl_tape_seconds(problem, costs[phase].tape_bytes, meter->tape_bytes);
    Verdict verdict = {(double)rehearsal.engine->counters.peak_bytes - rehearsal.most_pooled_tape +
                           meter->scratch_bytes + meter->seam_bytes + meter->buffer_bytes[0] +
                           meter->buffer_bytes[1] + streamed.window_bytes,
                       .events = (double)meter->events, .timeline = meter->timeline};
    verdict.rival_count = yl_meter_rivals(meter, verdict.rivals, MOST_RIVALS);
    yl_engine_free(rehearsal.engine);
    free((void *)rehearsal.taped);
    free(rehearsal.has_run);
    free(rehearsal.pushed_bytes);
    free(rehearsal.variables);
    free(sizes);
    return verdict;
}
