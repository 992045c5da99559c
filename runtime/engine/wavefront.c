#include "wavefront.h"

void yl_task_place(const Tiling *tiling, Task *task, const Space *space, const Launch *leader)
{
    for (int f = 0; f < FRONT_COUNT; f++) {
        int d = yl_space_dimension(space, tiling->fronts[f].axis);
        task->courses[f] = d < 0 ? (Course){-1, 0, 1, 0}
                                 : (Course){d, task->box.lo[d], task->box.hi[d], leader->leads[f]};
    }
    int wave = task->courses[WAVE].dimension;
    task->avoids_folds =
        task->launch && wave > 0 && wave == space->rank - 2 && tiling->buffer_bytes;
}

static void run_box(Task *task)
{
    const Launch *launch = task->launch;
    if (task->is_streamed)
        yl_storage_stream(task->to, task->from, &task->box);
    else if (!launch)
        yl_storage_copy(task->to, task->from, &task->box);
    else if (!launch->is_strided || launch_align(launch, &task->box))
        launch->kernel->body(&task->box, task->views, launch->scalars);
}

/* The first iteration of that loop, after the box's own first, at which a rolling buffer starts
 * over. */
static long next_fold(const Task *task, int loop)
{
    long first = task->box.lo[loop], fold = FAR;
    FOR_OPERANDS (operand, task->launch)
        for (int d = 0; operand->field && d < operand->field->space.rank - 1; d++) {
            const Index *index = &operand->indices[d];
            long mask = task->views[operand - task->launch->operands].masks[d];
            for (long at = index->low;
                 mask > 0 && index->kind == YL_ALONG && index->loop == loop && at <= index->high;
                 at++)
                fold = least(fold, ((first + at) | mask) + 1 - at);
            if (!mask && !operand->field->is_zero)
                fold = first + 1;
        }
    return fold;
}

static void run_at(const Tiling *tiling, Task *task, const long *places)
{
    for (int f = 0; f < FRONT_COUNT; f++) {
        const Course *course = &task->courses[f];
        long lo = most(course->lo, places[f] + course->lead);
        long hi = least(course->hi, places[f] + course->lead + tiling->fronts[f].step);
        if (lo >= hi)
            return;
        if (course->dimension >= 0) {
            task->box.lo[course->dimension] = lo;
            task->box.hi[course->dimension] = hi;
        }
    }
    if (!task->avoids_folds) {
        run_box(task);
        return;
    }
    int d = task->courses[WAVE].dimension;
    for (long end = task->box.hi[d]; task->box.lo[d] < end; task->box.lo[d] = task->box.hi[d]) {
        task->box.hi[d] = least(end, next_fold(task, d));
        run_box(task);
    }
}

void yl_tasks_run(const Tiling *tiling, Task *tasks, size_t count)
{
    long first[FRONT_COUNT] = {FAR, FAR}, end[FRONT_COUNT] = {-FAR, -FAR}, at[FRONT_COUNT];
    for (const Task *task = tasks; task < tasks + count; task++)
        for (int f = 0; f < FRONT_COUNT; f++) {
            first[f] = least(first[f], task->courses[f].lo - task->courses[f].lead);
            end[f] = most(end[f], task->courses[f].hi - task->courses[f].lead);
        }
    for (at[WAVE] = first[WAVE]; at[WAVE] < end[WAVE]; at[WAVE] += tiling->fronts[WAVE].step)
        for (at[STRIP] = first[STRIP]; at[STRIP] < end[STRIP];
             at[STRIP] += tiling->fronts[STRIP].step)
            for (Task *task = tasks; task < tasks + count; task++)
                run_at(tiling, task, at);
    yl_storage_fence();
}
