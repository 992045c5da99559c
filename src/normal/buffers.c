/* A global that only serves each line or column of a grid in turn, as COMMON /WORK/ does, ends with
 * the leavings of the last. As an output it would tie the lines together, so it becomes a local. */
#include "normal/blocks.h"
#include "normal/coverage.h"
#include "normal/flat.h"
#include "normal/integers.h"
#include "normal/passes.h"

static int long_rank(const Var *array)
{
    int rank = 0;
    for (int d = 0; d < array->rank; d++)
        rank += !is_few(array->extents[d]);
    return rank;
}

static bool moves_through_larger_array(Stmt *loop, const Var *buffer)
{
    bool moves = false;
    FOR_EACH (Expr, element, stmt_elements(buffer->context, loop)) {
        if (element->var == buffer && is_steered_by(element, loop->var))
            return false;
        moves |= long_rank(element->var) > long_rank(buffer) && is_steered_by(element, loop->var);
    }
    return moves;
}

/* Whether it is used only in such loops, and no value passes between their iterations. */
static bool is_refilled(isl_ctx *isl, Block *block, Var *buffer, bool is_in_sweep)
{
    if (is_in_sweep && reads_are_covered(isl, block, buffer))
        return true;
    for (guint k = 0; block && k < block->len; k++) {
        Stmt *stmt = block->pdata[k];
        if (!stmt_mentions(stmt, buffer))
            continue;
        bool sweeps = stmt->kind == STMT_FOR && !stmt->is_time_loop &&
                      moves_through_larger_array(stmt, buffer);
        if (!stmt->body || (stmt->value && expr_uses(stmt->value, buffer)) ||
            (is_in_sweep && stmt_is_loop(stmt) && !sweeps) ||
            !is_refilled(isl, stmt->body, buffer, is_in_sweep || sweeps) ||
            (stmt->otherwise && !is_refilled(isl, stmt->otherwise, buffer, is_in_sweep)))
            return false;
    }
    return true;
}

void localise_line_buffers(Program *program, bool has_named_controls)
{
    Context *context = program->context;
    isl_ctx *isl = affine_isl_new(context);
    g_autoptr(Tally) reads = block_reads(program->body);
    FOR_EACH_REVERSED (Parameter, parameter, program->parameters) {
        Var *array = parameter->var;
        if (!parameter->is_global || !array->rank || !parameter->is_output ||
            !tally_count(reads, array) || (parameter->is_control && has_named_controls) ||
            !is_refilled(isl, program->body, array, false))
            continue;
        g_ptr_array_remove_index(program->parameters, parameter_at);
        g_ptr_array_insert(program->body, 0, stmt_on(STMT_DECLARE, array, NULL, array->at));
        program_note(
            program, array->at, "scratch",
            context_printf(context,
                           "`%s` is refilled for each line of a grid, so it is no input or output",
                           array->name));
    }
}
