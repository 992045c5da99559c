/* The command line, parsed and checked. */
#pragma once

#include "frontend/frontend.h"
#include "normal/normal.h"

enum { EXIT_DONE = 0, EXIT_REFUSED = 1, EXIT_USAGE = 2 };

typedef enum {
    COMMAND_PLAN,
    COMMAND_BUILD,
    COMMAND_CHECK,
    COMMAND_COMPARE,
    COMMAND_CALIBRATE,
    COMMAND_COUNT,
} Command;

/* One NAME=VALUE of --set. */
typedef struct {
    const char *name, *text;
    double value;
} Setting;

/* An option that was not given is NULL, 0 or an empty list, unless a default is named here. */
typedef struct {
    Command command;
    Sources sources;
    Roles roles;

    int procs;         /* the first of `all_procs` */
    GArray *all_procs; /* of int; {1} by default, and longer only for `plan` */
    int threads;       /* 1 by default */
    bool has_procs, has_threads;
    int cores, ranks_per_node;
    GPtrArray *settings; /* of Setting, each name once */
    char **inputs;       /* --in; NULL-terminated, never NULL */
    const char *job;     /* "forward" by default, or "gradient" */
    const char *machine, *layout;

    bool json;
    const char *html, *emit, *dump;
    const char *output;

    int top;        /* 4 by default */
    const char *on; /* "local" by default, "slurm" or "simgrid" */
    bool dry_run;
    const char *account, *partition, *time_limit;
} Options;

/* Returns NULL once it has printed the version, the help or what is wrong, and set `status`. */
Options *parse_options(Context *context, char **arguments, int *status);
