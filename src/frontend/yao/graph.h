/* A YAO description (.d) as plain data. Points, outputs and inputs count from 0 here. */
#pragma once

#include "ir/context.h"

enum { YAO_AXES = 3, YAO_NO_AXIS = -1 };

typedef struct YaoModule YaoModule;

typedef struct {
    const char *text;
    Position at;
} YaoWord;

typedef struct {
    const char *name, *text;
    Position at;
} YaoValue;

typedef struct {
    const char *name;
    Position at;
    int number;
    long uptime, steps;
    double offtime, dt;
    GPtrArray *spaces;  /* as `order spaceintraj` lists them; NULL without one */
    GPtrArray *written; /* YaoOrder: a step's nests, as written or derived */
    GPtrArray *nests;   /* YaoNest: the same, split and fused */
} YaoTrajectory;

typedef struct {
    const char *name;
    Position at;
    int rank;
    long extents[YAO_AXES]; /* 1 on the axes that it lacks */
    YaoTrajectory *trajectory;
    GPtrArray *orders;
} YaoSpace;

/* A loop, or else a call of `module`. */
typedef struct {
    Position at;
    YaoModule *module;
    int axis;
    bool is_descending;
    long extent;
    GPtrArray *inner;
} YaoOrder;

/* The reader's own index on `axis`, if there is one, plus `offset`. */
typedef struct {
    int axis;
    long offset;
} YaoCoordinate;

typedef struct {
    Position at;
    YaoModule *source, *reader;
    int output, input;
    YaoCoordinate coordinates[YAO_AXES];
    long lag;
    const char *place; /* the coordinates and time, as written */
    bool is_critical;
} YaoConnection;

struct YaoModule {
    const char *name;
    Position at;
    int number, first_output;
    YaoSpace *space;
    int input_count, output_count;
    bool takes_array, is_data, is_tempo, is_target, is_observed;
    YaoModule *original; /* whose code it runs: itself, unless it is a clone */
    YaoConnection **inputs;

    bool is_run;
    int sequence;                  /* in a step, as written */
    YaoOrder *loops[YAO_AXES + 1]; /* around it, as written; NULL ends them */
};

typedef struct {
    YaoOrder *order;
    GPtrArray *modules;
    bool is_parallel; /* its outermost loop is */
} YaoNest;

typedef struct {
    const char *name;
    Position at;
    bool takes_arguments;
} YaoCommand;

typedef struct {
    Context *context;
    const char *file, *name;
    bool is_float, is_derived;
    GPtrArray *values;
    GPtrArray *headers, *objects, *options; /* YaoWord; options are in upper case */
    GPtrArray *trajectories, *spaces, *modules, *connections, *commands;
    int output_count;
} YaoGraph;

/* `defines` are the command line's -D, which override a defval; it may be NULL. */
YaoGraph *yao_parse(Context *context, const char *file, const char *text, size_t length,
                    char **defines);
/* Checks or derives the order, and then splits and fuses it. */
void yao_arrange(YaoGraph *graph);

/* Where a connection's source point lies, for a loop around both of its modules. */
typedef enum { YAO_HERE, YAO_BEHIND, YAO_BEHIND_OR_HERE, YAO_AHEAD } YaoReach;
YaoReach yao_reach(const YaoConnection *connection, const YaoOrder *loop);
bool yao_is_always_outside(const YaoConnection *connection);
/* Whether it reads what the same step computes. */
bool yao_is_same_step(const YaoConnection *connection);
bool yao_steps(const YaoTrajectory *trajectory);
const char *yao_axis_text(Context *context, const YaoOrder *loop); /* as "YB2" */
void yao_collect_modules(const YaoOrder *order, GPtrArray *modules);

/* These two add to `trajectory->nests`. */
void yao_split_and_fuse(YaoGraph *graph, YaoTrajectory *trajectory, const YaoOrder *written);
void yao_derive_nests(YaoGraph *graph, YaoTrajectory *trajectory, const GPtrArray *modules);
