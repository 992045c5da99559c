#include "schedule/records.h"

#include "ad/reverse.h"

static bool find_path(const Block *block, GPtrArray *loops)
{
    for (guint k = 0; block && k < block->len; k++) {
        Stmt *stmt = block->pdata[k];
        bool is_loop = stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE;
        if (!is_loop && stmt->kind != STMT_IF)
            continue;
        if (!stmt->is_time_loop && !find_path(stmt->body, loops) &&
            !find_path(stmt->otherwise, loops))
            continue;
        if (is_loop)
            g_ptr_array_insert(loops, 0, stmt);
        return true;
    }
    return false;
}

GPtrArray *loops_to_time_loop(const Program *program)
{
    GPtrArray *loops = list_new(program->context);
    find_path(program->body, loops);
    return loops;
}

Block *block_with(Block *block, const Stmt *wanted)
{
    if (!block || list_has(block, wanted))
        return block;
    FOR_EACH (Stmt, stmt, block) {
        Block *found = stmt->kernel ? NULL : block_with(stmt->body, wanted);
        if (found || (found = block_with(stmt->otherwise, wanted)))
            return found;
    }
    return NULL;
}

Expr *record_of(Stmt *stmt, Expr *reference, int d)
{
    Expr *subscript = reference->operands[d];
    if (!stmt->kernel)
        return expr_reads_array(subscript) ? NULL : subscript;
    subscript = unpinned(stmt->kernel, subscript);
    bool varies = expr_uses_any(subscript, stmt_written_vars(subscript->context, stmt));
    return varies || expr_reads_array(subscript) ? NULL : subscript;
}

/* Visits the statements above the kernels, and each kernel or replicated nest as a whole. */
static void walk_leaves(Block *block, StmtVisit *visit, void *data)
{
    for (guint k = 0; block && k < block->len; k++) {
        Stmt *stmt = block->pdata[k];
        visit(stmt, data);
        if (!stmt->kernel && stmt->kind != STMT_WHOLE) {
            walk_leaves(stmt->body, visit, data);
            walk_leaves(stmt->otherwise, visit, data);
        }
    }
}

static Stmt leaf_of(const Stmt *stmt)
{
    Stmt leaf = *stmt;
    if (!stmt->kernel && stmt->kind != STMT_WHOLE)
        leaf.body = leaf.otherwise = NULL;
    return leaf;
}

static GPtrArray *references_in(Stmt *stmt, const Var *array)
{
    GPtrArray *references = list_new(array->context);
    FOR_EACH (Expr, element, stmt_elements(array->context, stmt))
        if (element->var == array)
            g_ptr_array_add(references, element);
    if (stmt->kernel && stmt->kernel->home && stmt->kernel->home->var == array)
        g_ptr_array_add(references, stmt->kernel->home);
    return references;
}

typedef struct {
    Context *context;
    GPtrArray *changed, *assigned; /* scalars: by the loop, and so far in its pass */
    GPtrArray *clocks;             /* those that follow from the pass */
} Clocks;

/* A scalar that a pass reads before it assigns it counts from pass to pass. */
static void find_clocks(Stmt *stmt, void *data)
{
    Clocks *found = data;
    Stmt leaf = leaf_of(stmt);
    bool follows = false;
    FOR_EACH (Var, var, stmt_read_vars(found->context, &leaf)) {
        if (!stmt->kernel && list_has(found->changed, var) && !list_has(found->assigned, var) &&
            !var->rank)
            list_add_once(found->clocks, var);
        follows |= list_has(found->clocks, var);
    }
    FOR_EACH (Var, var, stmt_written_vars(found->context, &leaf)) {
        list_add_once(found->assigned, var);
        if (follows && !var->rank && !stmt->kernel)
            list_add_once(found->clocks, var);
    }
}

typedef struct {
    const Var *array;
    const Clocks *clocks;
    unsigned timed, spanned; /* a bit a dimension */
} Survey;

static void survey_dimensions(Stmt *stmt, void *data)
{
    Survey *survey = data;
    Stmt leaf = leaf_of(stmt);
    FOR_EACH (Expr, reference, references_in(&leaf, survey->array))
        for (int d = 0; d < reference->count; d++) {
            Expr *subscript = reference->operands[d];
            subscript = stmt->kernel ? unpinned(stmt->kernel, subscript) : subscript;
            if (expr_uses_any(subscript, survey->clocks->clocks))
                survey->timed |= 1U << d;
            else if (expr_uses_any(subscript, survey->clocks->changed))
                survey->spanned |= 1U << d;
        }
}

static void survey_loop(Stmt *loop, Survey *survey)
{
    Context *context = survey->array->context;
    Clocks clocks = {context, stmt_written_vars(context, loop), list_new(context),
                     list_new(context)};
    if (loop->var)
        g_ptr_array_add(clocks.clocks, loop->var);
    walk_leaves(loop->body, find_clocks, &clocks);
    survey->clocks = &clocks;
    walk_leaves(loop->body, survey_dimensions, survey);
    survey->clocks = NULL;
}

static void survey_over_records(Stmt *stmt, void *survey)
{
    if (stmt->is_over_records)
        survey_loop(stmt, survey);
}

int record_dimension(const Program *program, const Var *array)
{
    GPtrArray *loops = loops_to_time_loop(program);
    Survey survey = {.array = array};
    if (loops->len)
        survey_loop(loops->pdata[loops->len - 1], &survey);
    if (!survey.timed)
        walk_leaves(program->body, survey_over_records, &survey);
    return g_bit_nth_lsf(survey.timed & ~survey.spanned, -1);
}

typedef struct {
    Var *array;
    int dimension;
    GPtrArray *records;
    RecordUse use;
} Tally;

static bool takes_records(const Stmt *stmt)
{
    return stmt->kernel || (stmt->kind == STMT_ASSIGN && expr_is_scalar(stmt->target) &&
                            expr_is_element(stmt->value));
}

/* An array that is observed is not streamed, so showing it to its observer is no obstacle. */
static void note_use(Stmt *stmt, void *data)
{
    Tally *tally = data;
    Stmt leaf = leaf_of(stmt);
    GPtrArray *references = references_in(&leaf, tally->array);
    if (stmt->kind == STMT_OBSERVE || (!references->len && !stmt_mentions(&leaf, tally->array)))
        return;
    tally->use.is_read |= list_has(stmt_read_vars(tally->array->context, &leaf), tally->array);
    bool is_obstacle = !takes_records(stmt);
    FOR_EACH (Expr, reference, references) {
        Expr *record = is_obstacle ? NULL : record_of(stmt, reference, tally->dimension);
        is_obstacle = !record;
        if (record && !g_ptr_array_find_with_equal_func(tally->records, record, expr_same, NULL))
            g_ptr_array_add(tally->records, record);
    }
    if (is_obstacle)
        g_ptr_array_add(tally->use.obstacles, stmt);
}

RecordUse record_use(Block *body, Var *array, int d)
{
    Context *context = array->context;
    Tally tally = {array, d, .use.obstacles = list_new(context)};
    FOR_EACH (Stmt, stmt, body) {
        Block *alone = list_new(context);
        g_ptr_array_add(alone, stmt);
        tally.records = list_new(context);
        walk_leaves(alone, note_use, &tally);
        tally.use.most_at_once = MAX(tally.use.most_at_once, tally.records->len);
    }
    return tally.use;
}
