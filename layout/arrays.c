#include "layout/arrays.h"

#include "ir/linear.h"

Array *arrays_find(const Arrays *arrays, const Var *var)
{
    while (var->primal)
        var = var->primal;
    return g_hash_table_lookup(arrays->by_var, var);
}

Array *arrays_at(const Arrays *arrays, int number)
{
    return arrays->list->pdata[number];
}

int declared_dimension(const Var *array, int d)
{
    return array->is_reversed ? array->rank - 1 - d : d;
}

static Array *add(Arrays *arrays, Var *var)
{
    while (var->primal)
        var = var->primal;
    Array *array = arrays_find(arrays, var);
    if (array || !var->rank || var->is_pointwise)
        return array;
    array = NEW(var->context, Array);
    *array = (Array){.var = var, .number = (int)arrays->list->len};
    array->family = array->number;
    g_ptr_array_add(arrays->list, array);
    g_hash_table_insert(arrays->by_var, var, array);
    return array;
}

static void join_families(Arrays *arrays, const Array *a, const Array *b)
{
    int kept = MIN(a->family, b->family), dropped = MAX(a->family, b->family);
    FOR_EACH (Array, array, arrays->list)
        if (array->family == dropped)
            array->family = kept;
}

static void add_from_slot(Expr **slot, void *arrays)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    expr_collect_elements(*slot, elements);
    FOR_EACH (Expr, element, elements)
        add(arrays, element->var);
}

static void add_from_stmt(Stmt *stmt, void *arrays)
{
    stmt_slots(stmt, add_from_slot, arrays);
    Array *first = stmt->var ? add(arrays, stmt->var) : NULL;
    Array *second = stmt->other ? add(arrays, stmt->other) : NULL;
    if (first && second)
        join_families(arrays, first, second);
    if (stmt->target && expr_is_element(stmt->target) && add(arrays, stmt->target->var))
        add(arrays, stmt->target->var)->is_written = true;
    if (stmt->host) {
        FOR_EACH (HostArgument, argument, stmt->host->arguments)
            if (argument->array)
                add(arrays, argument->array);
    }
}

typedef struct {
    const Arrays *arrays;
    Var *index;
    unsigned *stepped, *other; /* by array: the dimensions subscripted by time, and otherwise */
} TimeLoop;

static void mark_time_slot(Expr **slot, void *data)
{
    const TimeLoop *loop = data;
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    expr_collect_elements(*slot, elements);
    FOR_EACH (Expr, element, elements)
        for (int d = 0; d < element->count; d++) {
            Linear linear = linear_of(element->operands[d]);
            Expr *atom = linear.count == 1 ? linear.terms[0].atom : NULL;
            bool is_time = atom && expr_uses(atom, loop->index) &&
                           (expr_is_scalar(atom) || atom->kind == EXPR_DIV);
            int number = arrays_find(loop->arrays, element->var)->number;
            if (linear.count)
                (is_time ? loop->stepped : loop->other)[number] |= 1U << d;
        }
}

static void mark_time_stmt(Stmt *stmt, void *loop)
{
    stmt_slots(stmt, mark_time_slot, loop);
}

static void mark_time_loop(Stmt *stmt, void *data)
{
    const Arrays *arrays = data;
    if (!stmt->is_time_loop || stmt->kind != STMT_FOR)
        return;
    g_autofree unsigned *stepped = g_new0(unsigned, arrays->list->len);
    g_autofree unsigned *other = g_new0(unsigned, arrays->list->len);
    block_walk(stmt->body, mark_time_stmt, &(TimeLoop){arrays, stmt->var, stepped, other});
    FOR_EACH (Array, array, arrays->list)
        array->time_dimensions = stepped[array->number] & ~other[array->number];
}

Arrays *arrays_new(Program *normal, Program *kernels)
{
    Context *context = normal->context;
    Arrays *arrays = NEW(context, Arrays);
    *arrays = (Arrays){list_new(context), table_new(context)};
    FOR_EACH (Parameter, parameter, normal->parameters)
        if (parameter->var->rank)
            add(arrays, parameter->var)->is_parameter = true;
    block_walk(normal->body, add_from_stmt, arrays);
    block_walk(normal->body, mark_time_loop, arrays);
    FOR_EACH (Array, array, arrays->list)
        array->is_source = true;
    block_walk(kernels->body, add_from_stmt, arrays);
    return arrays;
}
