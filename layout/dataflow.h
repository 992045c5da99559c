/* What an iteration's operations wait for, as a processor that runs them out of order sees it.
 * Times are in the latencies of an addition. */
#pragma once

#include "yaolayout/kernel.h"

#include <glib.h>

enum { MOST_INPUTS = 3 };

typedef struct {
    double latency;
    int instructions;
    bool is_carried; /* a load of what an earlier iteration stored */
    bool is_store;
    int inputs[MOST_INPUTS]; /* earlier operations, by their place in the list; or 0 */
} Operation;

/* Sets `carried_operations`, `stalls` and `registers`. Operation 0 stands for none. */
void measure_dataflow(const GArray *operations, YlWork *work);
