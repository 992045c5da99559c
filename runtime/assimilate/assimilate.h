#pragma once

#include "assimilate/observations.h"

/* Collective. The job `assimilate`; `observations` may be NULL. */
void yl_assimilate(YlInputs *inputs, YlObservations *observations);
