/* Adding statements at the place where lowering stands. */
#include "frontend/fortran/lower.h"

enum { MAX_DEPTH = 3000, MAX_WORK = 20000000 };

void f_enter(Lowering *l)
{
    if (++l->depth > MAX_DEPTH)
        REFUSE(l, "split it up", "expressions, constructs and calls nest too deeply here");
    if (++l->work > MAX_WORK)
        REFUSE(l, "call the larger routines from fewer places, such as from a loop",
               "the model is too large once its calls are inlined");
}

Stmt *f_emit(Lowering *l, Stmt *stmt)
{
    g_ptr_array_add(l->block, stmt);
    return stmt;
}

void f_emit_all(Lowering *l, Block *block)
{
    g_ptr_array_extend(l->block, block, NULL, NULL);
}

void f_store(Lowering *l, Expr *target, Expr *value)
{
    Stmt *stmt = f_emit(l, stmt_assign(target, value, l->at));
    if (expr_is_scalar(target))
        f_note_assignment(l, target->var, stmt->value);
}

Var *f_new_scalar(Lowering *l, const char *name, Expr *value)
{
    Var *var = var_new(l->context, name, value->type, l->at);
    f_store(l, expr_var(var), value);
    return var;
}

Var *f_new_index(Lowering *l, const char *name, Type type)
{
    Var *index = var_new(l->context, name, type, l->at);
    g_hash_table_insert(l->lifetimes, index, GINT_TO_POINTER(1 + FOR_A_SCOPE));
    return index;
}

Block *f_divert(Lowering *l, Block *block)
{
    Block *previous = l->block;
    l->block = block ? block : list_new(l->context);
    return previous;
}

Block *f_open_if(Lowering *l, Expr *condition)
{
    if (!condition || expr_is_integer(condition, 1))
        return l->block;
    return f_divert(l, f_emit(l, stmt_if(condition, l->at))->body);
}

void f_fail_if(Lowering *l, Expr *condition, const char *message)
{
    if (condition && expr_is_integer(condition, 0))
        return;
    Block *outer = f_open_if(l, condition);
    f_emit(l, stmt_new(l->context, STMT_FAIL, l->at))->text = message;
    l->block = outer;
}

void f_open_region(Lowering *l, bool is_loop)
{
    Region *region = NEW(l->context, Region);
    *region = (Region){.outer = l->region, .is_loop = is_loop, .started_at = ++l->clock};
    l->region = region;
}

void f_open_passage(Lowering *l)
{
    f_open_region(l, false);
    l->region->is_passage = true;
}

void f_close_region(Lowering *l)
{
    l->region->is_merged = l->region->is_passage && !l->region->is_left;
    l->region->is_closed = true;
    l->region = l->region->outer;
}

void f_jump(Lowering *l, Label *label)
{
    if (!label->number)
        label->number = ++l->label_count;
    label->jumps++;
    for (Region *region = l->region; region && region != label->region; region = region->outer)
        region->is_left = true;
    f_emit(l, stmt_new(l->context, STMT_GOTO, l->at))->label = label->number;
}

void f_land(Lowering *l, const Label *label)
{
    if (label->number)
        f_emit(l, stmt_new(l->context, STMT_LABEL, l->at))->label = label->number;
}
