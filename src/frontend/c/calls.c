/* Calls: the user's functions are inlined, and the rest go to the library or to the host. */
#include "frontend/c/lower.h"

Store *function_store(Lowering *l, Symbol *function)
{
    const char *key = context_printf(l->context, "%p", (void *)function);
    Store *found = g_hash_table_lookup(l->constants, key);
    if (!found) {
        found = store_new(l, STORE_FUNCTION, function->name, NULL);
        found->function = function;
        g_hash_table_insert(l->constants, (void *)key, found);
    }
    return found;
}

CType *parameter_type(Lowering *l, CType *declared)
{
    if (declared->kind == C_ARRAY && (declared->alias || declared->type_from))
        declared = resolve_type(l, declared);
    if (declared->kind == C_ARRAY)
        return pointer_to(l, resolve_type(l, declared->inner));
    return declared->kind == C_FUNCTION ? pointer_to(l, declared) : resolve_type(l, declared);
}

/* A parameter that is declared as long as a row stays within the row that it is given. */
static void tighten(Lowering *l, Value argument, const CType *declared)
{
    if (declared->kind != C_ARRAY || !argument.aims || argument.type->kind != C_POINTER ||
        rank_of(argument.type->inner) > 0 || (declared->size && declared->size->has_effects))
        return;
    Expr *extent = declared->size ? evaluate_number(l, declared->size) : declared->extent;
    FOR_EACH (Aim, aim, argument.aims) {
        int last = aim->store->rank - 1;
        if (aim->is_loose && same_size(l, extent, aim->store->extents[last]) &&
            is_zero(l, aim->at[last]))
            aim->is_loose = false;
    }
}

static void bind_argument(Lowering *l, Symbol *parameter, Value argument)
{
    CType *type = parameter_type(l, parameter->type);
    Store *own = variable_store(l, parameter->name, type, site_in_frame(l, parameter), true);
    tighten(l, argument, parameter->type);
    store(l, bind_symbol(l, parameter, type, own), argument);
}

static void refuse_recursion(Lowering *l, const Symbol *function)
{
    for (Frame *frame = l->frame; frame; frame = frame->caller)
        if (frame->function == function)
            REFUSE(l, "write it as a loop", "'%s' calls itself, and recursion is not supported",
                   function->name);
}

void run_body(Lowering *l, Symbol *function, Value result, const Value *arguments, const Node *call)
{
    refuse_recursion(l, function);
    Position at = l->at;
    int first_id = l->context->next_id;
    guint first_edge = l->edges->len;
    Frame frame = {.caller = l->frame,
                   .function = function,
                   .site = site_in_frame(l, call),
                   .depth = l->frame ? l->frame->depth + 1 : 1,
                   .labels = name_table_new(l->context),
                   .on_return = jump_label(l),
                   .result = result};
    l->frame = &frame;
    for (guint k = 0; arguments && k < function->parameters->len; k++)
        bind_argument(l, function->parameters->pdata[k], arguments[k]);
    lower_statement(l, function->definition);
    l->at = at;
    arrive_from_returns(l, frame.on_return);
    check_jumps_landed(l, first_edge, first_id);
    leave_scope(l, first_id);
    l->frame = frame.caller;
}

static Value result_place(Lowering *l, const char *name, CType *type, bool is_used)
{
    if (!is_used || type->kind == C_VOID)
        return (Value){0};
    Store *result = variable_store(l, name, type, l, true);
    if (result->var)
        add_trait(l, result->var, TRAIT_TEMPORARY);
    return start_of(l, type, result);
}

static Value call_inline(Lowering *l, Node *call, Symbol *function, Value *arguments, bool is_used)
{
    if (call->count - 1 < (int)function->parameters->len)
        REFUSE(l, "declare it before it is called", "'%s' is given too few arguments",
               function->name);
    Value result = result_place(l, function->name, function->type->inner, is_used);
    State before = state_copy(l, l->state);
    guint first_exchanged = l->exchanged->len;
    run_body(l, function, result, arguments, call);
    settle_swaps(l, before, first_exchanged, false);
    return result.aims ? load(l, result) : result;
}

static Value call_function(Lowering *l, Node *call, const Aim *callee, Value *arguments,
                           bool is_used)
{
    Symbol *function = callee->store->function;
    Value result = {0};
    if (!function)
        REFUSE(l, "call the function by its name", "cannot tell which function this is");
    if ((function->is_system || !function->definition) &&
        call_library(l, call, function, arguments, &result))
        return result;
    return function->definition ? call_inline(l, call, function, arguments, is_used)
                                : call_host(l, call, function, arguments, is_used);
}

/* Calls whichever of `callees`, from `first` on, a pointer to a function aims at. */
static void call_chosen(Lowering *l, Node *call, GPtrArray *callees, guint first, Value *arguments,
                        Value result)
{
    Aim *callee = callees->pdata[first];
    bool is_last = first + 1 == callees->len;
    Fork fork = is_last ? (Fork){0} : fork_begin(l, callee->when);
    Value value = call_function(l, call, callee, arguments, result.aims != NULL);
    if (result.aims)
        store(l, result, value);
    if (is_last)
        return;
    fork_else(l, &fork);
    call_chosen(l, call, callees, first + 1, arguments, result);
    fork_end(l, &fork);
}

Value lower_call(Lowering *l, Node *call, bool is_used)
{
    Value *values = NEW_ARRAY(l->context, Value, call->count);
    evaluate_all(l, call->count, call->children, values);
    GPtrArray *callees = pointed_to(l, values[0]).aims;
    if (callees->len == 1)
        return call_function(l, call, callees->pdata[0], values + 1, is_used);
    Value result = result_place(l, "result", call->type, is_used);
    call_chosen(l, call, callees, 0, values + 1, result);
    return result.aims ? load(l, result) : result;
}
