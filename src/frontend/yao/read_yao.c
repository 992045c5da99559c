/* A YAO project to the model that its jobs run. */
#include "frontend/yao/translate.h"

#include <string.h>

bool is_yao_source(const char *file)
{
    return g_str_has_suffix(file, ".d");
}

/* Returns NULL, with the reason in context->refusal, if the C front end refuses the model. */
static Program *try_jobs_model(YaoProject *project)
{
    Context *context = project->context;
    Program *volatile program = NULL;
    jmp_buf outer;
    memcpy(outer, context->on_refusal, sizeof outer);
    if (setjmp(context->on_refusal) == 0)
        program = yao_jobs_model(project);
    memcpy(context->on_refusal, outer, sizeof outer);
    return program;
}

/* A script runs any hook as it stands. The jobs need it in C, or else they are refused. */
static Program *read_jobs_model(YaoProject *project)
{
    Context *context = project->context;
    if (project->jobs_have_hooks && !project->why_no_jobs) {
        Program *program = try_jobs_model(project);
        if (program)
            return program;
        project->why_no_jobs =
            context_printf(context, "a step hook changes the model and is not plain C (%.*s)",
                           (int)strcspn(context->refusal, "\n"), context->refusal);
        context->refusal = NULL;
    }
    project->jobs_have_hooks = false;
    Program *program = yao_jobs_model(project);
    if (project->why_no_jobs)
        program_note(program, program->at, "scripts only", project->why_no_jobs);
    return program;
}

Program *read_yao(Context *context, const Sources *sources)
{
    const char *file = sources->files[0];
    if (sources->files[1] || sources->entry)
        refuse(context, (Position){0}, "its headers are found by their names",
               "a YAO project is named by its description alone, with no --entry");
    char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(file, &text, &length, NULL))
        refuse(context, (Position){0}, NULL, "cannot read '%s'", file);
    YaoProject *project = NEW(context, YaoProject);
    *project = (YaoProject){.context = context, .sources = sources};
    project->graph =
        yao_parse(context, file, context_own(context, text, g_free), length, sources->defines);
    yao_arrange(project->graph);
    project->headers = yao_read_headers(project->graph, sources);
    yao_survey(project);
    return read_jobs_model(project);
}
