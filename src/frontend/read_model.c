#include "frontend/fortran/source.h"

Program *read_model(Context *context, const Sources *sources)
{
    for (char **file = sources->files; *file; file++)
        if (f_is_source(*file))
            return read_fortran(context, sources);
    refuse(context, (Position){0}, NULL, "the C front end is not built yet");
}
