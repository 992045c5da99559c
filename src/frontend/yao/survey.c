/* What the modules and hooks of a project reach beyond their inputs. */
#include "frontend/yao/project.h"

bool yao_changes(const GPtrArray *entities, const YaoEntity *variable)
{
    FOR_EACH (YaoEntity, entity, entities)
        if (list_has(entity->changes, variable))
            return true;
    return false;
}

bool yao_accesses(const GPtrArray *entities, const YaoModule *module, char kind)
{
    FOR_EACH (YaoEntity, entity, entities)
        FOR_EACH (YaoAccess, access, entity->accesses)
            if ((!module || access->module == module) && access->kind == kind &&
                !(kind == 'G' && access->is_initial))
                return true;
    return false;
}

bool yao_stands_alone(const YaoProject *project, const YaoModule *module)
{
    GPtrArray *reached = list_new(project->context);
    yao_reach_from(project->headers->code[module->original->number].forward, reached);
    return module->is_run && !yao_accesses(reached, NULL, 'S');
}

bool yao_shows_gradient(const YaoProject *project, const YaoModule *module)
{
    return yao_accesses(project->headers->entities, module, 'G');
}

bool yao_is_carried(const YaoProject *project, const YaoModule *module)
{
    FOR_EACH (YaoConnection, connection, project->graph->connections)
        if (connection->source == module && connection->reader->is_run &&
            (connection->lag || connection->reader->space->trajectory != module->space->trajectory))
            return true;
    return project->is_accessed[module->number];
}

static enum CXChildVisitResult find_non_constant(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                                 void *is_found)
{
    CXCursor target = clang_getCursorReferenced(cursor);
    *(bool *)is_found |= cursor.kind == CXCursor_CallExpr || cursor.kind == CXCursor_CXXNewExpr;
    if (cursor.kind == CXCursor_DeclRefExpr && target.kind == CXCursor_VarDecl) {
        *(bool *)is_found |= !clang_isConstQualifiedType(clang_getCursorType(target));
        clang_visitChildren(target, find_non_constant, is_found);
    }
    return *(bool *)is_found ? CXChildVisit_Break : CXChildVisit_Recurse;
}

/* Whether only the running C++ can tell its first value. */
static bool starts_at_run_time(const YaoEntity *variable)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(variable->cursor));
    while (type.kind == CXType_ConstantArray)
        type = clang_getArrayElementType(type);
    bool is_found = type.kind == CXType_Pointer || !clang_isCursorDefinition(variable->cursor);
    CXCursor value = clang_Cursor_getVarDeclInitializer(variable->cursor);
    if (!is_found && !clang_Cursor_isNull(value))
        clang_visitChildren(variable->cursor, find_non_constant, &is_found);
    return is_found;
}

/* Of those with its name, the one that takes its arguments; or NULL. */
static YaoEntity *function_of(const YaoHeaders *headers, const YaoCommand *command)
{
    FOR_EACH (YaoEntity, entity, headers->entities)
        if (g_str_equal(entity->name, command->name) &&
            clang_Cursor_getNumArguments(entity->cursor) == 2 * command->takes_arguments)
            return entity;
    return NULL;
}

/* All that may run outside the steps: in a script, but not in a job. */
static GPtrArray *outside_steps(const YaoProject *project)
{
    const YaoHeaders *headers = project->headers;
    GPtrArray *inside = list_copy(project->context, project->in_modules);
    GPtrArray *outside = list_new(project->context);
    g_ptr_array_extend(inside, project->in_hooks, NULL, NULL);
    yao_reach_from(yao_function(headers, "backward_before"), inside);
    yao_reach_from(yao_function(headers, "backward_after"), inside);
    FOR_EACH (YaoModule, module, project->graph->modules)
        yao_reach_from(headers->code[module->number].backward, inside);
    FOR_EACH (YaoEntity, entity, headers->entities)
        if (!list_has(inside, entity))
            yao_reach_from(entity, outside);
    FOR_EACH (YaoCommand, command, project->graph->commands)
        yao_reach_from(function_of(headers, command), outside);
    return outside;
}

GPtrArray *yao_input_variables(const YaoProject *project, const GPtrArray *kept, bool is_job)
{
    GPtrArray *inputs = list_new(project->context);
    const GPtrArray *all = project->headers->entities;
    const GPtrArray *setters = is_job ? outside_steps(project) : all;
    FOR_EACH (YaoEntity, entity, kept) {
        if (!entity->is_variable)
            continue;
        CXCursor cursor = entity->cursor;
        bool has_value = !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
        bool is_open =
            project->graph->objects->len && clang_getCursorLinkage(cursor) == CXLinkage_External;
        if (is_open || starts_at_run_time(entity) || yao_changes(setters, entity) ||
            (!has_value && !yao_changes(all, entity)))
            g_ptr_array_add(inputs, entity);
    }
    return inputs;
}

static void check_in_module(YaoProject *project, const YaoEntity *entity)
{
    Context *context = project->context;
    if (entity->static_local.file)
        refuse(context, entity->static_local, "make it const, a plain local or a global",
               "a module changes a static local, which its points and ranks would not share");
    if (entity->ambiguous_abs.file)
        refuse(context, entity->ambiguous_abs, "write fabs for the reals",
               "one macro takes abs of both integers and reals");
    FOR_EACH (YaoAccess, access, entity->accesses) {
        if (access->kind != 'S' || access->is_written)
            refuse(context, access->at, "a forward sets YS1, YS2 and so on, and reads states",
                   "a forward %s Y%c_%s", access->is_written ? "changes" : "reads", access->kind,
                   access->module->name);
        project->is_accessed[access->module->number] = true;
    }
    project->keeps_order |= entity->accesses->len || entity->changes->len;
}

static void survey_hook(YaoProject *project, const YaoEntity *entity)
{
    FOR_EACH (YaoEntity, variable, entity->changes)
        project->jobs_have_hooks |= list_has(project->in_modules, variable);
    FOR_EACH (YaoAccess, access, entity->accesses)
        if (access->kind == 'S' && access->is_written)
            project->why_no_jobs =
                context_printf(project->context, "%s:%d: a step hook changes the module '%s'",
                               access->at.file, access->at.line, access->module->name);
}

void yao_survey(YaoProject *project)
{
    Context *context = project->context;
    const YaoHeaders *headers = project->headers;
    project->in_modules = list_new(context);
    project->in_hooks = list_new(context);
    project->is_accessed = NEW_ARRAY(context, bool, project->graph->modules->len);
    FOR_EACH (YaoModule, module, project->graph->modules)
        yao_reach_from(headers->code[module->number].forward, project->in_modules);
    yao_reach_from(yao_function(headers, "forward_before"), project->in_hooks);
    yao_reach_from(yao_function(headers, "forward_after"), project->in_hooks);
    FOR_EACH (YaoEntity, entity, project->in_modules)
        check_in_module(project, entity);
    FOR_EACH (YaoEntity, entity, project->in_hooks)
        survey_hook(project, entity);
    FOR_EACH (YaoModule, module, project->graph->modules)
        project->is_accessed[module->number] |=
            project->jobs_have_hooks && yao_accesses(project->in_hooks, module, 'S');
    FOR_EACH (YaoCommand, command, project->graph->commands)
        if (!function_of(headers, command))
            refuse(context, command->at, NULL, "the main header has no function 'void %s(%s)'",
                   command->name, command->takes_arguments ? "int argc, char *argv[]" : "");
}
