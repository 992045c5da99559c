/* One step of a trajectory, forwards or differentiated. A step's tape is the values that it ran
 * with, the main header's included, so its derivatives are those of what was computed. */
#include "yao/run.h"

#include "yaolayout/kernel.h"

#include <math.h>
#include <stdlib.h>

enum { TRAJECTORY, TIME, IS_AGAIN }; /* the model's first parameters */

typedef struct {
    YlYao *yao;
    int trajectory, time;
} Step;

#define EACH_SLOT(slot, step)                                                                      \
    for (const YlYaoSlot *slot = (step).yao->project->slots; slot->parameter >= 0; slot++)         \
        if (slot->trajectory == (step).trajectory && slot->role != YL_YAO_SHAPE)

int yl_yao_level_read(const YlYao *yao, int source, int lag, int trajectory, int time)
{
    const YlYaoModule *module = &yao->project->modules[source];
    const YlYaoTrajectory *own = &yao->project->trajectories[trajectory];
    const YlYaoTrajectory *other = yl_yao_trajectory_of(yao, module);
    if (!module->nb_time || lag < 0)
        return lag < 0 ? -1 - lag : 0;
    if (own == other)
        return time - lag;
    double passed = own->offtime - other->offtime + (time - own->nbuptime) * own->dtime;
    double level = other->nbuptime + floor(passed / other->dtime + 1e-9);
    /* A trajectory that has ended stays at its last step. */
    level = module->is_run ? fmin(level, module->nb_time - 1) : level;
    return (int)fmin(fmax(level - lag, 0), module->nb_time - 1);
}

static YlLevelName name_of(Step step, const YlYaoSlot *slot, YlYaoKind kind)
{
    return (YlLevelName){
        kind, step.yao->first_outputs[slot->module] + slot->output,
        yl_yao_level_read(step.yao, slot->module, slot->lag, step.trajectory, step.time)};
}

static YlValue **tape_of(Step step)
{
    const YlYaoTrajectory *own = &step.yao->project->trajectories[step.trajectory];
    YlValue ***tape = &step.yao->tapes[step.trajectory];
    if (!*tape)
        *tape = yl_zeroed(own->nbsteptime, sizeof(YlValue *));
    return &(*tape)[step.time - own->nbuptime];
}

static void record(Step step)
{
    const YlProblem *problem = &step.yao->step.problem;
    YlValue *values = yl_values_share(problem, problem->inputs);
    values[TRAJECTORY].integer = step.trajectory;
    values[TIME].integer = step.time;
    EACH_SLOT (slot, step) {
        if (slot->role == YL_YAO_READ || slot->role == YL_YAO_BEFORE)
            yl_replace(problem, &values[slot->parameter],
                       yl_yao_value(step.yao, name_of(step, slot, YL_YAO_STATE)));
    }
    yl_values_free(problem, *tape_of(step));
    *tape_of(step) = values;
}

/* Returns the model's values afterwards. Its kernels may stay queued, to run with the next. */
static YlValue *sweep(Step step, YlSweep kind, bool is_again, YlValue *derivatives)
{
    const YlProblem *problem = &step.yao->step.problem;
    const YlModel *model = problem->model;
    YlValue *values = yl_values_share(problem, *tape_of(step));
    values[IS_AGAIN].integer = is_again;
    const char *failure = kind == YL_FORWARD ? model->forward(problem->engine, values)
                          : !model->tangent  ? NULL
                          : kind == YL_TANGENT
                              ? model->tangent(problem->engine, values, derivatives)
                              : model->adjoint(problem->engine, values, derivatives);
    if (failure)
        yl_refuse(problem->session, "%s", failure);
    return values;
}

