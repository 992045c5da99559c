/* The entry: its arguments, the globals and its result, and which of them are parameters. */
#include "frontend/c/lower.h"

#include <string.h>

enum { DEEPEST_INPUT = 3 };

typedef enum {
    LIST_ALWAYS,
    LIST_IF_USED,
    LIST_IF_WRITTEN, /* a global with an initialiser is no input, but may be an output */
} Listing;

typedef struct {
    Store *store;
    Listing listing;
    bool is_by_value, is_global;
    bool is_visible; /* the caller finds it by a pointer that the model may change */
    int depth;       /* how many pointers lead to it */
} Input;

static void add_input(Lowering *l, Input input);

static Store *input_store(Lowering *l, const char *name, const void *site, CType *type)
{
    Store *made = store_new(l, STORE_MEMORY, name, site);
    shape_store(l, made, type);
    return made;
}

/* What a pointer that comes from outside aims at: one value, until it is seen to be more. */
static Store *pointee_store(Lowering *l, const char *name, CType *pointee, Expr *extent,
                            bool is_array)
{
    const void *site = site_named(l, name);
    if (pointee->kind == C_POINTER && innermost(pointee->inner)->kind != C_STRUCT) {
        learn_quietly(l, site, LESSON_IS_ROWS);
        is_array = true;
    }
    is_array |= knows_lesson(l, site, LESSON_IS_ARRAY);
    Store *target = input_store(l, name, site, is_array ? array_of(l, pointee, extent) : pointee);
    target->may_be_array = target->rank == 0;
    return target;
}

static bool can_come_from_file(CType *pointee)
{
    CType *element = innermost(pointee);
    if (element->kind == C_POINTER)
        return can_come_from_file(element->inner);
    return element->kind == C_NUMBER || (element->kind == C_STRUCT && element->members->len > 0 &&
                                         strcmp(element->spelling, "struct _IO_FILE") != 0);
}

/* `double **a` is a grid, whose rows lie in one array of the next rank. */
static Store *rows_target(Lowering *l, const Store *pointers)
{
    CType *type = array_of(l, pointers->element->inner, NULL);
    for (int d = pointers->rank; d-- > 0;)
        type = array_of(l, type, pointers->extents[d]);
    const void *site = site_named(l, context_printf(l->context, "%s[]", pointers->name));
    learn_quietly(l, site, LESSON_IS_ROWS);
    Store *target = input_store(l, pointers->name, site, type);
    target->first = pointers->rank;
    return target;
}

static void add_pointer_input(Lowering *l, Input input)
{
    Store *pointers = input.store;
    CType *pointee = pointers->element->inner;
    if (++input.depth > DEEPEST_INPUT || !can_come_from_file(pointee))
        return;
    input.is_visible = pointers->rank == 0 && !input.is_by_value;
    input.is_by_value = false;
    if (input.is_visible)
        add_trait(l, ((Cell *)pointers->cells->pdata[0])->which, TRAIT_VISIBLE);
    if (pointers->rank == 0) {
        input.store = pointee_store(l, pointers->name, pointee, NULL, false);
        input.listing = LIST_IF_USED;
        cell_store(l, pointers->cells->pdata[0], start_of(l, NULL, input.store).aims);
    } else {
        input.store = rows_target(l, pointers);
        add_input_rows(l, pointers, input.store);
    }
    add_input(l, input);
}

static void add_input(Lowering *l, Input input)
{
    Store *whole = input.store;
    whole->is_input = input.listing != LIST_IF_WRITTEN;
    if (!whole->parent && whole->is_input && !input.is_by_value && !input.is_visible &&
        whole->kind == STORE_MEMORY) {
        /* The caller's own pointer, by which the memory is found again after swaps. */
        cell_store(l, cell_new(l, "caller", false), start_of(l, NULL, whole).aims);
    }
    if (whole->var) {
        Input *own = NEW(l->context, Input);
        *own = input;
        g_ptr_array_add(l->inputs, own);
    } else if (whole->members) {
        FOR_EACH (Store, member, whole->members) {
            input.store = member;
            add_input(l, input);
        }
    } else if (whole->kind == STORE_MEMORY && whole->element->kind == C_POINTER &&
               whole->is_input) {
        add_pointer_input(l, input);
    }
}

bool is_external(const Lowering *l, const Symbol *variable)
{
    return variable->is_system || (variable->is_only_declared && l->program->is_whole_program);
}

static bool is_global_input(Lowering *l, const Symbol *variable)
{
    return variable->is_global && !variable->definition && !l->program->is_whole_program &&
           !variable->is_allocated && !knows_lesson(l, variable, LESSON_ON_HOST);
}

static void bind_statics(Lowering *l)
{
    FOR_EACH (Symbol, variable, l->syntax->statics) {
        l->at = variable->at;
        Store *own = is_external(l, variable) ? host_variable(l, variable)
                     : is_global_input(l, variable)
                         ? input_store(l, variable->name, variable, variable->type)
                         : variable_store(l, variable->name, variable->type, variable, false);
        bind_symbol(l, variable, variable->type, own);
    }
    FOR_EACH (Symbol, variable, l->syntax->statics) {
        if (is_external(l, variable))
            continue;
        l->at = variable->at;
        Binding *binding = g_hash_table_lookup(l->bindings, variable);
        bool is_input = is_global_input(l, variable);
        if (!is_input) {
            initialise(l, place_of_symbol(l, variable), variable->definition, false);
        }
        if (variable->is_global && !l->program->is_whole_program)
            add_input(l, (Input){binding->store, is_input ? LIST_IF_USED : LIST_IF_WRITTEN,
                                 .is_global = true});
    }
}

