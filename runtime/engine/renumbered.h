/* Where the engine meets runtime/mesh, which only a model with a mesh links.
 *
 * Kernels over a mesh keep their fields renumbered, in storage of their own. Whatever else touches
 * such a field first restores it to the user's numbering. */
#pragma once

#include "field.h"

typedef struct Bins Bins;

typedef struct {
    /* Returns false, with every operand restored, if the kernel is not one for the mesh. */
    bool (*launch)(YlEngine *engine, const YlKernel *kernel, const YlBox *box,
                   const YlArgument *arguments, const void *scalars);
    void (*finish)(YlEngine *engine);
    void (*free)(YlEngine *engine);
    /* The rest take renumbered fields. */
    void (*restore)(YlEngine *engine, YlField *field);
    void (*forget)(YlEngine *engine, YlField *field);
    void (*sum)(YlEngine *engine, Bins *by_thread, YlField *terms);
    double (*extreme)(YlEngine *engine, YlField *terms, int sign, long *place); /* on this rank */
    /* As yl_element; false, and nothing done, if the field is restored. */
    bool (*element)(YlEngine *engine, YlField *field, const long *index, void *out);
    YlField *(*holder)(YlField *field); /* the field whose memory it reads */
} MeshHooks;

/* Collective. Makes the field's own storage hold its values. */
void yl_field_restore(YlEngine *engine, YlField *field);
