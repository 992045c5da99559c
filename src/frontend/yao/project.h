/* A YAO project becomes three models in C, which the C front end reads:
 *
 * - the jobs' model, with its time loop and only the levels that later steps read;
 * - one step, which scripts run on the levels that they store, between the hooks;
 * - one module at one point, whose tangent is the Jacobian that `testdf` compares. */
#pragma once

#include "frontend/yao/headers.h"
#include "yaolayout/yao.h"

typedef struct YaoProject {
    Context *context;
    const Sources *sources;
    YaoGraph *graph;
    YaoHeaders *headers;
    GPtrArray *in_modules; /* YaoEntity: the forwards, and all that they use */
    GPtrArray *in_hooks;   /* likewise for the forward step's hooks */
    bool *is_accessed;     /* by module: a forward, or a hook in the jobs, uses its accessor */
    bool keeps_order;      /* forwards pass values other than by connections */
    bool *is_filed;        /* by module: the jobs take or give it */
    bool jobs_have_hooks;
    const char *why_no_jobs; /* or NULL */
    Sources jobs_sources;    /* the C of the jobs' model */
    const char *time_loop;   /* in it, as FILE:LINE */
    GPtrArray *slots;        /* YaoSlot, once the step's model is read */
} YaoProject;

typedef struct {
    const char *declaration, *name;
    YlYaoSlot slot;
} YaoSlot;

bool is_yao_source(const char *file);
Program *read_yao(Context *context, const Sources *sources); /* the jobs' model */
Program *yao_step_model(YaoProject *project);
Program *yao_point_model(YaoProject *project);

/* Each follows `normalise`. The first makes the targets the controls, if `picks_controls`. */
void yao_assign_job_roles(Program *program, bool picks_controls);
void yao_size_pointers(Program *model, const Program *step); /* `step` first, as both */
void yao_assign_step_roles(Program *program);
void yao_assign_point_roles(Program *program);

/* The C++ that holds the user's headers and the tables of yaolayout/yao.h. */
const char *yao_shim_text(const YaoProject *project, const Program *step, const Program *point);
const char *yao_globals_text(const YaoProject *project, const Program *model, const char *table);

/* Whether any of `entities` changes `variable`, or uses an accessor of that kind. */
bool yao_changes(const GPtrArray *entities, const YaoEntity *variable);
bool yao_accesses(const GPtrArray *entities, const YaoModule *module, char kind);
bool yao_stands_alone(const YaoProject *project, const YaoModule *module);
bool yao_shows_gradient(const YaoProject *project, const YaoModule *module);
/* Whether a module that runs reads it in a later step, or from another trajectory. */
bool yao_is_carried(const YaoProject *project, const YaoModule *module);
/* The variables that a model has as inputs; `is_job` is for the jobs' model. */
GPtrArray *yao_input_variables(const YaoProject *project, const GPtrArray *kept, bool is_job);
void yao_survey(YaoProject *project);
