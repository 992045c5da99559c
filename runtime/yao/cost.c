/* J, summed during the backward sweep: weight * (value - observed)^2, and likewise the
 * background's. Each level's sum is binned, so J has the same bits on any ranks. */
#include "yao/run.h"

#include <math.h>
#include <stdlib.h>

static void subtract_observed(const YlSpan *span, const double *unused)
{
    (void)unused;
    const double *value = span->in[0], *increment = span->in[1], *observed = span->in[2];
    for (long i = 0; i < span->size; i++)
        span->out[i] = isnan(observed[i]) ? 0 : value[i] - observed[i] + increment[i];
}

/* `other` says whether the run is incremental, and `value` is the weight. */
double yl_yao_serve_misfit(YlYao *yao, YlRequest request)
{
    const YlProblem *problem = &yao->step.problem;
    int output = request.name.output, level = request.name.level;
    int parameter = yao->outputs[output].parameter;
    YlValue operands[] = {yl_yao_value(yao, (YlLevelName){YL_YAO_STATE, output, level}),
                          request.other
                              ? yl_yao_value(yao, (YlLevelName){YL_YAO_INCREMENT, output, level})
                              : yl_share(problem->inputs[parameter]),
                          yl_yao_value(yao, request.name)};
    YlValue misfit = {0};
    yl_map(problem, parameter, subtract_observed, NULL, &misfit,
           YL_OPERANDS(&operands[0], &operands[1], &operands[2]));
    for (int k = 0; k < 3; k++)
        yl_field_release(problem->engine, operands[k].field);
    double square = yl_dot(problem, misfit, misfit);
    yl_yao_add(yao, (YlLevelName){YL_YAO_GRADIENT, output, level}, 2 * request.value, misfit);
    return request.value * square;
}

static bool add_term(YlYao *yao, YlLevelName name)
{
    const YlYaoModule *module = &yao->project->modules[yao->outputs[name.output].module];
    if (!yl_yao_is_set(yao, name))
        return false;
    double weight = name.kind == YL_YAO_OBSERVED ? module->scoef : module->bcoef;
    yao->project->shared->cost +=
        yl_yao_request(yao, (YlRequest){YL_MISFIT, name, yao->is_incremental, .value = weight});
    return true;
}

/* False if the user's function has taken the observations' place, or nothing does. */
static bool begin_cost(YlYao *yao, int time)
{
    if (yao->settings.user_has_cost && !yao->ignores_cost)
        yao->project->hooks.cost_function(time);
    yl_yao_review_observations(yao, NULL);
    yl_yao_flush(yao);
    return !yao->settings.user_has_cost && !yao->ignores_cost;
}

static void show_cost(const YlYao *yao, const char *place, int time)
{
    const YlYaoShared *shared = yao->project->shared;
    if (yao->settings.cost_display == YL_COST_EACH_STEP)
        printf("iteration %ld, back to time %d of %s: cost % .15e\n", shared->iteration, time + 1,
               place, shared->cost);
}

void yl_yao_add_step_cost(YlYao *yao, int trajectory, int time)
{
    const YlYaoTrajectory *own = &yao->project->trajectories[trajectory];
    bool is_last = time == own->nbuptime + own->nbsteptime - 1, has_terms = false;
    if (!begin_cost(yao, time))
        return;
    for (int output = 0; output < yao->output_count; output++) {
        const YlYaoModule *module = &yao->project->modules[yao->outputs[output].module];
        if (module->is_run && yl_yao_trajectory_of(yao, module) == own &&
            (module->nb_time || is_last))
            has_terms |=
                add_term(yao, (YlLevelName){YL_YAO_OBSERVED, output, module->nb_time ? time : 0});
    }
    if (has_terms)
        show_cost(yao, own->name, time);
}

/* What no step computes: initial levels, data and backgrounds. */
void yl_yao_add_last_cost(YlYao *yao)
{
    bool has_terms = false;
    if (!begin_cost(yao, -1))
        return;
    for (int output = 0; output < yao->output_count; output++) {
        const YlYaoModule *module = &yao->project->modules[yao->outputs[output].module];
        int levels = yao->outputs[output].level_count;
        int given = !module->is_run   ? levels
                    : module->nb_time ? yl_yao_trajectory_of(yao, module)->nbuptime
                                      : 0;
        for (int level = 0; level < given; level++)
            has_terms |= add_term(yao, (YlLevelName){YL_YAO_OBSERVED, output, level});
        for (int level = 0; level < yl_yao_unknown_levels(yao, output); level++)
            has_terms |= add_term(yao, (YlLevelName){YL_YAO_BACKGROUND, output, level});
    }
    if (has_terms)
        show_cost(yao, "the start", 0);
}

void yl_yao_review_observations(YlYao *yao, const YlYaoModule *observed)
{
    const YlYaoProject *project = yao->project;
    for (int t = 0; t < project->trajectory_count; t++) {
        YlYaoTrajectory *own = &project->trajectories[t];
        if (!own->YRobs)
            own->YRobs = yl_zeroed(1, sizeof(struct Yst_nodo));
        for (int m = 0; yao->is_observed[t] && !own->YRobs->fils && m < project->module_count; m++)
            if (yl_yao_trajectory_of(yao, &project->modules[m]) == own) {
                yl_yao_clear(yao, YL_YAO_OBSERVED, m);
                yl_yao_clear(yao, YL_YAO_BACKGROUND, m);
            }
        if (observed && yl_yao_trajectory_of(yao, observed) == own && !own->YRobs->fils)
            own->YRobs->fils = yl_zeroed(1, sizeof(struct Yst_nodo));
        yao->is_observed[t] = own->YRobs->fils != NULL;
    }
}

void yl_yao_observe(YlYao *yao, const char *name, YlYaoPlace place, double value)
{
    place.module = yl_yao_find_module(yao, name);
    if (place.module < 0 || !yao->project->modules[place.module].is_cout)
        yl_yao_fail(yao, "Yobs_insert_data: '%s' is not a module with 'cout'", name);
    if (!isfinite(value))
        yl_yao_fail(yao, "Yobs_insert_data: an observation of %s is not a finite number", name);
    const YlYaoModule *module = &yao->project->modules[place.module];
    place.time = module->nb_time ? place.time : 0;
    yl_yao_review_observations(yao, module);
    yl_yao_at(yao, YL_YAO_OBSERVED, place, yao->script, (int)yao->line);
    yl_yao_put(
        yao,
        (YlLevelName){YL_YAO_OBSERVED, yao->first_outputs[place.module] + place.output, place.time},
        yl_yao_position(module, place.point), value);
}
