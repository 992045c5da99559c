#include "frontend/fortran/lower.h"
#include "frontend/linked_names.h"

/* The model's blocks are distributed, and not where C would look for them. */
static void forbid_common(Lowering *l, const char *file, const char *text)
{
    FOR_EACH (Symbol, member, l->common_owners) {
        const char *name = *member->common ? context_printf(l->context, "\\b%s_\\b", member->common)
                                           : "\\b__BLNK__\\b";
        if (g_regex_match_simple(name, text, G_REGEX_RAW, 0))
            refuse(l->context, member->at, "pass its members as arguments",
                   "%s uses COMMON /%s/, which only Fortran can share", file, member->common);
    }
}

/* C files beside a Fortran model hold routines that it calls. They are compiled as they are. */
static void add_c_file(Lowering *l, const Sources *sources, const char *file)
{
    Program *program = l->program;
    HostFile *host = NEW(program->context, HostFile);
    host->name = context_printf(program->context, "called_%u.c", program->host_files->len);
    host->text = f_read_c_text(program->context, sources, file);
    forbid_common(l, file, host->text);
    g_ptr_array_add(program->host_files, host);
}

Lowering *f_read(Context *context, const Sources *sources)
{
    f_vouch(context, sources);
    GPtrArray *units = list_new(context);
    for (char **file = sources->files; *file; file++) {
        if (!f_is_source(*file))
            continue;
        f_parse(context,
                f_split_lines(context, sources, *file, f_read_text(context, sources, *file)),
                units);
    }
    return f_lower(context, sources, units);
}

static void add_module_names(Lowering *l, const Unit *module, GPtrArray *names)
{
    Context *context = l->context;
    FOR_EACH (Symbol, symbol, module->symbols)
        if (!(symbol->attributes & IS_PARAMETER) && g_hash_table_contains(l->statics, symbol))
            add_linked_name(
                context, names,
                (LinkedName){
                    context_printf(context, "__%s_MOD_%s", module->name, symbol->name),
                    context_printf(context, "`%s` of the module `%s`", symbol->name, module->name),
                    symbol->at});
}

static void guard_globals(Lowering *l)
{
    Context *context = l->context;
    GPtrArray *names = list_new(context);
    FOR_EACH (Symbol, member, l->common_owners)
        add_linked_name(
            context, names,
            (LinkedName){*member->common ? context_printf(context, "%s_", member->common)
                                         : "__BLNK__",
                         context_printf(context, "COMMON /%s/", member->common), member->at});
    FOR_EACH (Unit, unit, l->units)
        if (unit->kind == UNIT_MODULE)
            add_module_names(l, unit, names);
    guard_linked_names(l->program, names, l->unseen);
}

Program *read_fortran(Context *context, const Sources *sources)
{
    Lowering *l = f_read(context, sources);
    guard_globals(l);
    for (char **file = sources->files; *file; file++)
        if (!f_is_source(*file))
            add_c_file(l, sources, *file);
    return l->program;
}
