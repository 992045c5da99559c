#include "layout/script.h"

#include "analysis/rewrites/dealt.h"
#include "ir/mesh.h"
#include "layout/description.h"

YlAction *script_add(Script *script, YlActionKind kind, const Stmt *stmt, int count)
{
    YlAction action = {kind, stmt->phase, count, .array = YL_NO_ARRAY, .other = YL_NO_ARRAY};
    g_array_append_val(script->actions, action);
    return &g_array_index(script->actions, YlAction, script->actions->len - 1);
}

static int number_of(const Script *script, const Var *var)
{
    const Array *array = var ? arrays_find(script->arrays, var) : NULL;
    return array ? array->number : YL_NO_ARRAY;
}

static void add_on(Script *script, YlActionKind kind, const Stmt *stmt, int count, const Var *array,
                   const Var *other)
{
    if (number_of(script, array) == YL_NO_ARRAY)
        return;
    YlAction *action = script_add(script, kind, stmt, count);
    action->array = number_of(script, array);
    action->other = number_of(script, other);
}

static void add_launch(Script *script, Stmt *stmt, int count)
{
    Formulas *formulas = script->formulas;
    Context *context = formulas->program->context;
    const Kernel *kernel = stmt->kernel;
    GPtrArray *ports = kernel_ports(context, stmt);
    if (kernel->home)
        g_ptr_array_add(ports, kernel_port_of(stmt, kernel->home, PORT_READ));
    int *next = NEW_ARRAY(context, int, 2 * MAX_RANK + ports->len * (1 + 2 * MAX_RANK));
    YlAction *action = script_add(script, YL_ACT_LAUNCH, stmt, count);
    action->kernel = describe_kernel(context, script->arrays, stmt, ports);
    action->operands = next;
    for (int l = 0; l < kernel->loop_count; l++) {
        *next++ = formula_of_place(formulas, kernel->loops[l].first);
        *next++ = formula_of_place(formulas, kernel->loops[l].last);
    }
    FOR_EACH (Port, port, ports) {
        *next++ = number_of(script, port->array);
        for (const Subscript *s = port->subscripts; s < port->subscripts + port->array->rank; s++) {
            *next++ = formula_of_place(formulas, s->base);
            *next++ = s->wraps ? formula_of_place(formulas, s->period) : 0;
        }
    }
    action->operand_count = (int)(next - action->operands);
}

static void add_whole_arrays(Script *script, Stmt *stmt, int count)
{
    Context *context = script->formulas->program->context;
    GPtrArray *vars = stmt_read_vars(context, stmt), *written = stmt_written_vars(context, stmt);
    stmt_collect_writes(stmt, vars);
    FOR_EACH (Var, var, vars)
        add_on(script, is_dealt(stmt) ? YL_ACT_SLABS : YL_ACT_WHOLE, stmt, count, var,
               list_has(written, var) ? var : NULL);
}

/* A scatter takes its values from the kernel as a sum would. */
static void add_mapped(Script *script, Stmt *stmt, int count)
{
    if (stmt->mode > INDIRECT_TAKE)
        add_on(script, YL_ACT_SUM, stmt, count, stmt->other, NULL);
    YlAction *action = script_add(script, YL_ACT_MAPPED, stmt, count);
    action->array = number_of(script, stmt->other);
    action->other = number_of(script, stmt->var);
    action->trips = formula_constant(script->formulas, stmt->mesh->dimension);
}

static void add_indirect(Script *script, Stmt *stmt, int count)
{
    YlAction *action = script_add(script, YL_ACT_INDIRECT, stmt, count);
    action->array = number_of(script, stmt->where);
    action->other = number_of(script, stmt->var);
    action->values = number_of(script, stmt->other);
    action->trips = formula_constant(script->formulas, stmt->mode);
}

void script_add_stmt(Script *script, Stmt *stmt, int count)
{
    static const YlActionKind plain[] = {
        [STMT_DECLARE] = YL_ACT_DECLARE, [STMT_RELEASE] = YL_ACT_RELEASE, [STMT_SWAP] = YL_ACT_SWAP,
        [STMT_SHARE] = YL_ACT_SHARE,     [STMT_PUSH] = YL_ACT_PUSH,       [STMT_POP] = YL_ACT_POP};
    StmtKind kind = stmt->kind;
    if (kind == STMT_KERNEL)
        add_launch(script, stmt, count);
    else if (kind == STMT_ASSIGN && expr_is_element(stmt->value))
        add_on(script, YL_ACT_COLLECTIVE, stmt, count, stmt->value->var, NULL);
    else if (kind == STMT_SETTLE)
        script_add(script, YL_ACT_COLLECTIVE, stmt, count);
    else if (kind == STMT_REDUCE)
        add_on(script, stmt->reduction == EXPR_ADD ? YL_ACT_SUM : YL_ACT_EXTREME, stmt, count,
               stmt->other, NULL);
    else if (kind == STMT_WHOLE)
        add_whole_arrays(script, stmt, count);
    else if (kind == STMT_INDIRECT && stmt->mesh)
        add_mapped(script, stmt, count);
    else if (kind == STMT_INDIRECT)
        add_indirect(script, stmt, count);
    else if (kind < G_N_ELEMENTS(plain) && plain[kind])
        add_on(script, plain[kind], stmt, count, stmt->var, stmt->other);
}

void script_close(Script *script, guint head)
{
    guint length = script->actions->len - head - 1;
    g_array_index(script->actions, YlAction, head).length = (int)length;
    if (!length)
        g_array_set_size(script->actions, head);
}
