/* A project's headers, as C++ sees them: what each declaration uses and changes. */
#pragma once

#include "frontend/frontend.h"
#include "frontend/yao/graph.h"

#include <clang-c/Index.h>

typedef struct YaoFile YaoFile;

typedef struct {
    unsigned start, end;
    bool is_directive; /* it is on a preprocessor line */
} YaoToken;

typedef struct {
    unsigned start, end;
    YaoFile *file; /* NULL for a system header */
} YaoInclusion;

struct YaoFile {
    const char *name, *text;
    unsigned length;
    bool is_guarded;
    GPtrArray *tokens, *inclusions, *declarations;
};

/* Replaces bytes of a file, so that C reads them as C++ did. `text` has no line break. */
typedef struct {
    YaoFile *file;
    unsigned start, end;
    const char *text;
} YaoEdit;

typedef struct {
    YaoModule *module;
    char kind; /* S, G or D */
    bool is_written;
    bool is_initial; /* its time is a constant, and an initial level */
    Position at;
} YaoAccess;

/* A function, variable or type outside every function, or a member of a module. */
typedef struct {
    const char *name;
    const char *suffix; /* that makes its name unique in C */
    CXCursor cursor;    /* its definition, if it has one */
    Position at;
    bool is_variable;
    GPtrArray *uses, *changes; /* YaoEntity */
    GPtrArray *accesses, *edits;
    bool calls_extremes;    /* std::min or std::max */
    Position static_local;  /* of one that may change; its file is NULL if there is none */
    Position ambiguous_abs; /* likewise, of an `abs` in a macro that has two types */
} YaoEntity;

typedef struct {
    unsigned start, end;
    YaoEntity *entity;
    CXCursor cursor;
} YaoDeclaration;

typedef struct {
    YaoFile *file;
    YaoEntity *forward, *backward; /* the second may be NULL */
} YaoCode;

typedef struct {
    Context *context;
    const YaoGraph *graph;
    YaoFile *root; /* the generated text that includes the rest */
    GPtrArray *files, *main_files, *entities;
    YaoCode *code;     /* by module; empty for those whose code never runs */
    bool lacks_return; /* some function falls off its end */
    GHashTable *by_key;
    CXTranslationUnit unit;
    GHashTable *abs_types; /* by the place where `abs` is spelt: "real" or "integer" */
} YaoHeaders;

YaoHeaders *yao_read_headers(const YaoGraph *graph, const Sources *sources);
YaoEntity *yao_function(const YaoHeaders *headers, const char *name); /* or NULL */
/* Adds `entity`, which may be NULL, and all that it uses. */
void yao_reach_from(YaoEntity *entity, GPtrArray *reached);

/* For headers.c and scan.c. */
const char *yao_string(Context *context, CXString string);
const char *yao_name(Context *context, CXCursor cursor);
Position yao_position(Context *context, CXSourceLocation location);
YaoFile *yao_file_of(const YaoHeaders *headers, CXFile file); /* NULL unless it is the user's */
YaoEntity *yao_entity_of(const YaoHeaders *headers, CXCursor cursor); /* or NULL */
void yao_scan(YaoHeaders *headers, YaoEntity *entity, CXCursor declaration);
/* The type of the elements of a std::vector or std::array; otherwise an invalid type. */
CXType yao_container_element(Context *context, CXType type);

/* The file with the user's includes put in place, and #line marks. */
const char *yao_flat_text(const YaoHeaders *headers, const YaoFile *file);

/* The same for C: only the declarations of `kept`, and those of `inputs` without initialisers. */
typedef struct {
    const YaoHeaders *headers;
    const GPtrArray *kept, *inputs;
    GPtrArray *done; /* the files that have been written */
} YaoExtract;
const char *yao_c_text(const YaoExtract *extract, const YaoFile *file);

/* A #line directive, with its line break. */
const char *yao_line_mark(Context *context, Position at);
const char *yao_quoted(Context *context, const char *text); /* as a C string */

const char *yao_definition(Context *context, const char *macro); /* -D as a #define */

/* What YAO defines for the headers. The first is for C and C++ alike. */
const char *yao_macros(const YaoGraph *graph);
/* The C++ that includes the main headers and `module_paths`, which are by module, or NULL.
 * The names in `clashes` get the prefix YAO_OWN there, which yao_name takes off. */
#define YAO_OWN "Yown_"
const char *yao_root_text(const YaoGraph *graph, const Sources *sources,
                          const GPtrArray *main_paths, const char **module_paths,
                          const GPtrArray *clashes);
const char *yao_accessor_parameters(Context *context, const YaoModule *module);
