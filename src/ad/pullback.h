/* Carries an adjoint from the root of an expression to its loads.
 *
 * Adjoints are kept as sums of uniform factors times atoms, the values that really differ from
 * point to point. A stencil's many contributions are then multiples of a few atoms, and only
 * those need to be kept for the neighbours to gather. */
#pragma once

#include "ad/partners.h"

typedef struct {
    Expr *factor;
    Expr *atom; /* a scalar */
    /* If set, the atom counts only where this holds. A discarded value may be infinite or NaN,
     * and its zero adjoint must stay zero. */
    Expr *condition;
} Share;

typedef GPtrArray Shares;

typedef struct Pullback Pullback;
struct Pullback {
    const Partners *partners;
    Block *out;
    Position at;
    const GPtrArray *varying; /* what differs between points; NULL if everything may */
    bool has_choices;
    void (*reach)(Pullback *pullback, Expr *load, const Shares *shares);
    void *data;
};

void pull_back(Pullback *pullback, Expr *expr, const Shares *shares);

Shares *shares_of(Pullback *pullback, const char *name, Expr *value);
void shares_add(Shares *into, const Shares *shares);
/* `start`, which may be NULL, plus the shares; NULL if that is nothing. */
Expr *shares_sum(const Shares *shares, Expr *start);
