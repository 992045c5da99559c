/* The derivative variables of one sweep. */
#pragma once

#include "ir/program.h"

typedef struct {
    Context *context;
    bool is_adjoint;
    GHashTable *active, *partners;
} Partners;

/* Refuses a model whose derivatives would have to pass through code that is not there. */
Partners partners_of(const Program *program, bool is_adjoint);
Var *partner(const Partners *partners, Var *var); /* NULL if it is not active */
Expr *partner_load(const Partners *partners, const Expr *load);
bool is_active(const Partners *partners, const Expr *expr);
Expr *zero_like(const Expr *expr);
/* Sets to zero the partners of what a host call overwrites. */
void clear_host_results(const Partners *partners, const Stmt *host, Block *out);
/* Shows an observer the tangent of what it sees, or lets it force the adjoint. */
void observe_partner(const Partners *partners, const Stmt *observe, Block *out);
/* Makes `positions` receive where a minimum or maximum is found, and returns whether it was. */
Expr *track_extreme(Stmt *reduce, Block *before);
