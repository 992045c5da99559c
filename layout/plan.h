/* The layout planner:
 *
 *     phases = find_phases(normal);
 *     kernels = form_kernels(normal);
 *     plan = plan_layout(normal, phases, kernels, &request);    before differentiating `kernels`
 *     layout_table_text(plan, plan->chosen, request.layout != NULL)    see emit/layout_table.h
 */
#pragma once

#include "layout/phases.h"
#include "yaolayout/cost.h"

/* The command line, as typed. Zero or NULL stands for an option that was left out. */
typedef struct {
    int ranks, threads, cores, ranks_per_node;
    char **settings; /* each --set, such as "nx=4096,nt=200"; NULL-terminated */
    char **inputs;   /* each --in; NULL-terminated */
    const char *machine_file;
    const char *layout; /* --layout: a scheme's place from 1, or its id */
    bool is_gradient;
} PlanRequest;

typedef struct Scheme Scheme;

typedef struct {
    Context *context;
    PlanRequest request;
    Program *normal, *kernels;
    GPtrArray *phases;
    GPtrArray *schemes; /* best first */
    Scheme *chosen;     /* the first, or the one that request.layout names */
} Plan;

/* May change the home of a kernel. Refuses a bad machine file, setting, input, pin or layout. */
Plan *plan_layout(Program *normal, GPtrArray *phases, Program *kernels, const PlanRequest *request);
