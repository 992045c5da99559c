#include "emit/layout_table.h"

#include "emit/description.h"
#include "layout/machine.h"
#include "layout/pins.h"

static void put_integers(GString *out, const int *values, int count)
{
    g_string_append_c(out, '{');
    for (int k = 0; k < MAX(count, 1); k++)
        g_string_append_printf(out, k ? ", %d" : "%d", count ? values[k] : 0);
    g_string_append_c(out, '}');
}

/* C has no empty arrays, so each has one entry to spare. */
static void open_table(GString *out, const char *type, const char *name, int count)
{
    g_string_append_printf(out, "\nstatic const %s %s[%d + 1] = {%s", type, name, count,
                           count ? "\n" : "0");
}

static const char *array_name(const Plan *plan, int array)
{
    const char *name = arrays_at(plan->space.arrays, array)->var->name;
    return g_strdelimit(context_printf(plan->context, "%s", name), "*/\n", '_');
}

static void put_axes(GString *out, const Plan *plan, const Scheme *scheme)
{
    int array_count = (int)plan->space.arrays->list->len;
    g_string_append_printf(out, "\nstatic const signed char axes[%d + 1][YL_MAX_RANK] = {%s",
                           scheme->stage_count * array_count, array_count ? "\n" : "{0}");
    for (int stage = 0; stage < scheme->stage_count; stage++)
        for (int array = 0; array < array_count; array++) {
            int axes[MAX_RANK];
            for (int d = 0; d < MAX_RANK; d++)
                axes[d] = (int)scheme->stages[stage].axes[array][d];
            g_string_append(out, "    ");
            put_integers(out, axes, MAX_RANK);
            g_string_append_printf(out, ", /* stage %d: %s */\n", stage, array_name(plan, array));
        }
    g_string_append(out, "};\n");
}

static void put_planes(GString *out, const Plan *plan, const Scheme *scheme)
{
    int array_count = (int)plan->space.arrays->list->len;
    g_string_append_printf(out, "\nstatic const YlPlanes planes[%d + 1] = {\n",
                           scheme->stage_count * array_count);
    for (int stage = 0; stage < scheme->stage_count; stage++)
        for (int array = 0; array < array_count && scheme->stages[stage].planes; array++) {
            YlPlanes planes = scheme->stages[stage].planes[array];
            if (planes.first | planes.last)
                g_string_append_printf(out, "    [%d] = {%d, %d}, /* stage %d: %s */\n",
                                       stage * array_count + array, planes.first, planes.last,
                                       stage, array_name(plan, array));
        }
    g_string_append_printf(out, "    [%d] = {0, 0},\n};\n", scheme->stage_count * array_count);
}

static void put_stages(GString *out, const Plan *plan, const Scheme *scheme)
{
    const Workload *workload = plan->space.workload;
    int array_count = workload->tables.array_count;
    g_autofree int *first = g_new0(int, array_count + 1);
    g_autofree int *whole = g_new0(int, scheme->stage_count);
    for (int array = 0; array < array_count; array++)
        first[array] = scheme->stage_of_phase[workload->tables.arrays[array].first_phase];
    for (int stage = 0; stage < scheme->stage_count; stage++)
        whole[stage] = (int)pinned_whole_axes(&plan->space, scheme, stage);
    g_string_append(out, "\nstatic const int stage_of_phase[] = ");
    put_integers(out, scheme->stage_of_phase, workload->tables.phase_count + 1);
    g_string_append(out, ";\nstatic const int first_stage[] = ");
    put_integers(out, first, array_count);
    g_string_append(out, ";\nstatic const unsigned whole_axes[] = ");
    put_integers(out, whole, scheme->stage_count);
    g_string_append(out, ";\nstatic const YlGrid grids[] = {");
    for (int stage = 0; stage < scheme->stage_count; stage++) {
        g_string_append_c(out, '{');
        put_integers(out, scheme->stages[stage].grid.ranks, MAX_RANK);
        g_string_append(out, ", 0, 0}, ");
    }
    g_string_append(out, "};\n");
}

