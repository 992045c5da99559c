/* Machine files: the constants of the estimator, as one flat JSON object. */
#pragma once

#include "ir/context.h"
#include "yaolayout/cost.h"

#include <stddef.h>

/* What calibration does with a key. Ratios differ little between machines, so they move less. */
typedef enum { GIVEN, FITTED, ADJUSTED, DERIVED } KeySource;

typedef struct {
    const char *name; /* in files and in YlMachine */
    size_t offset;
    double typical, least, greatest;
    KeySource source;
} MachineKey;

extern const MachineKey machine_keys[]; /* ends with a NULL name */

double *machine_value(YlMachine *machine, const MachineKey *key);
/* A NULL path, or a key that the file leaves out, gives the typical cluster's. */
YlMachine machine_read(Context *context, const char *path);
const char *machine_text(Context *context, YlMachine machine); /* as a file holds it */
