/* The observations of --obs. With them the problem has a new cost, which all its sweeps compute:
 *     1/2 sum(((model value - observed) / error)^2) + (--model-cost) * (the model's own cost)
 * All of this is collective, and does nothing where `observations` is NULL. */
#pragma once

#include "assimilate/watcher.h"
#include "jobs/results.h"

#include <stdint.h>

typedef struct {
    YlInputs *inputs;
    const YlModel *original;
    int own_cost; /* the parameter of the model's own cost, or -1 */
    YlWatch watch;
    YlWatcher **watchers; /* by parameter */
    long count, capacity;
    unsigned char *statuses; /* on rank 0: what reading each observation showed */
    uint64_t hash;
    double observed_term, model_term; /* of the latest sweep */
} YlObservations;

/* Makes the problem, before its inputs are found. Its model has one more parameter, the new cost.
 * Returns NULL, and the plain problem, if there is no --obs. */
YlObservations *yl_observations_new(YlSession *session, const YlModel *model,
                                    const YlOptions *options, YlProblem *problem);
/* Once the inputs are loaded. */
void yl_read_observations(YlObservations *observations, YlInputs *inputs);
void yl_observations_end(YlObservations *observations);

/* Adds obs_status and the model's values at the observations, and prints their statistics. */
void yl_add_observations(const YlObservations *observations, YlResults *results, bool has_analysis);

/* The file that an --obs argument names. */
const char *yl_observation_path(YlSession *session, const char *argument);
/* Reads one --obs argument's file into the watchers. */
void yl_read_observation_file(YlObservations *observations, const char *argument);
