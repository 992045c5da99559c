/* C to the IR: parses once, and lowers until no lesson is new. */
#include "frontend/c/lower.h"

#include <string.h>

static Lowering *lowering_new(Context *context, const Syntax *syntax, const Lowering *last)
{
    Lowering *l = NEW(context, Lowering);
    *l = (Lowering){.context = context,
                    .syntax = syntax,
                    .lessons = last ? last->lessons : table_new(context),
                    .sites = last ? last->sites : name_table_new(context),
                    .steps = last ? last->steps : 0,
                    .at = syntax->entry->at,
                    .state = {list_new(context), false},
                    .host_declarations = context_string(context),
                    .host_routines = context_string(context),
                    .constants = name_table_new(context),
                    .host_texts = name_table_new(context)};
    GHashTable **tables[] = {&l->bindings, &l->traits, &l->choices, &l->declarations,
                             &l->snapshots_of};
    GPtrArray **lists[] = {&l->loops,        &l->stores, &l->snapshots,  &l->edges,
                           &l->rows,         &l->inputs, &l->exchanged,  &l->aliases,
                           &l->prologue,     &l->unseen, &l->file_calls, &l->read_files,
                           &l->written_files};
    for (size_t k = 0; k < G_N_ELEMENTS(tables); k++)
        *tables[k] = table_new(context);
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        *lists[k] = list_new(context);
    l->null = store_new(l, STORE_NULL, "NULL", NULL);
    return l;
}

/* A refusal does not count if it follows a lesson, since it may come from the wrong choice. */
static void try_lowering(Lowering *l)
{
    Context *context = l->context;
    jmp_buf outer;
    memcpy(outer, context->on_refusal, sizeof outer);
    if (setjmp(context->on_refusal) == 0)
        lower_entry(l);
    memcpy(context->on_refusal, outer, sizeof outer);
    if (l->has_learnt)
        context->refusal = NULL;
    else if (context->refusal)
        longjmp(context->on_refusal, 1);
}

Program *read_c(Context *context, const Sources *sources)
{
    const Syntax *syntax = parse_c(context, sources);
    const Symbol *entry = syntax->entry;
    bool is_whole = strcmp(entry->name, "main") == 0;
    Lowering *l = NULL;
    context->refusal = NULL;
    do {
        l = lowering_new(context, syntax, l);
        l->program = program_new(
            context, is_whole ? file_stem(context, entry->at.file) : entry->name, entry->at);
        l->program->is_whole_program = is_whole;
        l->block = l->program->body;
        try_lowering(l);
    } while (l->has_learnt);
    finish_program(l);
    return l->program;
}
