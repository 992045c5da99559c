/* Checks the promises that the IR's headers make, so that a faulty pass is caught where it is. */
#pragma once

#include "ir/program.h"

typedef enum { FORM_SOURCE, FORM_NORMAL } Form;

/* The first broken promise, with its position, or NULL. */
const char *program_fault(const Program *program, Form form);
