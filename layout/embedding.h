/* An array that lacks an axis is replicated along it, or embedded with the plane at one end. This
 * finds which planes would suit; the price of a whole scheme decides, so the choice comes last. */
#pragma once

#include "layout/workload.h"

/* By array; NULL if none has a plane. `pins` is a list of Pin. */
YlPlanes *find_planes(Context *context, const Workload *workload, const Arrays *arrays,
                      const Axes *axes, const GPtrArray *pins);
