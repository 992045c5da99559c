/* Inputs for a model that was given none. */
#pragma once

#include "ir/program.h"

/* Writes a small random value for every input that `settings` (NAME=NUMBER) leave open, and returns
 * the scalars as text. Each `attempt` draws from other ranges, as a model may blow up on some. */
const char *write_seeded_inputs(const Program *normal, char **settings, int attempt,
                                const char *path);
