/* An array that is short beside the iterations that name its elements. */
#pragma once

#include "field.h"

/* Whether yl_use_table serves this mode, on an array like `whole`. For sums, whose bits it decides,
 * that depends on the sizes alone. */
bool yl_is_table(const YlEngine *engine, YlIndirectMode mode, const YlField *whole,
                 const YlField *where);
/* Collective. As yl_indirect, but a sum does not depend on the order of its terms. */
void yl_use_table(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                  YlField *where);
/* Collective. As yl_indirect. The part's size has no say in whether it is a table, or streams would
 * change the bits of sums. */
void yl_indirect_in_part(YlEngine *engine, YlIndirectMode mode, const YlField *whole,
                         YlField **part, YlField **values, YlField *where);

/* Queues only the kernel of yl_use_table, for a dry engine. */
void yl_rehearse_table(YlEngine *engine, YlIndirectMode mode, const YlField *array,
                       YlField **values, YlField *where);
