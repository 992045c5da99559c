/* Linked into a project with --wrap, it runs the scripts 0.i, 1.i and so on in one process, each
 * until its first error, and prints how each ended. */
#include "yao/script.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

void __real_yl_yao_run_script(YlYao *yao, const char *path);

static jmp_buf on_error;

void __wrap_yl_stop(YlSession *session, int status, const char *format, ...)
{
    (void)session;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "status %d: ", status);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    longjmp(on_error, 1);
}

static void run_one(YlYao *yao, const char *path)
{
    yao->script_depth = 0;
    yao->has_ended = yao->is_incremental = yao->ignores_cost = false;
    if (setjmp(on_error))
        return;
    __real_yl_yao_run_script(yao, path);
    fputs("status 0\n", stderr);
}

void __wrap_yl_yao_run_script(YlYao *yao, const char *path)
{
    if (yao->script_depth) {
        __real_yl_yao_run_script(yao, path);
        return;
    }
    for (int n = 0; access(path = yl_text(yao->session, "%d.i", n), R_OK) == 0; n++)
        run_one(yao, path);
}
