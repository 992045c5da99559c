/* Each command returns its exit status, or refuses. */
#pragma once

#include "cli/options.h"

int command_plan(Context *context, const Options *options);
int command_build(Context *context, const Options *options);
int command_check(Context *context, const Options *options);
int command_compare(Context *context, const Options *options);
int command_calibrate(Context *context, const Options *options);
