/* Drivers that let the jobs call a model's entry, as gcc or gfortran compiles it. They define
 *
 *     void yl_call_source(void *const *values, const long (*extents)[MAX_RANK]);
 *
 * which takes an entry for each parameter: a scalar's address, or an array packed in row-major
 * order, in the parameter's type. It leaves the results there. */
#pragma once

#include "frontend/frontend.h"

/* Each writes into `folder`, and returns the paths of the files to compile, in order. */
GPtrArray *write_c_caller(const Program *normal, const Sources *sources, const char *folder);
GPtrArray *write_fortran_caller(const Program *normal, const Sources *sources, const char *folder);

/* The place of the parameter with that name, or -1. */
static inline int parameter_number(const Program *program, const char *name)
{
    FOR_EACH (Parameter, parameter, program->parameters)
        if (g_str_equal(parameter->name, name))
            return (int)parameter_at;
    return -1;
}
