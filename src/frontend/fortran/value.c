#include "frontend/fortran/lower.h"

DataType f_default_type(Category category)
{
    return (DataType){category, category == F_CHARACTER ? 1 : 4, NULL};
}

DataType f_type_of_expr(const Expr *number)
{
    return (DataType){type_is_real(number->type) ? F_REAL : F_INTEGER, type_size(number->type),
                      NULL};
}

Type f_stored_type(DataType type)
{
    if (type.category == F_REAL || type.category == F_COMPLEX)
        return type.kind == 8 ? TYPE_DOUBLE : TYPE_FLOAT;
    return type.category == F_INTEGER && type.kind == 8 ? TYPE_LONG : TYPE_INT;
}

/* Whether a value of type `b` can stand for an `a`. */
bool f_same_type(DataType a, DataType b)
{
    if (a.category != F_DERIVED || b.category != F_DERIVED)
        return a.category == b.category && a.kind == b.kind;
    for (const Derived *derived = b.derived; derived; derived = derived->parent)
        if (g_str_equal(derived->unit->name, a.derived->unit->name) &&
            derived->components->len == a.derived->components->len)
            return true;
    return false;
}

Value *f_copy(Lowering *l, const Value *value)
{
    Value *copy = NEW(l->context, Value);
    *copy = *value;
    return copy;
}

Value *f_like(Lowering *l, DataType type, Shape shape, Expr *element)
{
    Value *value = NEW(l->context, Value);
    value->type = type;
    value->shape = f_shape(l, shape.rank, shape.extents);
    value->element = element;
    return value;
}

Value *f_scalar(Lowering *l, Expr *number)
{
    return f_like(l, f_type_of_expr(number), (Shape){0}, number);
}

Value *f_logical(Lowering *l, Expr *condition)
{
    return f_like(l, f_default_type(F_LOGICAL), (Shape){0}, condition);
}

Shape f_shape(Lowering *l, int rank, Expr *const *extents)
{
    if (rank > MAX_RANK)
        REFUSE(l, NULL, "an array may have at most %d dimensions", MAX_RANK);
    Shape shape = {.rank = rank};
    for (int d = 0; d < rank; d++) {
        shape.lower[d] = f_int(l, 1);
        shape.extents[d] = extents[d];
    }
    return shape;
}

Shape f_common_shape(Lowering *l, const Value *a, const Value *b)
{
    if (a->shape.rank && b->shape.rank && a->shape.rank != b->shape.rank)
        REFUSE(l, NULL, "these arrays have different ranks");
    return a->shape.rank ? a->shape : b->shape;
}

Expr *f_axis(Lowering *l, int d)
{
    return expr_var(l->axes[d]);
}

Expr *f_int(Lowering *l, long value)
{
    return expr_integer(l->context, value);
}

Expr *f_add(Expr *a, Expr *b)
{
    return expr_simplify(expr_binary(EXPR_ADD, a, b));
}

Expr *f_subtract(Expr *a, Expr *b)
{
    return expr_simplify(expr_binary(EXPR_SUB, a, b));
}

Expr *f_multiply(Expr *a, Expr *b)
{
    return expr_simplify(expr_binary(EXPR_MUL, a, b));
}

Expr *f_differ(Expr *a, Expr *b)
{
    long difference;
    return expr_difference(a, b, &difference) ? expr_integer(a->context, difference != 0)
                                              : expr_binary(EXPR_NE, a, b);
}

Expr *f_not_negative(Lowering *l, Expr *extent)
{
    if (!extent)
        REFUSE(l, "declare its last dimension", "the size of an assumed-size array is unknown");
    return expr_binary(EXPR_MAX, extent, f_int(l, 0));
}

Expr *f_size(Lowering *l, const Shape *shape)
{
    Expr *size = f_int(l, 1);
    for (int d = 0; d < shape->rank; d++)
        size = expr_binary(EXPR_MUL, size, f_not_negative(l, shape->extents[d]));
    return size;
}

long f_constant_size(const Shape *shape)
{
    long size = 1;
    for (int d = 0; d < shape->rank; d++) {
        const Expr *extent = shape->extents[d];
        if (!extent || extent->kind != EXPR_INTEGER ||
            __builtin_mul_overflow(size, MAX(extent->integer, 0), &size))
            return -1;
    }
    return size;
}

Expr *f_number(Lowering *l, const Value *value)
{
    if (value->unusable)
        REFUSE(l, NULL, "%s", value->unusable);
    if (!value->element)
        REFUSE(l, NULL, "an integer, a real or a logical value is needed here");
    return value->element;
}

bool f_varies(Lowering *l, const Expr *expr)
{
    for (int d = 0; d < MAX_RANK; d++)
        if (expr_uses(expr, l->axes[d]))
            return true;
    return false;
}

static void collect_leaves(const Value *value, GPtrArray *leaves)
{
    if (value->element)
        g_ptr_array_add(leaves, (Value *)value);
    if (value->parts) {
        FOR_EACH (Value, part, value->parts)
            collect_leaves(part, leaves);
    }
}

GPtrArray *f_leaves(Lowering *l, const Value *value)
{
    GPtrArray *leaves = list_new(l->context);
    collect_leaves(value, leaves);
    return leaves;
}

