/* Linked with --wrap=yl_model. FAULT=adjoint makes the gradient of one row 1% too large, and
 * FAULT=both does the same to the tangent, so that the two still agree. */
#include "yaolayout/model.h"

#include <stdlib.h>
#include <string.h>

extern const YlModel __real_yl_model;
YlModel __wrap_yl_model;

static const YlModel *const sound = &__real_yl_model;

static void spoil(YlEngine *engine, YlValue *derivatives)
{
    for (int p = 0; p < sound->parameter_count; p++) {
        if (!sound->parameters[p].is_control || !derivatives[p].field)
            continue;
        YlBlock block = yl_field_write(engine, &derivatives[p].field);
        for (long i = 0; block.box.lo[0] == 0 && i < block.box.hi[1] - block.box.lo[1]; i++)
            ((double *)block.data)[i] *= 1.01;
    }
}

static const char *tangent(YlEngine *engine, YlValue *values, YlValue *tangents)
{
    spoil(engine, tangents);
    return sound->tangent(engine, values, tangents);
}

static const char *adjoint(YlEngine *engine, YlValue *values, YlValue *adjoints)
{
    const char *failure = sound->adjoint(engine, values, adjoints);
    spoil(engine, adjoints);
    return failure;
}

__attribute__((constructor)) static void choose_fault(void)
{
    const char *fault = getenv("FAULT");
    __wrap_yl_model = *sound;
    if (fault)
        __wrap_yl_model.adjoint = adjoint;
    if (fault && strcmp(fault, "both") == 0)
        __wrap_yl_model.tangent = tangent;
}