static void bind_argument(Lowering *l, Symbol *argument)
{
    l->at = argument->at;
    CType *declared = argument->type->kind == C_FUNCTION ? pointer_to(l, argument->type)
                                                         : resolve_type(l, argument->type);
    bool is_array = declared->kind == C_ARRAY;
    if (is_array || declared->kind == C_POINTER) {
        CType *type = pointer_to(l, declared->inner);
        Value place =
            bind_symbol(l, argument, type, variable_store(l, argument->name, type, argument, true));
        if (!can_come_from_file(declared->inner))
            return;
        Store *target =
            pointee_store(l, argument->name, declared->inner, declared->extent, is_array);
        add_input(l, (Input){target, .listing = declared->inner->is_plain_char && !is_array
                                                    ? LIST_IF_USED
                                                    : LIST_ALWAYS});
        store(l, place, start_of(l, type, target));
        return;
    }
    Store *given = input_store(l, argument->name, argument, declared);
    add_input(l, (Input){.store = given, .is_by_value = true});
    if (given->var)
        add_trait(l, given->var, TRAIT_FIXED | TRAIT_ARGUMENT);
    if (!given->var || !argument->is_assigned) {
        bind_symbol(l, argument, declared, given);
        return;
    }
    /* Extents need the value that it came with. */
    store(l,
          bind_symbol(l, argument, declared,
                      variable_store(l, argument->name, declared, argument, true)),
          number_value(expr_var(given->var)));
}

static void run_model(Lowering *l, Symbol *entry)
{
    guint globals = l->inputs->len;
    FOR_EACH (Symbol, argument, entry->parameters)
        bind_argument(l, argument);
    while (globals-- > 0)
        g_ptr_array_add(l->inputs, g_ptr_array_steal_index(l->inputs, 0));
    l->at = entry->at;
    CType *type = entry->type->inner;
    Value result = {0};
    if (type->kind == C_NUMBER && type_is_real(type->number)) {
        l->result = input_store(l, "cost", l, type);
        result = start_of(l, type, l->result);
    } else if (type->kind != C_NUMBER && type->kind != C_VOID) {
        REFUSE(l, "return the cost, and pass other results through the arguments",
               "the entry '%s' returns %s", entry->name, type->spelling);
    }
    State before = state_copy(l, l->state);
    l->first_of_body = l->block->len;
    run_body(l, entry, result, NULL, NULL);
    settle_swaps(l, before, 0, true);
    settle_visible_pointers(l, before);
}

static void run_main(Lowering *l, Symbol *entry)
{
    Value arguments[2] = {0}, result = {0};
    if (entry->parameters->len > 2)
        REFUSE(l, "call getenv", "main takes more than argc and argv");
    FOR_EACH (Symbol, parameter, entry->parameters)
        arguments[parameter_at] = program_arguments(l, parameter_type(l, parameter->type));
    l->result = input_store(l, "exit_status", l, number_type(l, TYPE_INT));
    l->program->exit_status = l->result->var;
    assign(l, expr_var(l->result->var), integer(l, 0));
    if (entry->type->inner->kind == C_NUMBER)
        result = start_of(l, l->result->element, l->result);
    l->on_exit = jump_label(l);
    run_body(l, entry, result, arguments, NULL);
    arrive(l, l->on_exit);
}

void lower_entry(Lowering *l)
{
    bind_statics(l);
    l->at = l->syntax->entry->at;
    if (l->program->is_whole_program)
        run_main(l, l->syntax->entry);
    else
        run_model(l, l->syntax->entry);
    check_rows_are_set(l);
}

static bool is_listed(const Input *input, GPtrArray *used, GPtrArray *written)
{
    Var *var = input->store->var;
    if (input->listing == LIST_IF_WRITTEN)
        return list_has(written, var) && (var->rank > 0 || type_is_real(var->type));
    return input->listing == LIST_ALWAYS || list_has(used, var);
}

void add_parameters(Lowering *l)
{
    Program *program = l->program;
    GPtrArray *used = list_new(l->context), *written = list_new(l->context);
    if (program->is_whole_program)
        return;
    FOR_EACH (Stmt, stmt, program->body)
        if (stmt_at >= l->first_of_body)
            stmt_collect_writes(stmt, written);
    block_collect_reads(program->body, used);
    block_collect_writes(program->body, used);
    FOR_EACH (Input, input, l->inputs) {
        if (!is_listed(input, used, written))
            continue;
        Var *var = input->store->var;
        FOR_EACH (Parameter, other, program->parameters)
            if (strcmp(other->name, var->name) == 0)
                refuse(l->context, var->at, "rename one of them",
                       "two of the model's inputs and outputs would be named '%s' in its files",
                       var->name);
        Parameter *parameter = program_add_parameter(program, var->name, var);
        parameter->is_by_value = input->is_by_value;
        parameter->is_global = input->is_global;
    }
    if (l->result)
        program_add_parameter(program, "cost", l->result->var)->is_result = true;
}
