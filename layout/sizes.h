/* The sizes that a plan is made for: those that the user gave, and guesses at the rest. */
#pragma once

#include "ir/program.h"

typedef struct {
    const char *name;
    double value;
    bool is_assumed;
} Size;

typedef struct {
    Context *context;
    GHashTable *given;   /* name to double */
    GHashTable *guesses; /* Var to a whole number */
    GPtrArray *used;     /* of Size, in order of first use */
} Sizes;

/* Later `inputs` win over earlier ones, and `settings` over all. */
Sizes *sizes_new(Program *kernels, char **settings, char **inputs);
/* `var` may be NULL, for the trips of a loop that does not count. */
double sizes_take(Sizes *sizes, const char *name, const Var *var);
/* The same value, without listing it among those used. */
double sizes_peek(Sizes *sizes, const char *name, const Var *var);
/* Refuses a setting that is neither a parameter nor a size that was taken. */
void sizes_check_settings(const Sizes *sizes, const Program *program, char **settings);
