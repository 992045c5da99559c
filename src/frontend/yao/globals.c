/* The C++ that copies the main header's variables to and from a model's parameters. */
#include "frontend/yao/project.h"

#include <string.h>

enum { DEEPEST = 6 };

/* How C++ reaches the numbers that the C front end names `name`; each @ is a subscript. */
typedef struct {
    Context *context;
    const char *wanted, *name, *form;
    const char *absence; /* a condition under which there is nothing to read */
    const char *count;   /* of the elements that exist, if a container says so */
    int depth;
} Path;

static bool follow(Path *path, CXType type);

typedef struct {
    Path start, *found;
    bool is_found;
} Members;

static enum CXVisitorResult follow_member(CXCursor field, void *data)
{
    Members *members = data;
    Path path = members->start;
    const char *name = yao_name(path.context, field);
    path.name = context_printf(path.context, "%s_%s", path.name, name);
    path.form = context_printf(path.context, "%s.%s", path.form, name);
    if ((members->is_found = follow(&path, clang_getCursorType(field))))
        *members->found = path;
    return members->is_found ? CXVisit_Break : CXVisit_Continue;
}

static bool follow(Path *path, CXType type)
{
    Context *context = path->context;
    type = clang_getCanonicalType(type);
    if (!g_str_has_prefix(path->wanted, path->name) || ++path->depth > DEEPEST)
        return false;
    CXType inner = yao_container_element(context, type);
    if (!strchr(path->form, '@') && (inner.kind != CXType_Invalid || type.kind == CXType_Pointer))
        path->absence =
            context_printf(context, type.kind == CXType_Pointer ? "!%s" : "%s.empty()", path->form);
    if (!strchr(path->form, '@') && inner.kind != CXType_Invalid &&
        clang_getCanonicalType(inner).kind <= CXType_LastBuiltin)
        path->count = context_printf(context, "(long)%s.size()", path->form);
    if (inner.kind == CXType_Invalid)
        inner = type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                            : clang_getArrayElementType(type);
    if (inner.kind != CXType_Invalid) {
        path->form = context_printf(context, "%s[@]", path->form);
        return follow(path, inner);
    }
    if (type.kind != CXType_Record)
        return g_str_equal(path->wanted, path->name);
    Members members = {*path, path, false};
    clang_Type_visitFields(type, follow_member, &members);
    return members.is_found;
}

static const char *qualified_name(Context *context, CXCursor cursor)
{
    const char *name = yao_string(context, clang_getCursorSpelling(cursor));
    CXCursor parent = clang_getCursorSemanticParent(cursor);
    if (parent.kind != CXCursor_Namespace || clang_Cursor_isAnonymous(parent))
        return context_printf(context, "::%s", name);
    return context_printf(context, "%s::%s", qualified_name(context, parent), name);
}

/* The element that is number Yn in row-major order; sets `*size` to the number of them. */
static const char *element_text(Context *context, const Var *var, const char *form, long *size)
{
    GString *text = g_string_assign(context_string(context), form);
    int subscripts = 0;
    for (const char *next = form; *next; next++)
        subscripts += *next == '@';
    *size = 1;
    for (int d = 0; d < var->rank; d++) {
        if (subscripts != var->rank && subscripts != 1)
            refuse(context, var->at, "declare it as an array with its size",
                   "cannot tell how much of '%s' the modules read", var->name);
        *size *= var->extents[d]->integer;
    }
    long stride = *size;
    for (int d = 0; subscripts == var->rank && d < var->rank; d++) {
        stride /= MAX(1, var->extents[d]->integer);
        g_string_replace(
            text, "@", context_printf(context, "Yn / %ld %% %ld", stride, var->extents[d]->integer),
            1);
    }
    g_string_replace(text, "@", "Yn", 0);
    return text->str;
}

static bool is_array(const YaoEntity *variable)
{
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(variable->cursor)).kind;
    return variable->is_variable && kind > CXType_LastBuiltin && kind != CXType_Enum;
}

/* A pointer may aim at any array, so one that is written counts for all; so does unseen code. */
static bool hooks_change_arrays(const YaoProject *project)
{
    if (project->graph->objects->len)
        return true;
    FOR_EACH (YaoEntity, entity, project->in_hooks)
        FOR_EACH (YaoEntity, variable, entity->changes)
            if (is_array(variable))
                return true;
    return false;
}

static void put_global(GString *out, const YaoProject *project, const Parameter *parameter,
                       guint number)
{
    Context *context = project->context;
    FOR_EACH (YaoEntity, entity, project->in_modules) {
        Path path = {context, parameter->name, entity->name, .absence = "false"};
        path.form = qualified_name(context, entity->cursor);
        if (!entity->is_variable || !follow(&path, clang_getCursorType(entity->cursor)))
            continue;
        long size = 0;
        const char *element = element_text(context, parameter->var, path.form, &size);
        const char *loop =
            context_printf(context, "for (long Yn = 0; Yn < %ld%s%s; Yn++)", size,
                           path.count ? " && Yn < " : "", path.count ? path.count : "");
        g_string_append_printf(out,
                               "    {%u, %d,\n     [](double *Yv) { if (%s) return false; "
                               "%s Yv[Yn] = %s; return true; },\n",
                               number, size == 1 || hooks_change_arrays(project), path.absence,
                               loop, element);
        g_string_append_printf(
            out, "     [](const double *Yv) { %s },\n    },\n",
            yao_changes(project->headers->entities, entity)
                ? context_printf(context, "%s Yassign(%s, Yv[Yn]);", loop, element)
                : "");
        return;
    }
    refuse(context, parameter->var->at, "declare it as an array with its size",
           "cannot tell what '%s' is in the main header", parameter->name);
}

const char *yao_globals_text(const YaoProject *project, const Program *model, const char *table)
{
    GString *out = context_string(project->context);
    g_string_printf(out, "static const YlYaoGlobal %s[] = {\n", table);
    FOR_EACH (Parameter, parameter, model->parameters)
        if (parameter->is_global || parameter->name[0] != 'Y')
            put_global(out, project, parameter, parameter_at);
    return g_string_append(out, "    {-1}};\n\n")->str;
}
