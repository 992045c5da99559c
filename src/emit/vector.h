/* The row of a kernel, on explicit vectors. */
#pragma once

#include "emit/writer.h"
#include "ir/kernel.h"

typedef struct {
    const Stmt *stmt;
    const GPtrArray *ports;
    const KernelLoop *inner;
    /* The element at the current iteration, as C. */
    const char *(*element_code)(Writer *writer, const Expr *reference, bool is_store);
} VectorRow;

/* Whether the body is straight, and each array is contiguous along the row or constant in it. */
bool row_fits_vectors(const VectorRow *row);
/* Opens the loop over the row and writes its body. Loads that are constant in the row must
 * already be in scalars. */
void write_vector_row(Writer *writer, const VectorRow *row);
