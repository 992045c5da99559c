/* A YAO project: its jobs against their C, and each `backward` against our derivative. */
#include "cli/check/check.h"

#include "frontend/yao/project.h"

#include <stdio.h>

static void check_backward(Check *check, const YaoProject *project)
{
    Context *context = check->context;
    bool has_backward = false;
    FOR_EACH (YaoModule, module, project->graph->modules)
        has_backward |= project->headers->code[module->number].backward != NULL;
    if (!has_backward) {
        puts("No module has a backward to compare.");
        return;
    }
    const char *script = path_in(context, check->scratch, "backward.i");
    write_file(context, script, "check_backward\n", -1, 0666);
    Outcome outcome =
        check_run(check, (Placement){1, 1}, list_of_words(context, (const char *[]){script, NULL}));
    check_report(check, outcome.status == 0,
                 context_printf(context, "%s%s", outcome.output, outcome.errors),
                 "backward: each module's Jacobian is the derivative of its forward");
}

void check_yao(Check *check)
{
    const YaoProject *project = check->normal->yao;
    check_backward(check, project);
    if (project->why_no_jobs)
        return;
    const Options *given = check->options;
    Options options = *given;
    char *files[] = {(char *)path_in(check->context, check->scratch, "project.c"), NULL};
    write_file(check->context, files[0], project->jobs_sources.text, -1, 0666);
    options.sources =
        (Sources){files, given->sources.includes, .entry = project->jobs_sources.entry};
    check->options = &options;
    check_jobs(check);
    check->options = given;
}
