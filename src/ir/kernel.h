/* A kernel is a box of iterations with a body, which its STMT_KERNEL holds.
 *
 * Scalars that the body assigns are private to an iteration. The body stores into each of its
 * arrays once, unconditionally, at its end. Loads see the arrays as they were before the kernel,
 * unless they are `is_carried`. So a kernel defines new versions of what it writes. */
#pragma once

#include "ir/stmt.h"

typedef struct {
    Var *index;
    Expr *first, *last; /* first <= last unless empty; in scalars from outside the kernel */
    long step;          /* positive */
    /* LOOP_SERIAL carries a recurrence. LOOP_REDUCTION is absent from the stores' subscripts:
     * they accumulate along it, in order. */
    LoopKind kind;
    bool is_descending;
    bool is_whole;  /* its dependences forbid splitting it between ranks, even as a pipeline */
    bool is_pinned; /* one iteration, standing for a fixed subscript of the home */
} KernelLoop;

struct Kernel {
    int loop_count;
    KernelLoop loops[MAX_RANK]; /* outermost first */
    /* The element whose owner runs an iteration, subscripted by loop indices. A loop that it
     * lacks is not split. NULL: every rank runs every iteration. */
    Expr *home;
    bool is_gather; /* it adds pointwise arrays into adjoints, and would add zero outside its box */
};

typedef enum {
    SUBSCRIPT_ALONG, /* (scale * (the index of `loop`) + base + offset) / divisor */
    SUBSCRIPT_FIXED, /* base + offset */
    SUBSCRIPT_ANY,   /* known only inside the body */
} SubscriptKind;

typedef struct {
    SubscriptKind kind;
    int loop;
    long scale, divisor;
    Expr *base;     /* in scalars from outside the kernel; the integer 0 if there is none */
    Expr *period;   /* what it is taken modulo, if it wraps */
    long low, high; /* the least and greatest constant offset */
    bool wraps;     /* taken modulo the array's extent */
} Subscript;

typedef enum { PORT_READ, PORT_CARRIED, PORT_WRITE } PortMode;

/* A kernel's references to one array that differ only in their constant offsets. */
typedef struct {
    Var *array;
    PortMode mode;
    Subscript subscripts[MAX_RANK];
    GPtrArray *references; /* the distinct loads, or the one target */
} Port;

/* The ports of a STMT_KERNEL, writes first. */
GPtrArray *kernel_ports(Context *context, Stmt *stmt);
/* The port that `reference` would make on its own in that kernel. */
Port *kernel_port_of(Stmt *stmt, Expr *reference, PortMode mode);
