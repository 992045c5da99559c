/* A dealt loop, of which each rank runs its share on slabs of the arrays. */
#pragma once

#include "emit/writer.h"

/* `copies` gets the name of each array's slab, for `write` to use in the body. */
void write_dealt_loop(Writer *writer, Stmt *loop, GHashTable *copies, StmtWriter *write);
