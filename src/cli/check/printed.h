/* Comparing what two programs printed. */
#pragma once

#include "ir/context.h"

/* NULL if the texts agree, else the first lines that do not. Unless `is_exact`, real numbers may
 * differ by rounding. */
const char *printed_difference(Context *context, const char *got, const char *want, bool is_exact);
