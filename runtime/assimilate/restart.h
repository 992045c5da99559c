/* The minimiser's state, kept in a NetCDF file that any layout can go on from. All collective. */
#pragma once

#include "assimilate/minimiser.h"

/* Sums up the inputs, the error settings and the observations. */
uint64_t yl_fingerprint(const YlObjective *objective);

void yl_save_restart(YlInputs *inputs, const YlMinimiser *minimiser, uint64_t fingerprint);
/* If the file exists, moves a minimiser that is at the first guess to the state there.
 * Refuses a file that another problem made. */
void yl_load_restart(const YlInputs *inputs, YlMinimiser *minimiser, uint64_t fingerprint);
