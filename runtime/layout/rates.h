/* What a machine takes for one piece of work. meter.c counts the pieces. */
#pragma once

#include "yaolayout/cost.h"

#include <math.h>

enum { CACHE_LINE = 64 };

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

typedef struct {
    double messages, bytes;
    double remote_bytes; /* of those, what leaves the node, averaged over its ranks */
    double longest;      /* the bytes of the longest message; 0 if all are alike */
} Load;

/* The share of the other ranks that lie on other nodes. */
static inline double remote_share(const YlProblem *problem)
{
    return 1 - (double)yl_ranks_per_node(problem) / problem->ranks;
}

/* One iteration on data in the first cache. */
double yl_point_seconds(const YlMachine *machine, const YlWork *work);
/* Starting its inner loop. */
double yl_row_seconds(const YlMachine *machine, const YlKernel *kernel);
/* Fetching a byte, if a core has gone through `distance` bytes since it last had it. */
double yl_byte_seconds(const YlProblem *problem, double distance);
/* The seconds that a kernel's traffic adds to those of its arithmetic. */
double yl_unhidden_traffic(const YlMachine *machine, double arithmetic, double traffic);
/* What a trajectory of `total` bytes adds for so many of them: no computation hides their trips. */
double yl_tape_seconds(const YlProblem *problem, double bytes, double total);

double yl_flight_seconds(const YlProblem *problem, Load load);
/* With the processor's time to pack, send and receive it. */
double yl_transfer_seconds(const YlProblem *problem, Load load);
double yl_collective_seconds(const YlProblem *problem, double bytes);
