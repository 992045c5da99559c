/* One NetCDF file: opening it, its attributes, and what its stored numbers mean. */
#pragma once

#include "jobs/session.h"

#include <netcdf.h>

typedef struct {
    YlSession *session;
    const char *path;
    int id;
} YlFile;

/* Stops the run unless `code` is NC_NOERR. */
void yl_require_nc(const YlFile *file, int code);

/* Refuses a file that is absent, truncated or not NetCDF. */
YlFile yl_file_open(YlSession *session, const char *path);
void yl_file_close(const YlFile *file);

int yl_variable_count(const YlFile *file);
const char *yl_variable_name(const YlFile *file, int id);

bool yl_is_numeric(nc_type type);
/* NULL if there is no such attribute or it is not text. */
const char *yl_text_attribute(const YlFile *file, int variable, const char *name);
/* Reads a numeric attribute of at most `most` values, and returns how many it has. */
int yl_number_attribute(const YlFile *file, int variable, const char *name, int most,
                        double *values);

/* Reads a hyperslab and unpacks it. Missing values become NaN. */
void yl_file_read(const YlFile *file, int variable, const size_t *start, const size_t *count,
                  double *values);
/* Whether the variable is stored as `type` and not packed, so that a value means itself unless it
 * is missing. If so, none is missing from `sound[0]` to `sound[1]`. */
bool yl_is_plain(const YlFile *file, int variable, nc_type type, double sound[2]);
/* Unpacks values that are as stored but for their type. */
void yl_file_unpack(const YlFile *file, int variable, double *values, size_t count);
/* Whether the variable holds 64-bit integers, to be taken as they are. */
bool yl_holds_wide_integers(const YlFile *file, int variable);

/* The values of a dimension's coordinate variable, whose number goes to `*variable`;
 * NULL if it has none, or some are missing. */
double *yl_file_coordinates(const YlFile *file, int dimension, int *variable);
