#include "report/facts.h"
#include "report/graph.h"
#include "report/mesh.h"
#include "report/messages.h"
#include "report/report.h"
#include "report/sections.h"

enum { LISTED_SCHEMES = 16 };

static void put_lines(GString *out, const char *heading, const GPtrArray *lines)
{
    if (lines->len && heading)
        g_string_append_printf(out, "\n%s\n", heading);
    FOR_EACH (char, line, lines)
        g_string_append_printf(out, "  %s\n", line);
}

const char *report_summary(const Plan *plan)
{
    TextTable *table = roles_table(plan);
    text_table_add(table, "layout", choice_sentence(plan));
    GString *out = g_string_assign(context_string(plan->context), text_table_plain(table));
    put_lines(out, NULL, note_lines(plan));
    return out->str;
}

static void put_breakdown(GString *out, Context *context, const Scheme *scheme)
{
    GPtrArray *parts = list_new(context);
    for (int kind = 0; kind < YL_COST_COUNT; kind++)
        if (scheme->total.seconds[kind] > scheme->seconds / 1000)
            g_ptr_array_add(parts,
                            context_printf(context, "%s %s", cost_kind_names[kind],
                                           seconds_text(context, scheme->total.seconds[kind])));
    if (parts->len)
        g_string_append_printf(out, "  time goes to %s\n", joined(context, parts, ", "));
    if (scheme->total.hidden_seconds > 0)
        g_string_append_printf(out, "  computation hides another %s of messages\n",
                               seconds_text(context, scheme->total.hidden_seconds));
}

const char *report_text(const Plan *plan)
{
    Context *context = plan->context;
    GString *out = context_string(context);
    g_string_append_printf(out, "Model\n%s", text_table_plain(roles_table(plan)));
    put_lines(out, "Graph", graph_lines(plan));
    g_string_append_printf(out, "\nPhases\n%s", text_table_plain(phases_table(plan)));
    put_lines(out, "What keeps loops serial", serial_loop_lines(plan));
    g_string_append_printf(out, "\nSearch\n  %s\n", search_sentence(plan));
    g_string_append_printf(out, "\nSchemes, best first (estimates)\n%s",
                           text_table_plain(schemes_table(plan, LISTED_SCHEMES)));
    if (plan->schemes->len > LISTED_SCHEMES)
        g_string_append_printf(out, "  --json lists all %u.\n", plan->schemes->len);
    g_string_append_printf(out, "\nChosen: %s\n%s", choice_sentence(plan),
                           text_table_plain(layout_table(plan, plan->chosen)));
    put_lines(out, NULL, remap_lines(plan, plan->chosen));
    put_breakdown(out, context, plan->chosen);
    g_string_append(out, mesh_text(plan));
    if (plan->messages)
        g_string_append(out, messages_text(plan, plan->messages));
    if (plan->scaling->len)
        g_string_append_printf(out, "\nScaling (estimates)\n%s",
                               text_table_plain(scaling_table(context, plan->scaling)));
    put_lines(out, "Notes", note_lines(plan));
    return out->str;
}
