/* The commands that only display. */
#include "yao/script.h"

#include <math.h>

static void list_trajectories(const YlYaoProject *project)
{
    for (int t = 0; t < project->trajectory_count; t++) {
        const YlYaoTrajectory *own = &project->trajectories[t];
        printf("traj %s: uptime %d, offtime %g, dt %g, %d steps, %d taken%s\n", own->name,
               own->nbuptime, own->offtime, own->dtime, own->nbsteptime,
               own->toptime - own->nbuptime, own->steps ? "" : "; it only holds data");
    }
}

static void list_spaces(const YlYaoProject *project)
{
    for (int s = 0; s < project->space_count; s++) {
        const YlYaoSpace *own = &project->spaces[s];
        printf("space %s:", own->name);
        for (int a = 0; a < own->rank; a++)
            printf("%s %d", a ? " x" : "", own->extents[a]);
        printf(", on %s\n", project->trajectories[own->trajectory].name);
    }
}

static void list_modules(const YlYaoProject *project)
{
    for (int m = 0; m < project->module_count; m++) {
        const YlYaoModule *own = &project->modules[m];
        printf("modul %s: space %s, input %d, output %d%s%s%s%s\n", own->Name,
               project->spaces[own->space].name, own->nb_input, own->nb_stout,
               own->is_run ? "" : ", data", own->nb_time ? ", tempo" : "",
               own->is_cout ? ", cout" : "", own->is_target ? ", target" : "");
    }
}

static void list_level(YlYao *yao, YlLevelName name)
{
    const YlOutput *output = &yao->outputs[name.output];
    const YlYaoModule *module = &yao->project->modules[output->module];
    for (long at = 0; at < output->size; at++) {
        double value = yl_yao_get(yao, name, at);
        const long point[] = {at / module->axk / module->axj, at / module->axk % module->axj,
                              at % module->axk};
        if (isnan(value))
            continue;
        printf("%s %s: output %d, time %d, point",
               name.kind == YL_YAO_OBSERVED ? "observation" : "background", module->Name,
               name.output - yao->first_outputs[output->module] + 1, name.level + 1);
        for (int a = 0; a < module->dim; a++)
            printf(" %ld", point[a] + 1);
        printf(": % .15e\n", value);
    }
    yl_yao_flush(yao);
}

static void list_observations(YlYao *yao)
{
    yl_yao_review_observations(yao, NULL);
    for (YlLevelName name = {YL_YAO_OBSERVED, 0, 0}; name.kind < YL_YAO_KINDS; name.kind++)
        for (name.output = 0; name.output < yao->output_count; name.output++)
            for (name.level = 0; name.level < yao->outputs[name.output].level_count; name.level++)
                if (yl_yao_is_set(yao, name))
                    list_level(yao, name);
}

void yl_yao_list(YlCall call)
{
    const YlYaoProject *project = call.yao->project;
    if (call.variant == YL_LIST_TRAJECTORIES)
        list_trajectories(project);
    else if (call.variant == YL_LIST_SPACES)
        list_spaces(project);
    else if (call.variant == YL_LIST_MODULES)
        list_modules(project);
    else if (call.variant == YL_LIST_OBSERVED)
        list_observations(call.yao);
    else
        for (const char *const(*value)[2] = project->values; **value; value++)
            printf("defval %s %s\n", (*value)[0], (*value)[1]);
}
