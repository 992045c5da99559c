#include "frontend/fortran/lower.h"

/* C files beside a Fortran model hold routines that it calls. They are compiled as they are. */
static void add_c_file(Program *program, const Sources *sources, const char *file)
{
    HostFile *host = NEW(program->context, HostFile);
    host->name = context_printf(program->context, "called_%u.c", program->host_files->len);
    host->text = f_read_c_text(program->context, sources, file);
    g_ptr_array_add(program->host_files, host);
}

Lowering *f_read(Context *context, const Sources *sources)
{
    f_vouch(context, sources);
    GPtrArray *units = list_new(context);
    for (char **file = sources->files; *file; file++) {
        if (!f_is_source(*file))
            continue;
        f_parse(context,
                f_split_lines(context, sources, *file, f_read_text(context, sources, *file)),
                units);
    }
    return f_lower(context, sources, units);
}

Program *read_fortran(Context *context, const Sources *sources)
{
    Program *program = f_read(context, sources)->program;
    for (char **file = sources->files; *file; file++)
        if (!f_is_source(*file))
            add_c_file(program, sources, *file);
    return program;
}
