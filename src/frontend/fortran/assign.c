/* Assignments and WHERE, as loops. The right side is stored first only if it must be. */
#include "frontend/fortran/host/host.h"
#include "ir/linear.h"

enum { MOST_GHOST_LAYERS = 4 };

static bool may_overlap_elsewhere(const Expr *read, const Expr *target, const GPtrArray *varying)
{
    bool is_in_step = true;
    for (int d = 0; d < target->count; d++) {
        Expr *a = read->operands[d], *b = target->operands[d];
        long difference;
        bool is_fixed = !expr_uses_any(a, varying) && !expr_uses_any(b, varying);
        bool is_known = expr_difference(a, b, &difference);
        if (is_fixed && is_known && difference)
            return false;
        is_in_step &= is_fixed || (is_known && !difference);
    }
    return !is_in_step;
}

/* Whether `expr` may read what another iteration stores in `target`. */
bool f_reads_elsewhere(const Expr *expr, const Expr *target, const GPtrArray *varying)
{
    for (int k = 0; k < expr->count; k++)
        if (f_reads_elsewhere(expr->operands[k], target, varying))
            return true;
    return expr->kind == EXPR_LOAD && expr->var == target->var &&
           may_overlap_elsewhere(expr, target, varying);
}

static bool conflicts(Lowering *l, const Expr *expr, const Expr *target)
{
    g_autoptr(GPtrArray) axes = g_ptr_array_new();
    for (int d = 0; d < MAX_RANK; d++)
        g_ptr_array_add(axes, l->axes[d]);
    return f_reads_elsewhere(expr, target, axes);
}

/* Single elements of the target, as in a = a / a(1), are read before the loop. */
static Expr *with_elements_read(Lowering *l, Expr *expr, const Expr *target)
{
    if (!conflicts(l, expr, target))
        return expr;
    if (!f_varies(l, expr))
        return expr_var(f_new_scalar(l, target->var->name, expr));
    Expr *operands[MAX_RANK];
    for (int k = 0; k < expr->count; k++)
        operands[k] = with_elements_read(l, expr->operands[k], target);
    return expr_rebuild(expr, operands);
}

static void store_array(Lowering *l, const Value *target, const Value *value)
{
    Nest nest = f_open_nest(l, &target->shape);
    if (l->mask && l->mask->shape.rank == target->shape.rank)
        f_open_if(l, f_element(l, l->mask, nest.positions)->element);
    f_store(l, f_element(l, target, nest.positions)->element,
            f_element(l, value, nest.positions)->element);
    l->block = nest.outer;
}

/* Whether every read of the target's array lies, along `axis`, where the target does. */
static bool is_in_step_along(Lowering *l, const Expr *expr, const Expr *target, Var *axis)
{
    for (int k = 0; k < expr->count; k++)
        if (!is_in_step_along(l, expr->operands[k], target, axis))
            return false;
    if (expr->kind != EXPR_LOAD || expr->var != target->var)
        return true;
    for (int d = 0; d < target->count; d++) {
        Linear subscript = linear_of(target->operands[d]);
        if (linear_take(&subscript, axis) && expr_equal(expr->operands[d], target->operands[d]))
            return true;
    }
    return false;
}

/* The one dimension along which the target may overlap what it reads, if that is as thin as a layer
 * of ghost cells; else -1. */
static int thin_dimension(Lowering *l, const Value *target, const Value *value)
{
    int thin = -1;
    for (int d = 0; d < target->shape.rank; d++) {
        const Expr *extent = target->shape.extents[d];
        if (is_in_step_along(l, value->element, target->element, l->axes[d]))
            continue;
        if (thin >= 0 || extent->kind != EXPR_INTEGER || extent->integer > MOST_GHOST_LAYERS)
            return -1;
        thin = d;
    }
    return thin;
}

/* Scalars hold each line across the layers. If they become arrays, those lie on the target's ranks,
 * as a temporary with bounds of its own would not. */
static void store_layers(Lowering *l, const Value *target, const Value *value, int thin)
{
    Shape lines = target->shape;
    long layers = lines.extents[thin]->integer;
    for (int d = thin; d + 1 < lines.rank; d++)
        lines.extents[d] = lines.extents[d + 1];
    lines.rank--;
    Nest nest = f_open_nest(l, &lines);
    for (int d = lines.rank; d > thin; d--)
        nest.positions[d] = nest.positions[d - 1];
    Var *held[MOST_GHOST_LAYERS];
    for (long k = 0; k < layers; k++) {
        nest.positions[thin] = f_int(l, k);
        held[k] = f_new_scalar(l, target->element->var->name,
                               f_element(l, value, nest.positions)->element);
    }
    for (long k = 0; k < layers; k++) {
        nest.positions[thin] = f_int(l, k);
        f_store(l, f_element(l, target, nest.positions)->element, expr_var(held[k]));
    }
    l->block = nest.outer;
}

