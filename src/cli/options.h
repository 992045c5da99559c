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
    char **settings; /* each "NAME=NUMBER" of --set; NULL-terminated, never NULL */
    char **inputs;   /* --in; likewise */
    const char *job; /* "forward" by default, or "gradient" */
    const char *machine, *layout, *search_seconds;

    char **mesh_partitions; /* NULL-terminated, or NULL */

    bool json;
    const char *html, *emit, *dump;
    bool messages;
    const char *output;
    bool no_compile;
    const char *arguments, *input; /* --args and --stdin, to run a whole program */

    int top; /* 4 by default */
    int runs;
    const char *on; /* "local" by default, "slurm" or "simgrid" */
    bool dry_run, collect, update_machine, time_host;
    const char *account, *partition, *time_limit;
} Options;

/* Returns NULL once it has printed the version, the help or what is wrong, and set `status`. */
Options *parse_options(Context *context, char **arguments, int *status);
