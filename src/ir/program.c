#include "ir/program.h"

#include <string.h>

Program *program_new(Context *context, const char *name, Position at)
{
    Program *program = NEW(context, Program);
    *program = (Program){.context = context,
                         .name = context_printf(context, "%s", name),
                         .at = at,
                         .parameters = list_new(context),
                         .body = list_new(context),
                         .host_files = list_new(context),
                         .pins = list_new(context),
                         .notes = list_new(context)};
    return program;
}

Parameter *program_add_parameter(Program *program, const char *name, Var *var)
{
    Parameter *parameter = NEW(program->context, Parameter);
    parameter->name = context_printf(program->context, "%s", name);
    parameter->var = var;
    g_ptr_array_add(program->parameters, parameter);
    return parameter;
}

Parameter *program_parameter_of(const Program *program, const Var *var)
{
    FOR_EACH (Parameter, parameter, program->parameters)
        if (parameter->var == var)
            return parameter;
    return NULL;
}

void program_note(Program *program, Position at, const char *kind, const char *text)
{
    FOR_EACH (Note, old, program->notes)
        if (old->at.line == at.line && g_strcmp0(old->at.file, at.file) == 0 &&
            strcmp(old->text, text) == 0)
            return;
    Note *note = NEW(program->context, Note);
    *note = (Note){at, kind, text};
    g_ptr_array_add(program->notes, note);
}

Program *program_with_body(const Program *program, Block *body)
{
    Program *copy = NEW(program->context, Program);
    *copy = *program;
    copy->body = body;
    copy->parameters = list_new(program->context);
    g_ptr_array_extend(copy->parameters, program->parameters, NULL, NULL);
    return copy;
}
