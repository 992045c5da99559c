/* Vectors against the bounds. All of it is collective. */
#pragma once

#include "assimilate/background.h"

void yl_clamp_to_bounds(const YlBackground *background, YlValue *at);

/* A copy of `vector` that is zero wherever `at` lies on a bound, and a move along `sign` times
 * `push` would cross it. */
YlValue *yl_unless_blocked(const YlBackground *background, YlValue *vector, YlValue *at,
                           double sign, YlValue *push);
