#include "cli/commands.h"
#include "cli/pipeline.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static int dispatch(Context *context, const Options *options)
{
    static int (*const commands[COMMAND_COUNT])(Context *, const Options *) = {
        [COMMAND_PLAN] = command_plan,
        [COMMAND_BUILD] = command_build,
        [COMMAND_CHECK] = command_check,
        [COMMAND_COMPARE] = command_compare,
        [COMMAND_CALIBRATE] = command_calibrate};
    return (options->dump ? dump_stage : commands[options->command])(context, options);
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
