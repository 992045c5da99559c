/* A variable of an input file, seen through its axes. */
#pragma once

#include "jobs/axes.h"
#include "jobs/boxes.h"

enum { YL_MAX_FILE_RANK = 16 };

typedef struct {
    YlDataset *dataset;
    const char *name;
    int id;
    int rank;
    YlAxis *axes[YL_MAX_FILE_RANK];
    YlShape shape;                 /* without its axes of length 1 */
    int dimension_of[YL_MAX_RANK]; /* for each extent of `shape`, its place in `axes` */
} YlVariable;

YlVariable *yl_variable_open(YlArchive *archive, YlDataset *dataset, int id);

/* Whether variable `id` of the same file holds numbers, on some of the dimensions of `like`. */
bool yl_lies_within(const YlVariable *like, int id);

/* As "ROSE in etopo.cdf", and as "(lat = 90, lon = 180)". */
const char *yl_variable_place(const YlVariable *variable);
const char *yl_variable_dimensions(const YlVariable *variable);

/* Reads a slab of an array of `shape`, packed. The variable has the same number of elements, in
 * the same order. Missing values become NaN. */
void yl_variable_read(const YlVariable *variable, const YlShape *shape, const YlBox *slab,
                      double *values);
/* The same, and false; or, if the file holds the slab in one piece as finite reals of `type` with
 * none missing, true with them in `plain`, in that type, and their range in `range`. */
bool yl_variable_read_plain(const YlVariable *variable, const YlShape *shape, const YlBox *slab,
                            double *values, YlType type, void *plain, double range[2]);
/* All of it, in memory that lasts as long as the session. */
double *yl_variable_read_all(const YlVariable *variable);
/* Frees what the library has cached of it. */
void yl_variable_rest(const YlVariable *variable);
/* If it is one 64-bit integer, which a double may not hold, reads that and returns true. */
bool yl_variable_read_wide(const YlVariable *variable, long *value);
