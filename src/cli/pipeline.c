#include "cli/pipeline.h"

#include "analysis/kernels.h"
#include "cli/yao.h"
#include "ir/print.h"

#include <stdio.h>

static Program *read_source(Context *context, const Options *options)
{
    return read_model(context, &options->sources);
}

static Program *read_normal_form(Context *context, const Options *options)
{
    Program *program = read_source(context, options);
    (program->yao ? normalise_yao : normalise)(program, &options->roles);
    return program;
}

Analysis analyse_model(Context *context, const Options *options)
{
    Analysis analysis = {.normal = read_normal_form(context, options)};
    analysis.phases = find_phases(analysis.normal);

    analysis.kernels = form_kernels(analysis.normal);
    return analysis;
}

Plan *plan_model(Context *context, const Options *options)
{
    Analysis analysis = analyse_model(context, options);
    PlanRequest request = {.ranks = options->procs,
                           .threads = options->threads,
                           .cores = options->cores,
                           .ranks_per_node = options->ranks_per_node,
                           .settings = options->settings,
                           .inputs = options->inputs,
                           .machine_file = options->machine,
                           .layout = options->layout,
                           .search_seconds = options->search_seconds,
                           .is_gradient = g_str_equal(options->job, "gradient")};
    return plan_layout(analysis.normal, analysis.phases, analysis.kernels, &request);
}

int dump_stage(Context *context, const Options *options)
{
    const Program *program = NULL;
    if (g_str_equal(options->dump, "source"))
        program = read_source(context, options);
    else if (g_str_equal(options->dump, "normal"))
        program = read_normal_form(context, options);
    else
        program = analyse_model(context, options).kernels;
    fputs(program_text(program), stdout);
    return EXIT_DONE;
}
