/* Which variables' values may reach which, ignoring the order of statements. */
#pragma once

#include "ir/program.h"

/* The real variables that may depend on a control. */
GHashTable *varied_variables(const Program *program);
/* Those of them that may also affect an output or the cost. */
GHashTable *active_variables(const Program *program);
bool is_result(const Parameter *parameter);
