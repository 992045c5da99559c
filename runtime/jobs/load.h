/* Reading values from their sources. Each rank reads its own block. */
#pragma once

#include "jobs/sources.h"

/* Collective. Reads all inputs into the problem, and starts its engine. */
void yl_load_inputs(YlInputs *inputs);
/* Collective. The tangents or adjoints that the job starts from. */
YlValue *yl_load_seeds(const YlInputs *inputs);
/* Collective. One source's value, as `type`. An array that nothing gives is zero. */
YlValue yl_load(const YlInputs *inputs, YlSource *source, YlType type);
