/* The names that YAO gives a project's headers. */
#include "frontend/yao/headers.h"

#include <string.h>

const char *yao_quoted(Context *context, const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    return context_printf(context, "\"%s\"", escaped);
}

const char *yao_line_mark(Context *context, Position at)
{
    return context_printf(context, "#line %d %s\n", MAX(at.line, 1), yao_quoted(context, at.file));
}

const char *yao_definition(Context *context, const char *macro)
{
    const char *value = strchr(macro, '=');
    return context_printf(context, "#define %.*s %s\n", (int)strcspn(macro, "="), macro,
                          value ? value + 1 : "1");
}

/* One word for each index of an accessor, each after a comma. */
static const char *index_list(Context *context, const YaoModule *module, const char *const *words)
{
    GString *list = context_string(context);
    for (int a = 0; a < module->space->rank; a++)
        g_string_append_printf(list, ", %s", words[a]);
    if (module->is_tempo)
        g_string_append_printf(list, ", %s", words[YAO_AXES]);
    return list->str;
}

const char *yao_accessor_parameters(Context *context, const YaoModule *module)
{
    return context_printf(
        context, "int Ys%s",
        index_list(context, module, (const char *[]){"int Y1", "int Y2", "int Y3", "int Y4"}));
}

static void put_module_macros(GString *out, Context *context, const YaoModule *module)
{
    const char *name = module->name;
    const char *here = index_list(context, module, (const char *[]){"Yi", "Yj", "Yk", "YTemps"});
    g_string_append_printf(out, "#define Yid_%s %d\n#define YNBS_%s %d\n#define YNBI_%s %d\n", name,
                           module->number, name, module->output_count, name, module->input_count);
    g_string_append_printf(out, "#define Ystate_%s YS_%s\n#define Ygrad_%s YG_%s\n", name, name,
                           name, name);
    g_string_append_printf(out, "#define Ydelta_%s YD_%s\n", name, name);
    for (const char *kind = "SGD"; *kind; kind++)
        for (int s = 0; s < module->output_count; s++)
            g_string_append_printf(out,
                                   "#define Y%c%d_%s(...) Y%c_%s(%d, __VA_ARGS__)\n"
                                   "#define Y%c%dY_%s Y%c_%s(%d%s)\n",
                                   *kind, s + 1, name, *kind, name, s, *kind, s + 1, name, *kind,
                                   name, s, here);
}

static void put_space_macros(GString *out, const YaoSpace *space)
{
    for (int a = 0; a < space->rank; a++)
        g_string_append_printf(out, "#define YA%d_%s %ld\n", a + 1, space->name, space->extents[a]);
    g_string_append_printf(out, "#define YDIM_%s %d\n#define YNB_%s %ld\n", space->name,
                           space->rank, space->name,
                           space->extents[0] * space->extents[1] * space->extents[2]);
}

static long unknown_count(const YaoGraph *graph)
{
    double count = 0;
    FOR_EACH (YaoModule, module, graph->modules) {
        const YaoSpace *space = module->space;
        long levels = module->is_tempo ? MAX(1, space->trajectory->uptime) : 1;
        if (module->is_target)
            count += (double)(space->extents[0] * space->extents[1] * space->extents[2]) *
                     (double)(levels * module->output_count);
    }
    return (long)MIN(count, 1e18);
}

const char *yao_macros(const YaoGraph *graph)
{
    Context *context = graph->context;
    GString *out = context_string(context);
    FOR_EACH (YaoValue, value, graph->values)
        g_string_append_printf(out, "%s#define %s %s\n", yao_line_mark(context, value->at),
                               value->name, value->text);
    g_string_append_printf(out, "#define Yt YTemps\n#define %s\n",
                           graph->is_float ? "YFLOAT" : "YDOUBLE");
    g_string_append_printf(out, "#define YNBTRAJ %u\n#define YNBMODUL %u\n#define YSIZEPB %ld\n",
                           graph->trajectories->len, graph->modules->len, unknown_count(graph));
    FOR_EACH (YaoWord, option, graph->options)
        g_string_append_printf(out, "#define YO_%s\n", option->text);
    FOR_EACH (YaoTrajectory, own, graph->trajectories)
        g_string_append_printf(out,
                               "#define YNBUPTIME_%s %ld\n#define YNBSTEPTIME_%s %ld\n"
                               "#define YNBALLTIME_%s %ld\n#define YDt_%s %#.17g\n"
                               "#define Yid_%s %d\n",
                               own->name, own->uptime, own->name, own->steps, own->name,
                               own->uptime + own->steps, own->name, own->dt, own->name,
                               own->number);
    FOR_EACH (YaoSpace, space, graph->spaces)
        put_space_macros(out, space);
    FOR_EACH (YaoModule, module, graph->modules)
        put_module_macros(out, context, module);
    return out->str;
}

