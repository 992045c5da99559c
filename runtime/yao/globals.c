/* The main header's variables live on rank 0. A model gets those that have changed. */
#include "yao/run.h"

#include <stdlib.h>
#include <string.h>

void yl_yao_bind(YlYao *yao, YlBoundModel *model)
{
    YlProblem *problem = &model->problem;
    const char *failure = yl_take_shapes(problem);
    failure = failure ? failure : yl_problem_start(problem, NULL, 0);
    if (failure)
        yl_refuse(yao->session, "%s", failure);
    for (int p = 0; p < problem->model->parameter_count; p++)
        if (problem->model->parameters[p].rank)
            problem->inputs[p].field = yl_new_field(problem, p, problem->model->parameters[p].type);
    model->sent = yl_keep(yao->session, problem->model->parameter_count, sizeof(double *));
}

void yl_yao_unbind(YlBoundModel *model)
{
    for (int g = 0; model->sent && model->globals[g].parameter >= 0; g++)
        free(model->sent[g]);
    yl_problem_end(&model->problem);
}

void yl_yao_send_globals(YlYao *yao, YlBoundModel *model, bool is_within_sweep)
{
    for (int g = 0; model->globals[g].parameter >= 0; g++) {
        const YlYaoGlobal *global = &model->globals[g];
        if (is_within_sweep && !global->changes_in_steps)
            continue;
        long size = yl_shape_size(&model->problem.shapes[global->parameter]);
        double *present = yl_zeroed(size, sizeof(double)), *sent = model->sent[g];
        bool exists = global->get(present);
        bool is_new = !sent || memcmp(present, sent, size * sizeof(double)) != 0;
        free(sent);
        yao->parcel = model->sent[g] = present;
        if (!exists)
            yl_yao_fail(yao, "the modules read '%s', which is not allocated yet",
                        model->problem.model->parameters[global->parameter].name);
        if (is_new)
            yl_yao_request(yao, (YlRequest){YL_SET_GLOBAL, .name.output = global->parameter,
                                            .other = model == &yao->point});
    }
}

void yl_yao_serve_global(YlYao *yao, YlRequest request)
{
    const YlProblem *problem = request.other ? &yao->point.problem : &yao->step.problem;
    int parameter = request.name.output;
    yl_replace(problem, &problem->inputs[parameter],
               yl_yao_scatter(problem, parameter, yao->parcel));
}

void yl_yao_take_globals(YlYao *yao, const YlValue *results)
{
    const YlBoundModel *model = &yao->step;
    const YlProblem *problem = &model->problem;
    for (int g = 0; model->globals[g].parameter >= 0; g++) {
        int p = model->globals[g].parameter;
        if (!problem->model->parameters[p].is_output)
            continue;
        yl_replace(problem, &problem->inputs[p], yl_share(results[p]));
        yl_yao_gather(problem, p, results[p], model->sent[g]);
        if (yao->session->rank == 0)
            model->globals[g].set(model->sent[g]);
    }
}
