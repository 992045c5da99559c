/* The ways to cut a mesh, as users name them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { YL_FAULT_BYTES = 1024, YL_NAMES_BYTES = 4096 };

typedef enum { YL_BY_METIS, YL_BY_BISECTION, YL_BY_FILE } YlCutter;

/* What --partition says: metis, rcb[:NAMES] or file:PATH, and then +anneal or not. */
typedef struct {
    YlCutter cutter;
    char argument[YL_NAMES_BYTES];
    bool anneals;
} YlMethod;

/* Whatever has a `fault`, of YL_FAULT_BYTES, returns false or NULL with the reason there. */
bool yl_parse_method(const char *text, YlMethod *method, char *fault);

/* Sets the `fault` at hand, and is false. */
#define FAULT(...) (snprintf(fault, YL_FAULT_BYTES, __VA_ARGS__) < 0)