static void put_accessors(GString *out, Context *context, const YaoModule *module)
{
    static const char *const kinds[] = {"STATE", "GRADIENT", "INCREMENT"};
    int rank = module->space->rank;
    for (int k = 0; k < 3; k++)
        g_string_append_printf(
            out,
            "static inline YREAL &Y%c_%s(%s, const char *Yfile = __builtin_FILE(), "
            "int Yline = __builtin_LINE())\n{ return *(YREAL *)yl_yao_at(Yrun, YL_YAO_%s, "
            "{%d, Ys, {Y1, %s, %s}, %s}, Yfile, Yline); }\n",
            "SGD"[k], module -> name, yao_accessor_parameters(context, module), kinds[k],
            module -> number, rank > 1 ? "Y2" : "0", rank > 2 ? "Y3" : "0",
            module->is_tempo ? "Y4" : "0");
    g_string_append_printf(
        out, "static inline void Yrazgrad_%s() { yl_yao_clear(Yrun, YL_YAO_GRADIENT, %d); }\n",
        module->name, module->number);
}

static void put_jacobian(GString *out, const YaoGraph *graph)
{
    int outputs = 1, inputs = 1;
    FOR_EACH (YaoModule, module, graph->modules) {
        outputs = MAX(outputs, module->output_count);
        inputs = MAX(inputs, module->input_count);
    }
    g_string_append_printf(out, "static YREAL Yjac[%d][%d], Yting[%d];\n", outputs, inputs, inputs);
    for (int a = 0; a < outputs; a++)
        for (int b = 0; b < inputs; b++)
            g_string_append_printf(out, "#define YJ%dI%d Yjac[%d][%d]\n", a + 1, b + 1, a, b);
}

/* As under YAO, a module's header stands inside a class. */
static void put_module(GString *out, Context *context, const YaoModule *module, const char *path)
{
    for (int s = 0; s < module->output_count; s++)
        g_string_append_printf(out, "#define YS%d Ystate[%d]\n", s + 1, s);
    g_string_append_printf(out, "%sstruct Yao%s { YREAL Ystate[%d];\n#include \"%s\"\n%s};\n",
                           yao_line_mark(context, module->at), module->name, module->output_count,
                           path, yao_line_mark(context, module->at));
    for (int s = 0; s < module->output_count; s++)
        g_string_append_printf(out, "#undef YS%d\n", s + 1);
}

const char *yao_root_text(const YaoGraph *graph, const Sources *sources,
                          const GPtrArray *main_paths, const char **module_paths,
                          const GPtrArray *clashes)
{
    Context *context = graph->context;
    GString *out = context_string(context);
    g_string_printf(out,
                    "#define YREAL %s\n#include <yaolayout/yao_user.h>\n"
                    "static YlYao *&Yrun = Yshared.run;\n",
                    graph->is_float ? "float" : "double");
    FOR_EACH (YaoModule, module, graph->modules)
        put_accessors(out, context, module);
    put_jacobian(out, graph);
    if (clashes->len) /* these could not be included once the names are macros */
        g_string_append(out, "#include <algorithm>\n#include <list>\n#include <map>\n"
                             "#include <numeric>\n#include <set>\n#include <vector>\n");
    FOR_EACH (char, name, clashes)
        g_string_append_printf(out, "#define %s " YAO_OWN "%s\n", name, name);
    for (char **macro = sources->defines; macro && *macro; macro++)
        g_string_append(out, yao_definition(context, *macro));
    g_string_append(out, yao_macros(graph));
    FOR_EACH (YaoWord, header, graph->headers)
        g_string_append_printf(out, "%s#include \"%s\"\n", yao_line_mark(context, header->at),
                               (char *)main_paths->pdata[header_at]);
    g_string_append(out, "#define forward void Yforward_here\n"
                         "#define backward void Ybackward_here\n");
    FOR_EACH (YaoModule, module, graph->modules)
        if (module_paths[module->number])
            put_module(out, context, module, module_paths[module->number]);
    return g_string_append(out, "#undef forward\n#undef backward\n")->str;
}