static bool place_depends_on_itself(const Value *target)
{
    const Expr *element = target->element;
    for (int d = 0; d < element->count; d++)
        if (expr_uses(element->operands[d], element->var))
            return true;
    for (int d = 0; d < target->shape.rank; d++)
        if (target->shape.extents[d] && expr_uses(target->shape.extents[d], element->var))
            return true;
    return false;
}

static void assign_number(Lowering *l, const Value *target, const Value *value)
{
    Value *converted = f_convert(l, value, target->type);
    if (!target->shape.rank) {
        f_store(l, target->element, converted->element);
        return;
    }
    if (place_depends_on_itself(target))
        target = f_fix_place(l, target, FOR_A_SCOPE);
    converted->element = with_elements_read(l, converted->element, target->element);
    if (conflicts(l, converted->element, target->element)) {
        int thin = l->mask ? -1 : thin_dimension(l, target, converted);
        if (thin >= 0) {
            store_layers(l, target, converted, thin);
            return;
        }
        const char *name = context_printf(l->context, "new_%s", target->element->var->name);
        Value *temporary = f_temporary(l, name, target->type, target->shape);
        store_array(l, temporary, converted);
        converted = temporary;
    }
    store_array(l, target, converted);
}

/* Whether storing one part would spoil the formula of a later one. */
static bool parts_interfere(Lowering *l, const Value *target, const Value *value)
{
    GPtrArray *stored = f_leaves(l, target), *read = f_leaves(l, value);
    FOR_EACH (Value, leaf, stored)
        for (guint k = leaf_at + 1; k < read->len; k++)
            if (expr_uses(((Value *)read->pdata[k])->element, leaf->element->var))
                return true;
    return false;
}

static void assign_part(Lowering *l, const Value *whole, Value *part, Value *source)
{
    if (part->unusable || source->unusable) {
        if (!part->unusable)
            f_follow(l, source);
    } else if (part->cell && part->cell->is_pointer) {
        f_point(l, part, source);
    } else if (part->cell && source->cell && !source->cell->target) {
        f_release(l, part);
    } else if (part->cell) {
        f_assign(l, part, f_follow(l, source));
        if (source->cell)
            f_store(l, expr_var(part->cell->is_set), expr_var(source->cell->is_set));
    } else {
        if (l->mask && part->shape.rank != whole->shape.rank)
            REFUSE(l, "write a loop", "WHERE on a type with array components is not supported");
        bool is_spread = source->shape.rank && source->shape.rank < part->shape.rank;
        f_assign(l, part, is_spread ? f_rebound(l, source, part->shape) : source);
    }
}

static void assign_parts(Lowering *l, const Value *target, const Value *value)
{
    value = f_convert(l, value, target->type);
    if (target->has_members != value->has_members || target->parts->len > value->parts->len)
        REFUSE(l, "write a loop over its elements", "this array cannot be assigned as a whole");
    if (parts_interfere(l, target, value))
        value = f_evaluate_now(l, value, "parts");
    if (target->array)
        target = f_fix_place(l, target, FOR_A_SCOPE);
    FOR_EACH (Value, part, target->parts)
        assign_part(l, target, part, value->parts->pdata[part_at]);
}

void f_assign(Lowering *l, Value *target, const Value *value)
{
    if (target->cell) {
        f_assign_allocatable(l, target, value);
        return;
    }
    f_follow(l, target);
    if (value->shape.rank && value->shape.rank != target->shape.rank)
        REFUSE(l, NULL, "the two sides of this assignment have different ranks");
    if (value->procedure.symbol || target->procedure.symbol || value->cell)
        REFUSE(l, NULL, "this cannot be assigned");
    if (target->element && expr_is_scalar(target->element) && !target->is_variable &&
        program_parameter_of(l->program, target->element->var))
        REFUSE(l, "work on a copy of it", "`%s` gives an array's extent, and must not change",
               target->element->var->name);
    if (!target->is_variable || (target->element && target->element->kind != EXPR_LOAD))
        f_fail_if(l, NULL, "this assigns to an argument that is a constant or a DO variable");
    else if (target->text)
        f_assign_string(l, target, value);
    else if (target->parts)
        assign_parts(l, target, value);
    else
        assign_number(l, target, value);
}

/* f(x) = ... defines a function unless f is an array or a string. */
static bool define_statement_function(Lowering *l, const Statement *s)
{
    const Node *target = s->target;
    if (target->kind != NODE_APPLY || target->left->kind != NODE_NAME)
        return false;
    FOR_EACH (Node, item, target->items)
        if (item->kind != NODE_NAME)
            return false;
    Entity entity = f_find_or_imply(l, target->left->text);
    if (f_variable(l, entity)->shape.rank)
        return false;
    if (entity.scope != l->scope && l->scope->unit)
        entity.symbol = f_declare(l->context, l->scope->unit, target->left->text, s->at);
    entity.symbol->formula = s;
    return true;
}

