/* The mesh's queue. Neighbouring operations over one set run together, a batch of elements at a
 * time. What passes only between them, gathered and scattered values included, stays in buffers
 * that fit the first-level cache. */
#pragma once

#include "mesh/lanes.h"
#include "mesh/state.h"

enum { NOT_ON_SET = -1, MOST_SIBLINGS = 3 };

/* A port of a kernel, or the values of a sum. */
typedef struct {
    bool writes;
    YlField *field;    /* NULL if it is zero, or not on the set */
    YlField *previous; /* likewise */
    int dimension;     /* that lies along the set, or NOT_ON_SET */
    YlBox image;       /* from 0 to 1 along that */
    bool is_dense;     /* it writes all of its image, and at every element of the set */
    bool may_overwrite;
    int map;
    Storage copy; /* of what it reads of an array that is not on the set, or zeros */
} Use;

typedef enum { OP_KERNEL, OP_SCATTER, OP_SUM, OP_KEEP } OpKind;

struct Op {
    OpKind kind;
    int set;
    size_t number; /* in the queue */
    Use *uses;
    size_t use_count, use_capacity;

    const YlKernel *kernel;
    void *scalars;
    YlBox box;          /* its iterations; or the layers that a scatter adds to */
    int loop;           /* over the set */
    bool is_partial;    /* it leaves out some of the user's numbers */
    bool needs_numbers; /* the body must see them, so each element runs alone */
    int only;           /* the local number, if it has a single element */
    bool is_dead;

    Bins *bins;

    YlField *target, *previous; /* of a scatter */
    const Slots *slots;
    Storage asked, served;
};

#define FOR_USES(use, op) for (Use *use = (op)->uses; use < (op)->uses + (op)->use_count; use++)

/* Where one field, or several that overwrite each other, are kept. */
typedef struct {
    Storage storage;
    bool is_buffer;
    YlField *holder; /* whose storage it is, or will be */
} Place;

struct Value {
    YlField *field;
    int references; /* that the operations hold */
    const Op *last_user;
    bool is_produced, is_live;
    YlBox need; /* from 0 to 1 along the set */
    Place *place;
};

typedef enum { TASK_COPY, TASK_GATHER, TASK_KERNEL, TASK_SCATTER, TASK_SUM } TaskKind;

/* One step of each batch. All but a kernel work on one lane. */
typedef struct {
    TaskKind kind;
    Lane to, from; /* a copy from nowhere zeroes */
    Lane aside;    /* ghosts, or slots */
    size_t bytes;  /* of a run */
    const Column *column;
    const Op *op;
    size_t first;   /* of a kernel's ports, or a scatter's sources */
    bool is_scalar; /* its lanes are rows of words, and reals if it adds */
    int siblings;   /* tasks from this one on that use the same indices, and run with it */
} Task;

typedef struct {
    YlView view;
    long stride;  /* along the set; 0 if it is not on it */
    bool is_zero; /* like a buffer, but shared by the threads */
    bool is_buffer;
} BoundPort;

typedef struct {
    Lane lane;
    const Column *column;
} Source;

typedef struct {
    Mesh *mesh;
    Op **ops;
    size_t op_count;
    const Part *part;
    Value *values;
    Place *places;
    size_t value_count, place_count;
    int batch;
    long element_work; /* the most iterations of a kernel at one element */
    size_t thread_bytes;
    bool has_margins; /* of buffers, which must read as zero */
    Task *tasks;
    BoundPort *ports;
    Source *sources;
    size_t task_count, task_capacity, port_count, port_capacity, source_count, source_capacity;
} Segment;

/* queue.c */
Op *yl_op_new(OpKind kind, int set, size_t use_count);
void yl_op_enqueue(Mesh *mesh, Op *op);
/* segment.c. Collective. */
void yl_run_segment(Mesh *mesh, Op **ops, size_t count);
/* tasks.c */
void yl_list_tasks(Segment *segment);
/* batches.c */
void yl_run_stretch(const Segment *segment, Stretch stretch);
void yl_add_arrivals(const Mesh *mesh, const Op *scatter);
