/* Indented C text, and the names in one of its functions. */
#pragma once

#include "emit/description.h"
#include "ir/print.h"
#include "layout/plan.h"

typedef struct {
    Context *context;
    const Plan *plan;
    GString *text;
    int depth;
    GHashTable *names; /* by variable */
    GHashTable *taken;
    bool is_speculative;      /* both sides of a branch are evaluated, so nothing may trap */
    ExprSpelling *spell_load; /* may be NULL */
    void *data;
    GPtrArray *maths; /* definitions of the vector functions in use; NULL to call libm */
} Writer;

Writer writer_new(const Plan *plan);
/* One line; it is broken at spaces if it is long. A line that ends in `{` indents those up to the
 * one that starts with `}`. */
void line(Writer *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The user's name, changed only as far as C, its headers and uniqueness need. */
const char *name_of(Writer *writer, const Var *var);
const char *fresh_name(Writer *writer, const char *wish);
const char *code_of(Writer *writer, const Expr *expr);
const char *codes_of(Writer *writer, Expr *const *exprs, int count); /* with commas between */
const char *string_literal(Context *context, const char *text);
const char *lines_in_comment(Context *context, const Stmt *stmt); /* safe inside a comment */
int array_number(const Writer *writer, const Var *array);

/* Assignments, branches, loops and pushes; `other` writes the remaining kinds. */
typedef void StmtWriter(Writer *writer, const Stmt *stmt);
void write_block(Writer *writer, const Block *block, StmtWriter *write);
bool write_plain(Writer *writer, const Stmt *stmt, StmtWriter *write);

void open_control(Writer *writer, const Stmt *stmt);
void finish_control(Writer *writer, const Stmt *stmt, StmtWriter *write);

/* kernel.c. Adds to `file` the kernel's body, its description and a function that
 * launches it, unless an equal kernel is there, and returns a call of that function. */
const char *write_kernel(Writer *caller, Writer *file, Stmt *stmt);
