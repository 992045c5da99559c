#include "ir/verify.h"

typedef struct {
    const Program *program;
    Form form;
    GHashTable *seen;    /* statements */
    GHashTable *labels;  /* numbers */
    GHashTable *indices; /* of every STMT_FOR */
    GHashTable *open;    /* the indices of the loops around the statement */
    GHashTable *alive;   /* parameters, and the arrays declared so far */
    Position at;
    const char *fault;
} Verifier;

static void require(Verifier *verifier, bool holds, const char *subject, const char *fault)
{
    Position at = verifier->at;
    if (!holds && !verifier->fault)
        verifier->fault = context_printf(verifier->program->context, "%s:%d: %s %s",
                                         at.file ? at.file : "?", at.line, subject, fault);
}

static void verify_array(Verifier *verifier, const Var *array)
{
    require(verifier, array->rank > 0, array->name, "is not an array");
    require(verifier, g_hash_table_contains(verifier->alive, array), array->name,
            "is used before its declaration");
}

static void verify_load(Verifier *verifier, const Expr *load)
{
    const Var *var = load->var;
    require(verifier, load->count == var->rank, var->name, "has the wrong number of subscripts");
    require(verifier, load->type == var->type, var->name, "is loaded as another type");
    for (int d = 0; d < load->count; d++)
        require(verifier, !type_is_real(load->operands[d]->type), var->name,
                "has a real subscript");
    if (var->rank)
        verify_array(verifier, var);
    require(verifier,
            !g_hash_table_contains(verifier->indices, var) ||
                g_hash_table_contains(verifier->open, var),
            var->name, "is used outside its loop");
}

static void verify_expr(Verifier *verifier, const Expr *expr)
{
    ExprKind kind = expr->kind;
    if (kind == EXPR_LOAD)
        verify_load(verifier, expr);
    bool needs_integers = kind == EXPR_REM || kind == EXPR_WRAP || kind == EXPR_BIT_NOT ||
                          (kind >= EXPR_BIT_AND && kind <= EXPR_SHIFT_RIGHT);
    require(verifier, !needs_integers || !type_is_real(expr->type), "an integer operator",
            "has real operands");
    for (int k = 0; k < expr->count; k++)
        verify_expr(verifier, expr->operands[k]);
}

static void verify_slot(Expr **slot, void *verifier)
{
    verify_expr(verifier, *slot);
}

static void verify_extents(Verifier *verifier, const Var *array)
{
    for (int d = 0; d < array->rank; d++) {
        const Expr *extent = array->extents[d];
        require(verifier, extent || verifier->form == FORM_SOURCE, array->name, "lacks an extent");
        require(verifier, !extent || !type_is_real(extent->type), array->name, "has a real extent");
        if (extent)
            verify_expr(verifier, extent);
    }
}

static void verify_target(Verifier *verifier, const Expr *target)
{
    require(verifier, target->kind == EXPR_LOAD, "a target", "is not a variable");
    if (target->kind == EXPR_LOAD)
        require(verifier, !g_hash_table_contains(verifier->indices, target->var), target->var->name,
                "is a loop's index, and is assigned");
}

static void verify_call(Verifier *verifier, const HostCall *host)
{
    FOR_EACH (HostArgument, argument, host->arguments) {
        if (argument->array)
            verify_array(verifier, argument->array);
        else if (argument->is_written)
            verify_target(verifier, argument->value);
    }
}

static void verify_own(Verifier *verifier, Stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_ASSIGN:
        verify_target(verifier, stmt->target);
        require(verifier, stmt->target->type == stmt->value->type, "an assignment", "mixes types");
        break;
    case STMT_FOR:
        require(verifier, stmt->step != 0, stmt->var->name, "has a step of zero");
        require(verifier, stmt->var->type <= TYPE_LONG && !stmt->var->rank, stmt->var->name,
                "is not a signed integer");
        break;
    case STMT_DECLARE:
        verify_extents(verifier, stmt->var);
        g_hash_table_add(verifier->alive, stmt->var);
        break;
    case STMT_SWAP:
        verify_array(verifier, stmt->var);
        verify_array(verifier, stmt->other);
        require(verifier,
                stmt->var->rank == stmt->other->rank && stmt->var->type == stmt->other->type,
                stmt->var->name, "is swapped with an array of another shape");
        break;
    case STMT_HOST:
        verify_call(verifier, stmt->host);
        break;
    case STMT_LABEL:
    case STMT_GOTO:
        require(verifier, verifier->form == FORM_SOURCE, "a jump", "is left in the normal form");
        require(verifier, g_hash_table_contains(verifier->labels, GINT_TO_POINTER(stmt->label)),
                "a jump", "has no label");
        break;
    default:
        require(verifier, stmt->kind < STMT_KERNEL, "a statement", "belongs among the kernels");
    }
}

static void verify_block(Verifier *verifier, const Block *block)
{
    FOR_EACH (Stmt, stmt, block) {
        verifier->at = stmt->at;
        require(verifier, g_hash_table_add(verifier->seen, stmt), "a statement",
                "stands in two places");
        stmt_slots(stmt, verify_slot, verifier);
        verify_own(verifier, stmt);
        if (stmt->kind == STMT_FOR)
            require(verifier, g_hash_table_add(verifier->open, stmt->var), stmt->var->name,
                    "is the index of two nested loops");
        if (stmt->body)
            verify_block(verifier, stmt->body);
        if (stmt->otherwise)
            verify_block(verifier, stmt->otherwise);
        if (stmt->kind == STMT_FOR)
            g_hash_table_remove(verifier->open, stmt->var);
    }
}

static void survey(Stmt *stmt, void *data)
{
    Verifier *verifier = data;
    verifier->at = stmt->at;
    if (stmt->kind == STMT_FOR)
        g_hash_table_add(verifier->indices, stmt->var);
    if (stmt->kind == STMT_LABEL)
        require(verifier, g_hash_table_add(verifier->labels, GINT_TO_POINTER(stmt->label)),
                "a label", "stands in two places");
}

const char *program_fault(const Program *program, Form form)
{
    Context *context = program->context;
    Verifier verifier = {.program = program,
                         .form = form,
                         .seen = table_new(context),
                         .labels = table_new(context),
                         .indices = table_new(context),
                         .open = table_new(context),
                         .alive = table_new(context)};
    block_walk(program->body, survey, &verifier);
    FOR_EACH (Parameter, parameter, program->parameters) {
        verifier.at = parameter->var->at;
        g_hash_table_add(verifier.alive, parameter->var);
        verify_extents(&verifier, parameter->var);
    }
    verify_block(&verifier, program->body);
    return verifier.fault;
}