Value *f_array_value(Lowering *l, Var *var)
{
    Expr *extents[MAX_RANK], *axes[MAX_RANK];
    for (int d = 0; d < var->rank; d++) {
        extents[d] = var->extents[var->rank - 1 - d];
        axes[d] = f_axis(l, var->rank - 1 - d);
    }
    Expr *element = expr_load(var, axes);
    Value *value = f_like(l, f_type_of_expr(element), f_shape(l, var->rank, extents), element);
    value->is_variable = true;
    return value;
}

Var *f_whole_array(Lowering *l, const Value *value)
{
    const Expr *element = value->element;
    int rank = value->shape.rank;
    if (!element || !expr_is_element(element) || element->count != rank)
        return NULL;
    for (int d = 0; d < rank; d++) {
        Expr *own = element->var->extents[rank - 1 - d], *seen = value->shape.extents[d];
        if (!expr_equal(element->operands[rank - 1 - d], f_axis(l, d)) || !own || !seen ||
            !expr_equal(own, seen))
            return NULL;
    }
    return element->var;
}

typedef struct {
    Lowering *l;
    int count;
    Expr *positions[MAX_RANK];
} Placement;

static Expr *table_entry(Lowering *l, Expr *load)
{
    const GPtrArray *table = g_hash_table_lookup(l->tables, load->var);
    long place = 0;
    for (int d = 0; table && d < load->count; d++) {
        const Expr *subscript = load->operands[d];
        long extent = load->var->extents[d]->integer;
        if (subscript->kind != EXPR_INTEGER || subscript->integer < 0 ||
            subscript->integer >= extent)
            return load;
        place = place * extent + subscript->integer;
    }
    return table ? table->pdata[place] : load;
}

static Expr *place_node(Expr *expr, void *data)
{
    const Placement *placement = data;
    f_enter(placement->l);
    placement->l->depth--;
    for (int d = 0; d < placement->count && expr->kind == EXPR_LOAD; d++)
        if (expr->var == placement->l->axes[d])
            return placement->positions[d];
    if (expr->kind >= EXPR_ADD)
        return f_refold(expr);
    if (!expr_is_element(expr))
        return expr;
    Expr *subscripts[MAX_RANK];
    for (int d = 0; d < expr->count; d++)
        subscripts[d] = expr_simplify(expr->operands[d]);
    return table_entry(placement->l, expr_rebuild(expr, subscripts));
}

static Expr *placed(Expr *expr, Placement *placement)
{
    return expr_map(expr, place_node, placement);
}

/* `own` leading dimensions belong to a component, and stay as they are. */
static Value *reindex(Lowering *l, const Value *value, int own, Shape shape, Expr *const *positions)
{
    if (own + shape.rank > MAX_RANK)
        REFUSE(l, NULL, "with its components, this has more than %d dimensions", MAX_RANK);
    Value *result = f_copy(l, value);
    result->array = NULL;
    result->is_open_ended = false;
    result->shape.rank = own + shape.rank;
    Placement shift = {l, shape.rank, {0}}, placement = {l, value->shape.rank, {0}};
    for (int d = 0; d < shape.rank; d++) {
        result->shape.lower[own + d] = shape.lower[d];
        result->shape.extents[own + d] = shape.extents[d];
        shift.positions[d] = f_axis(l, own + d);
    }
    for (int d = 0; d < value->shape.rank; d++)
        placement.positions[d] = d < own ? f_axis(l, d)
                                 : own   ? placed(positions[d - own], &shift)
                                         : positions[d];
    if (value->element)
        result->element = placed(value->element, &placement);
    if (value->parts) {
        result->parts = list_new(l->context);
        FOR_EACH (Value, part, value->parts)
            g_ptr_array_add(result->parts,
                            part->unusable
                                ? part
                                : reindex(l, part, own + part->shape.rank - value->shape.rank,
                                          shape, positions));
    }
    return result;
}

Value *f_reindex(Lowering *l, const Value *value, Shape shape, Expr *const *positions)
{
    if (value->shape.rank && value->text)
        REFUSE(l, "write a loop over its elements",
               "an array of characters cannot take part in this operation");
    if (value->has_members)
        return f_select_members(l, value, shape, positions[0]);
    return value->shape.rank ? reindex(l, value, 0, shape, positions) : f_copy(l, value);
}

Value *f_element(Lowering *l, const Value *value, Expr *const *positions)
{
    return f_reindex(l, value, (Shape){0}, positions);
}

Value *f_rebound(Lowering *l, const Value *value, Shape shape)
{
    Expr *positions[MAX_RANK];
    for (int d = 0; d < value->shape.rank; d++)
        positions[d] = f_axis(l, d);
    return f_reindex(l, value, shape, positions);
}

Nest f_open_nest(Lowering *l, const Shape *shape)
{
    static const char *const names[MAX_RANK] = {"i", "j", "k", "l", "m", "p", "q"};
    Nest nest = {.outer = l->block};
    for (int d = shape->rank; d--;) {
        f_not_negative(l, shape->extents[d]);
        Expr *last = f_subtract(shape->extents[d], f_int(l, 1));
        Var *index = f_new_index(l, names[d], last->type);
        Stmt *loop = f_emit(l, stmt_for(index, f_int(l, 0), last, 1, l->at));
        loop->last_line = MAX(l->last_line, l->at.line);
        l->block = loop->body;
        nest.positions[d] = expr_var(index);
    }
    return nest;
}
