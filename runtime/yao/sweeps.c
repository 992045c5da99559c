/* The trajectories' shared clock, and the sweeps along it with the user's hooks. */
#include "yao/run.h"

void yl_yao_rewind(YlYao *yao)
{
    for (int t = 0; t < yao->project->trajectory_count; t++)
        yao->project->trajectories[t].toptime = yao->project->trajectories[t].nbuptime;
}

/* The trajectory whose step starts first, or, going backwards, whose last step started last. */
static int elect(const YlYao *yao, bool is_backward)
{
    int best = -1;
    double best_start = 0;
    for (int t = 0; t < yao->project->trajectory_count; t++) {
        const YlYaoTrajectory *own = &yao->project->trajectories[t];
        int step = own->toptime - own->nbuptime - is_backward;
        double start = own->offtime + step * own->dtime;
        if (own->steps && step >= 0 && step < own->nbsteptime &&
            (best < 0 || (start < best_start) != is_backward)) {
            best = t;
            best_start = start;
        }
    }
    return best;
}

void yl_yao_enter_time(YlYao *yao, int trajectory, int time)
{
    YlYaoShared *shared = yao->project->shared;
    const YlYaoTrajectory *own = &yao->project->trajectories[trajectory];
    shared->trajectory = trajectory;
    shared->time = time;
    shared->uptime = own->nbuptime;
    shared->alltime = own->nbuptime + own->nbsteptime;
}

static void begin_step(YlYao *yao, int trajectory, int time, const char *sweep)
{
    yl_yao_enter_time(yao, trajectory, time);
    if (yao->settings.shows_time)
        printf("%s: %s, time %d\n", sweep, yao->project->trajectories[trajectory].name, time + 1);
}

static void check_room(YlYao *yao)
{
    double needed = 0;
    for (int o = 0; o < yao->output_count; o++) {
        const YlOutput *output = &yao->outputs[o];
        const YlYaoModule *module = &yao->project->modules[output->module];
        double stored = module->is_remade ? 0 : (double)output->size * sizeof(double);
        if (module->is_run)
            needed += output->level_count * (stored / yao->session->ranks + sizeof(YlLevel));
    }
    if (needed > yao->free_bytes)
        yl_yao_fail(yao,
                    "a script keeps every level, which takes %.3g bytes a rank, and %.3g are free; "
                    "run on more nodes, or use the jobs, which keep only a few",
                    needed, yao->free_bytes);
}

int yl_yao_forward(YlYao *yao, int trajectory, int stop)
{
    const YlYaoProject *project = yao->project;
    int count = 0;
    check_room(yao);
    for (int t; (t = elect(yao, false)) >= 0; count++) {
        int time = project->trajectories[t].toptime;
        if (t == trajectory && time >= stop)
            break;
        begin_step(yao, t, time, "forward");
        project->hooks.forward_before(0);
        yl_yao_flush(yao);
        yl_yao_send_globals(yao, &yao->step, count > 0);
        yl_yao_request(yao, (YlRequest){YL_STEP_FORWARD, .name.level = time, .trajectory = t});
        project->hooks.forward_after(0);
        project->trajectories[t].toptime = time + 1;
    }
    return count;
}

void yl_yao_linward(YlYao *yao, YlYaoKind kind)
{
    yl_yao_flush(yao);
    yl_yao_send_globals(yao, &yao->step, false);
    for (int t; (t = elect(yao, false)) >= 0;) {
        int time = yao->project->trajectories[t].toptime++;
        begin_step(yao, t, time, "tangent");
        yl_yao_request(yao, (YlRequest){YL_STEP_TANGENT, {kind, 0, time}, .trajectory = t});
    }
}

void yl_yao_backward(YlYao *yao, int trajectory, int stop)
{
    const YlYaoProject *project = yao->project;
    for (int t; (t = elect(yao, true)) >= 0;) {
        if (t == trajectory && project->trajectories[t].toptime <= stop)
            return;
        int time = --project->trajectories[t].toptime;
        begin_step(yao, t, time, "backward");
        project->hooks.backward_before(0);
        yl_yao_add_step_cost(yao, t, time);
        yl_yao_flush(yao);
        yl_yao_request(yao, (YlRequest){YL_STEP_ADJOINT, .name.level = time, .trajectory = t});
        project->hooks.backward_after(0);
    }
    yl_yao_add_last_cost(yao);
}

void yl_yao_evaluate(YlYao *yao)
{
    YlYaoShared *shared = yao->project->shared;
    yao->project->hooks.before_it((int)shared->iteration);
    yl_yao_rewind(yao);
    if (yao->is_incremental)
        yl_yao_linward(yao, YL_YAO_INCREMENT);
    else
        yl_yao_forward(yao, -1, 0);
    yl_yao_clear(yao, YL_YAO_GRADIENT, -1);
    shared->cost = 0;
    yl_yao_backward(yao, -1, 0);
    if (yao->settings.cost_display == YL_COST_AT_END)
        printf("iteration %ld: cost % .15e\n", shared->iteration, shared->cost);
}
