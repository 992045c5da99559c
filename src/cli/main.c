#include "cli/commands.h"
#include "cli/pipeline.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static int dispatch(Context *context, const Options *options)
{
    if (options->dump)
        return dump_stage(context, options);
    switch (options->command) {
    case COMMAND_PLAN:
        return command_plan(context, options);
    case COMMAND_BUILD:
        return command_build(context, options);
    case COMMAND_COMPARE:
        return command_compare(context, options);
    case COMMAND_CALIBRATE:
        return command_calibrate(context, options);
    default:
        refuse(context, (Position){0}, NULL, "this command is not built yet");
    }
}

static int run(Context *context, char **arguments)
{
    if (setjmp(context->on_refusal)) {
        fputs(context->refusal, stderr);
        return EXIT_REFUSED;
    }
    int status = EXIT_DONE;
    const Options *options = parse_options(context, arguments, &status);
    if (options)
        status = dispatch(context, options);
    if (fflush(stdout) != 0 || ferror(stdout))
        refuse(context, (Position){0}, NULL, "cannot write the output: %s", g_strerror(errno));
    return status;
}

int main(int count G_GNUC_UNUSED, char **arguments)
{
    setlocale(LC_CTYPE, ""); /* not LC_NUMERIC: generated code needs decimal points */
    Context *context = context_new();
    int status = run(context, arguments);
    context_free(context);
    return status;
}
