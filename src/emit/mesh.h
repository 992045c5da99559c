/* A mesh's table, and the calls that set it up and move values through its maps. */
#pragma once

#include "emit/writer.h"

/* A statement that has a `mesh`. A refusal of the data jumps to `done`. */
void write_mesh_step(Writer *writer, const Stmt *stmt);
const char *mesh_table_text(const Plan *plan);
