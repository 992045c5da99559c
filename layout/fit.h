/* Moves a machine's constants until the estimator predicts measured times. */
#pragma once

#include "layout/scheme.h"

typedef struct {
    Scheme *scheme; /* its problem points to the machine that is being fitted */
    double seconds;
} Measurement;

double measurement_estimate(const Measurement *measurement);
/* `measurements` is a list of Measurement. A constant that they say little about stays near where
 * it started. */
void fit_machine(YlMachine *machine, const GPtrArray *measurements);
