/* The parts of a plan that the text and the page share. */
#pragma once

#include "layout/plan.h"
#include "report/table.h"

TextTable *roles_table(const Plan *plan);
TextTable *phases_table(const Plan *plan);
TextTable *schemes_table(const Plan *plan, guint most);
TextTable *layout_table(const Plan *plan, const Scheme *scheme);
TextTable *scaling_table(Context *context, const GPtrArray *schemes);
const char *search_sentence(const Plan *plan);
const char *choice_sentence(const Plan *plan);

/* Lists of sentences. */
GPtrArray *serial_loop_lines(const Plan *plan);
GPtrArray *remap_lines(const Plan *plan, const Scheme *scheme);
GPtrArray *note_lines(const Plan *plan);
