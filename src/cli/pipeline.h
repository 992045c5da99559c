/* From source files to kernels: the passes that every command on a model starts with. */
#pragma once

#include "cli/options.h"
#include "layout/plan.h"

typedef struct {
    Program *normal; /* with its phases and loop kinds */
    GPtrArray *phases;
    Program *kernels;
} Analysis;

Analysis analyse_model(Context *context, const Options *options);
Plan *plan_model(Context *context, const Options *options);

/* Prints the program as it is after the stage that --dump names. */
int dump_stage(Context *context, const Options *options);
