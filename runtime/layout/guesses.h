/* Formulas for what a dry engine cannot do, since it depends on values or lies outside the engine.
 * Each adds the price of `count` runs. */
#pragma once

#include "engine/field.h"
#include "yaolayout/cost.h"

void yl_guess_whole(const YlProblem *problem, const YlField *field, double count, YlCost *cost);
void yl_guess_slabs(const YlProblem *problem, const YlField *field, double count, YlCost *cost);
void yl_guess_indirect(const YlProblem *problem, const YlField *where, const YlField *array,
                       bool is_answered, double count, YlCost *cost);
void yl_guess_points(const YlProblem *problem, const YlField *where, double count, YlCost *cost);
/* `dimension` of the array runs over the mesh's set. */
void yl_guess_mapped(const YlProblem *problem, const YlField *values, const YlField *array,
                     int dimension, double count, YlCost *cost);
/* The tape may take half of the memory that `held` bytes leave free, less the engine's reserve.
 * Beyond that, half of its room goes to checkpoints, and what has been priced so far, in the costs
 * by phase from `first`, is run again. */
void yl_guess_replays(const YlProblem *problem, double trips, double held, YlCost *first);

/* Finding, sorting and serving the elements of `array` that this rank's part of `where` names. */
double yl_request_seconds(const YlProblem *problem, const YlField *where, const YlField *array);