static void forward(Step step)
{
    YlYao *yao = step.yao;
    record(step);
    YlValue *values = sweep(step, YL_FORWARD, false, NULL);
    EACH_SLOT (slot, step) {
        if (slot->role != YL_YAO_RESULT)
            continue;
        YlLevelName name = name_of(step, slot, YL_YAO_STATE);
        YlValue value = values[slot->parameter];
        if (value.field && yao->project->modules[slot->module].is_remade) {
            yl_yao_unset(yao, name);
            yl_yao_level(yao, name)->is_remade = true;
        } else {
            yl_yao_set(yao, name, yl_share(value));
        }
    }
    yl_yao_take_globals(yao, values);
    yl_values_free(&yao->step.problem, values);
}

YlValue yl_yao_remake(YlYao *yao, YlLevelName name)
{
    const YlOutput *output = &yao->outputs[name.output];
    const YlYaoModule *module = &yao->project->modules[output->module];
    Step step = {yao, yao->project->spaces[module->space].trajectory, name.level};
    YlValue *values = sweep(step, YL_FORWARD, true, NULL);
    YlValue value = yl_share(values[output->parameter]);
    yl_values_free(&yao->step.problem, values);
    return value;
}

/* What a level held before its step is a constant, unless it is the step before's own result. */
static bool is_varied(Step step, const YlYaoSlot *slot)
{
    return slot->role == YL_YAO_READ ||
           (slot->role == YL_YAO_BEFORE && !step.yao->project->modules[slot->module].nb_time);
}

static void tangent(Step step, YlYaoKind kind)
{
    YlYao *yao = step.yao;
    const YlProblem *problem = &yao->step.problem;
    YlValue *tangents = yl_values_new(problem);
    if (!*tape_of(step))
        record(step);
    EACH_SLOT (slot, step) {
        if (is_varied(step, slot))
            tangents[slot->parameter] = yl_yao_value(yao, name_of(step, slot, kind));
    }
    yl_values_free(problem, sweep(step, YL_TANGENT, true, tangents));
    EACH_SLOT (slot, step) {
        if (slot->role == YL_YAO_RESULT && problem->model->tangent)
            yl_yao_set(yao, name_of(step, slot, kind), yl_share(tangents[slot->parameter]));
    }
    yl_values_free(problem, tangents);
}

/* The step borrows the gradients of what it reads, and uses up those of what it computes. */
static void adjoint(Step step)
{
    YlYao *yao = step.yao;
    const YlProblem *problem = &yao->step.problem;
    YlValue *adjoints = yl_values_new(problem);
    EACH_SLOT (slot, step) {
        YlLevelName name = name_of(step, slot, YL_YAO_GRADIENT);
        if (slot->role != YL_YAO_READ && slot->role != YL_YAO_RESULT)
            continue;
        if (yl_yao_is_set(yao, name))
            adjoints[slot->parameter] = yl_yao_value(yao, name);
        yl_yao_unset(yao, name);
    }
    yl_values_free(problem, sweep(step, YL_ADJOINT, true, adjoints));
    EACH_SLOT (slot, step) {
        if (!is_varied(step, slot) && slot->role != YL_YAO_PROBE)
            continue;
        yl_yao_add(yao, name_of(step, slot, YL_YAO_GRADIENT), 1, adjoints[slot->parameter]);
        adjoints[slot->parameter].field = NULL;
    }
    yl_values_free(problem, adjoints);
}

void yl_yao_serve_step(YlYao *yao, YlRequest request)
{
    Step step = {yao, request.trajectory, request.name.level};
    if (request.what == YL_STEP_FORWARD)
        forward(step);
    else if (request.what == YL_STEP_TANGENT)
        tangent(step, request.name.kind);
    else
        adjoint(step);
    yl_end_pass(yao->step.problem.engine);
}

void yl_yao_free_tapes(YlYao *yao)
{
    for (int t = 0; t < yao->project->trajectory_count; t++) {
        for (int n = 0; yao->tapes[t] && n < yao->project->trajectories[t].nbsteptime; n++)
            yl_values_free(&yao->step.problem, yao->tapes[t][n]);
        free(yao->tapes[t]);
    }
}
