/* A few elements at computed places, in an array that a long chain has yet to compute. */
#pragma once

#include "field.h"
#include "places.h"

enum { MOST_POINTS = 4096, EVERY_RANK = -1 };

/* Whether yl_launch_points can do as yl_indirect does, and leave that chain queued. */
bool yl_are_few_points(const YlEngine *engine, const YlField *array, const YlField *where);
/* Collective. For any mode but YL_TAKE. */
void yl_launch_points(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                      YlField *where);