static const Node *base_name(const Node *node)
{
    while (node->kind == NODE_APPLY || node->kind == NODE_COMPONENT)
        node = node->left;
    return node->kind == NODE_NAME ? node : NULL;
}

/* Compilers take an ASSOCIATE name or a plain dummy argument to overlap no other name. */
static bool is_taken_as_apart(Entity entity)
{
    return entity.symbol && !(entity.symbol->attributes & IS_POINTER) &&
           (!entity.scope->unit || entity.symbol->attributes & IS_DUMMY);
}

/* Whether `read` is `target` moved by a few elements, as a neighbour in a stencil is. */
static bool is_shifted(Lowering *l, const Value *read, const Value *target)
{
    enum { FARTHEST = 8 };
    long size = f_constant_size(&target->shape);
    for (int d = 0; d < target->element->count; d++) {
        long shift;
        if (!expr_difference(f_likely_value(l, read->element->operands[d]),
                             f_likely_value(l, target->element->operands[d]), &shift) ||
            ABS(shift) > FARTHEST || (size >= 0 && ABS(shift) >= size))
            return false;
    }
    return conflicts(l, read->element, target->element);
}

/* gfortran would update such a target in place, although the standard reads the right side first.
 */
static void refuse_hidden_overlap(Lowering *l, const Node *node, const Value *target, Entity own)
{
    if (!node)
        return;
    const Node *name = base_name(node);
    Entity entity = name ? f_find(l, l->scope, name->text) : (Entity){0};
    const Value *whole =
        entity.symbol ? g_hash_table_lookup(entity.scope->values, entity.symbol) : NULL;
    if (!whole || !whole->is_variable) {
        refuse_hidden_overlap(l, node->left, target, own);
        refuse_hidden_overlap(l, node->right, target, own);
        for (guint k = 0; node->items && k < node->items->len; k++)
            refuse_hidden_overlap(l, node->items->pdata[k], target, own);
        return;
    }
    if (entity.symbol == own.symbol || (!is_taken_as_apart(entity) && !is_taken_as_apart(own)))
        return;
    Block *outer = f_divert(l, NULL);
    const Value *read = f_value(l, node);
    l->block = outer;
    if (read->shape.rank && read->element && read->element->var == target->element->var &&
        is_shifted(l, read, target))
        refuse(
            l->context, node->at, "assign to another array first, and copy that back",
            "`%s` overlaps `%s` under another name, so compilers differ on which values this reads",
            name->text, own.symbol->name);
}

void f_lower_assignment(Lowering *l, const Statement *s)
{
    if (define_statement_function(l, s))
        return;
    Value *value = f_value(l, s->value), *target = f_designate(l, s->target), *ignored;
    Category a = target->type.category, b = value->type.category;
    if ((MAX(a, b) == F_DERIVED || (a != b && MAX(a, b) > F_COMPLEX)) &&
        f_try_defined(l, "assignment(=)", target, value, &ignored))
        return;
    if (target->element && value->element && target->shape.rank &&
        expr_is_element(target->element) && conflicts(l, value->element, target->element))
        refuse_hidden_overlap(l, s->value, target, f_find(l, l->scope, base_name(s->target)->text));
    f_assign(l, target, value);
}

static void collect_targets(Lowering *l, const GPtrArray *statements, GPtrArray *targets)
{
    FOR_EACH (Statement, s, statements) {
        if (s->kind == F_WHERE) {
            collect_targets(l, s->body, targets);
            collect_targets(l, s->otherwise, targets);
        } else if (s->kind == F_ASSIGN) {
            g_ptr_array_extend(targets, f_leaves(l, f_value(l, s->target)), NULL, NULL);
        }
    }
}

/* The mask is tested in each loop, unless the construct may change it meanwhile. */
static bool must_store_mask(Lowering *l, const Statement *s, const Value *mask)
{
    GPtrArray *targets = list_new(l->context);
    Block *outer = f_divert(l, NULL);
    collect_targets(l, s->body, targets);
    collect_targets(l, s->otherwise, targets);
    l->block = outer;
    FOR_EACH (Value, target, targets)
        if (target_at + 1 < targets->len ? expr_uses(mask->element, target->element->var)
                                         : conflicts(l, mask->element, target->element))
            return true;
    return false;
}

static void lower_masked(Lowering *l, const GPtrArray *statements, const Value *outer, Value *mask)
{
    l->mask = outer ? f_binary(l, ".and.", f_copy(l, outer), mask) : mask;
    f_lower_list(l, statements);
    l->mask = outer;
}

void f_lower_where(Lowering *l, const Statement *s)
{
    Value *mask = f_value(l, s->value);
    if (mask->type.category != F_LOGICAL || !mask->shape.rank)
        REFUSE(l, NULL, "WHERE needs a logical array");
    if (must_store_mask(l, s, mask))
        mask = f_evaluate_now(l, mask, "mask");
    lower_masked(l, s->body, l->mask, mask);
    lower_masked(l, s->otherwise, l->mask, f_unary(l, ".not.", mask));
}
