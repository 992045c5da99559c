/* A job's output file, in memory. */
#pragma once

#include "ir/context.h"

typedef struct {
    const char *name;
    size_t count;
    bool is_real;
    double *values;
} Result;

/* A list of Result: the file's numeric variables. */
GPtrArray *read_results(Context *context, const char *path);

/* The largest magnitude in a real array, or the root of a scalar's, since a cost is often a sum of
 * squares; infinite if one is not finite. */
double results_size(const GPtrArray *results);

/* The largest difference in a variable, as a share of its largest value in `want`, and its name.
 * It is infinite for a missing variable and for integers that differ. */
double results_distance(const GPtrArray *got, const GPtrArray *want, const char **name);

/* The name of a variable whose bits differ, or NULL. */
const char *results_mismatch(const GPtrArray *got, const GPtrArray *want);

/* Refuses if a NetCDF call on `path` failed. */
void require_netcdf(Context *context, const char *path, int status);
