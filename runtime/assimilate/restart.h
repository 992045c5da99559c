/* A run's state, kept in a NetCDF file that any layout can go on from. All collective. */
#pragma once

#include "assimilate/assimilation.h"

/* Sums up the inputs, the error settings and the observations, before the first window. */
uint64_t yl_fingerprint(const YlAssimilation *run);

void yl_save_restart(YlAssimilation *run);

/* NULL if there is no such file yet. Refuses one that another problem made. Otherwise restores what
 * the finished windows left: the run's lists, the ledger, and the inputs that are carried on. */
YlInputs *yl_open_restart(YlAssimilation *run);
/* Moves a minimiser that is at its window's first guess to the state in the file, and closes that.
 */
void yl_resume(YlAssimilation *run, YlInputs *file);