static void put_sizes(GString *out, const Plan *plan, const YlWorkload *tables)
{
    open_table(out, "YlFormula", "formulas", tables->formula_count);
    for (int k = 0; k < tables->formula_count; k++) {
        const YlFormula *formula = &tables->formulas[k];
        g_string_append_printf(out, "    {%d, %d, %d, %.17g},\n", formula->kind, formula->left,
                               formula->right, formula->planned);
    }
    g_string_append(out, "};\n");
    open_table(out, "YlArray", "arrays", tables->array_count);
    for (int k = 0; k < tables->array_count; k++) {
        const YlArray *array = &tables->arrays[k];
        g_string_append_printf(out, "    {%d, %d, ", array->rank, array->type);
        put_integers(out, array->extents, array->rank);
        g_string_append_printf(out, ", %d, %d, %d, %d}, /* %s */\n", array->first_phase,
                               array->is_input, array->is_result, array->record_dimension,
                               array_name(plan, k));
    }
    g_string_append(out, "};\n");
}

static void put_kernel(GString *out, Context *context, const YlKernel *kernel)
{
    GString *ports =
        g_string_assign(context_string(context), kernel->port_count ? "(const YlPort[]){" : "NULL");
    for (int p = 0; p < kernel->port_count; p++)
        g_string_append_printf(ports, "\n         %s%s",
                               port_initialiser(context, &kernel->ports[p]),
                               p + 1 < kernel->port_count ? "," : "}");
    g_string_append_printf(out, "\n     &(const YlKernel)%s",
                           kernel_initialiser(context, kernel, "NULL", "0", ports->str));
}

static void put_action(GString *out, Context *context, const YlAction *action)
{
    g_string_append_printf(out, "    {%d, %d, %d, %d, %d, %d, %d, %d, %d, %d,", action->kind,
                           action->phase, action->count, action->array, action->other,
                           action->values, action->length, action->trips, action->index,
                           action->step);
    if (action->kernel) {
        put_kernel(out, context, action->kernel);
        g_string_append_printf(out, ",\n     %d, (const int[])", action->operand_count);
        put_integers(out, action->operands, action->operand_count);
    } else {
        g_string_append(out, " NULL, 0, NULL");
    }
    g_string_append(out, "},\n");
}

static void put_workload(GString *out, const Plan *plan, const YlWorkload *tables)
{
    put_sizes(out, plan, tables);
    open_table(out, "YlAction", "actions", tables->action_count);
    for (int k = 0; k < tables->action_count; k++)
        put_action(out, plan->context, &tables->actions[k]);
    g_string_append_printf(
        out,
        "};\n\nstatic const YlWorkload workload = {%d, %d, %d, %d, formulas, arrays, actions};\n",
        tables->formula_count, tables->array_count, tables->action_count, tables->phase_count);
}

static void put_machine(GString *out, YlMachine machine)
{
    g_string_append(out, "\nstatic const YlMachine machine = {\n");
    for (const MachineKey *key = machine_keys; key->name; key++)
        g_string_append_printf(out, "    .%s = %.17g,\n", key->name, *machine_value(&machine, key));
    g_string_append(out, "};\n");
}

static bool has_split_pin(const Plan *plan)
{
    FOR_EACH (Pin, pin, plan->space.pins)
        for (int d = 0; d < pin->array->rank; d++)
            if (pin->is_block[d])
                return true;
    return false;
}

const char *layout_table_text(const Plan *plan, const Scheme *scheme, bool is_fixed)
{
    const YlWorkload *tables = &plan->space.workload->tables;
    GString *out = context_string(plan->context);
    g_string_printf(out,
                    "/* The layout %s, and the work that the choice of grids at start-up weighs.\n"
                    " * yaolayout/grid.h and yaolayout/cost.h name the columns. */\n"
                    "#include \"yaolayout/cost.h\"\n",
                    scheme->id);
    put_axes(out, plan, scheme);
    put_planes(out, plan, scheme);
    put_stages(out, plan, scheme);
    put_machine(out, plan->machine);
    put_workload(out, plan, tables);
    g_string_append_printf(
        out,
        "\nconst YlLayout yl_layout = {\n"
        "    .axis_count = %d,\n    .array_count = %d,\n    .stage_count = %d,\n"
        "    .stage_of_phase = stage_of_phase,\n"
        "    .first_stage = first_stage,\n    .axes = axes,\n    .planes = planes,\n"
        "    .scheme = \"%s\",\n    .fixed_ranks = %d,\n"
        "    .fixed_grids = grids,\n    .whole_axes = whole_axes,\n"
        "    .workload = &workload,\n    .machine = &machine,\n};\n",
        scheme->problem.axis_count, tables->array_count, scheme->stage_count, scheme->id,
        is_fixed || has_split_pin(plan) ? scheme->problem.ranks : 0);
    return out->str;
}
