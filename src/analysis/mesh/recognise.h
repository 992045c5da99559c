/* Finds the sets and maps of an unstructured mesh; see ir/mesh.h. */
#pragma once

#include "ir/program.h"

/* A copy of the normal form with its `mesh` and the statements that use it; or, if it has none, the
 * normal form itself. */
Program *recognise_mesh(Program *normal);
