/* The layout planner:
 *
 *     phases = find_phases(normal);
 *     kernels = form_kernels(normal);
 *     plan = plan_layout(normal, phases, kernels, &request);
 *     layout_table_text(plan, plan->chosen, request.layout != NULL)    see emit/layout_table.h
 */
#pragma once

#include "ad/ad.h"
#include "layout/phases.h"
#include "layout/search.h"

/* The command line, as typed. Zero or NULL stands for an option that was left out. */
typedef struct {
    int ranks, threads, cores, ranks_per_node;
    char **settings; /* each --set, such as "nx=4096,nt=200"; NULL-terminated */
    char **inputs;   /* each --in; NULL-terminated */
    const char *machine_file;
    const char *layout; /* --layout: a scheme's place from 1, or its id */
    bool is_gradient;
    const char *search_seconds;
} PlanRequest;

typedef struct {
    Context *context;
    PlanRequest request;
    Program *normal, *kernels;
    GPtrArray *phases;
    YlMachine machine;
    Sizes *sizes;
    const Workload *as_written; /* of `kernels`, before scheduling */
    SearchSpace space;          /* these two are for the first scheme's ranks and threads */
    Search search;
    GPtrArray *schemes;  /* best first */
    GPtrArray *statics;  /* one that is not listed joins the list when it is asked for */
    Scheme *chosen;      /* the first, or the one that request.layout names */
    GPtrArray *scaling;  /* empty, unless a command adds the best schemes on several rank counts */
    GPtrArray *messages; /* NULL, unless a command adds those of report/messages.h */
    struct MeshSurvey *survey; /* likewise, of layout/mesh_survey.h */
} Plan;

/* Refuses a bad machine file, setting, input, pin or layout. */
Plan *plan_layout(Program *normal, GPtrArray *phases, Program *kernels, const PlanRequest *request);
/* By its place from 1 or its id; refuses if there is none. */
Scheme *plan_find_scheme(const Plan *plan, const char *layout);
/* The best scheme of the same model on other ranks and threads, or NULL if a pin forbids it. */
Scheme *plan_best_on(const Plan *plan, int ranks, int threads);
/* The scheme whose stages a program is built with. It is the chosen one, unless that is for one
 * rank and more would gain by remapping; at start-up a program may still stay static. */
const Scheme *plan_scheme_to_build(const Plan *plan);
/* Not yet scheduled. Refuses a model without controls. */
Sweep plan_adjoint(const Plan *plan);
/* Kennedy and Kremer's Lemma 1. */
double plan_exhaustive_alignments(const Plan *plan);
