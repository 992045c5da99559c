/* Source files to one Program, with every call inlined. Nothing later knows the language. */
#pragma once

#include "ir/program.h"

typedef struct {
    char **files;      /* NULL-terminated, like the next two, which may be NULL */
    char **includes;   /* -I */
    char **defines;    /* -D */
    const char *entry; /* or NULL */
    const char *text;  /* or NULL: generated C that stands for files[0]; its #line marks count */
} Sources;

/* Picks the language by the files' suffixes. */
Program *read_model(Context *context, const Sources *sources);

Program *read_c(Context *context, const Sources *sources);
Program *read_fortran(Context *context, const Sources *sources);

/* A file's name without its folder, up to the first dot. */
const char *file_stem(Context *context, const char *file);
