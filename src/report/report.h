/* Plans for people and for programs. Each text lives as long as the plan's context. */
#pragma once

#include "layout/plan.h"

/* A few lines: the entry, the cost, the controls, the time loop and the chosen scheme. */
const char *report_summary(const Plan *plan);
const char *report_text(const Plan *plan);
const char *report_json(const Plan *plan);
/* One self-contained page. `files` are the model's sources, NULL-terminated. */
const char *report_html(const Plan *plan, char **files);
/* The sources with the chosen scheme as directives; `dialect` is "hpf", "fortran-d" or "craft". */
const char *report_directives(const Plan *plan, char **files, const char *dialect);
