/* Proves that an array is scratch: that each read finds a value written earlier in its pass. */
#include "analysis/nest.h"

#include <isl/flow.h>
#include <isl/union_map.h>

enum { TIME_DEPTH = 2 * MAX_RANK + 3 };

typedef struct {
    Context *context;
    Var *array;
    isl_union_map *reads, *writes, *schedule;
    int serial;
    bool is_understood;
} Survey;

/* Where a statement stands: under which loops and conditions, and after what. */
typedef struct {
    Affine affine;
    Expr *condition;
    long steps[MAX_RANK + 1];
    int places[MAX_RANK + 2];
} Site;

static isl_map *time_of(const Site *site, int place)
{
    const Affine *affine = &site->affine;
    isl_map *time = isl_map_universe(isl_space_alloc(affine->isl, 0, affine->depth, TIME_DEPTH));
    for (int t = 0; t < TIME_DEPTH; t++) {
        int l = t / 2;
        if (t % 2 && l < affine->depth)
            time = (site->steps[l] > 0 ? isl_map_equate : isl_map_oppose)(time, isl_dim_in, l,
                                                                          isl_dim_out, t);
        else
            time = isl_map_fix_si(time, isl_dim_out, t,
                                  t % 2 || l > affine->depth ? 0
                                  : l < affine->depth        ? site->places[l]
                                                             : place);
    }
    return time;
}

static void add_access(Survey *survey, const Site *site, Expr *reference, bool is_write)
{
    const Affine *affine = &site->affine;
    bool is_exact = true;
    isl_set *domain = !is_write || !site->condition ? affine_may_hold(affine, site->condition)
                                                    : affine_condition(affine, site->condition);
    if (!domain)
        return;
    isl_map *access = affine_access(affine, reference, domain, &is_exact);
    if (is_write && !is_exact) {
        isl_map_free(access);
        return;
    }
    const char *name = context_printf(survey->context, "S%d", ++survey->serial);
    isl_union_map **accesses = is_write ? &survey->writes : &survey->reads;
    *accesses = isl_union_map_add_map(*accesses, isl_map_set_tuple_name(access, isl_dim_in, name));
    survey->schedule = isl_union_map_add_map(
        survey->schedule, isl_map_set_tuple_name(time_of(site, survey->serial), isl_dim_in, name));
}

static void survey_block(Survey *survey, Block *block, Site site);

static void add_reads(Survey *survey, const Site *site, Expr *expr)
{
    if (expr->kind == EXPR_SELECT) {
        Site then = *site, otherwise = *site;
        then.condition = both(site->condition, expr->operands[0]);
        otherwise.condition = both(site->condition, expr_unary(EXPR_NOT, expr->operands[0]));
        add_reads(survey, site, expr->operands[0]);
        add_reads(survey, &then, expr->operands[1]);
        add_reads(survey, &otherwise, expr->operands[2]);
        return;
    }
    for (int k = 0; k < expr->count; k++)
        add_reads(survey, site, expr->operands[k]);
    if (expr->kind == EXPR_LOAD && expr->var == survey->array)
        add_access(survey, site, expr, false);
}

/* The element that every path through the block stores, if it does so directly. */
static Expr *always_stored(const Block *block, const Var *array)
{
    FOR_EACH (Stmt, stmt, block) {
        if (stmt->kind == STMT_ASSIGN && stmt->target->var == array)
            return stmt->target;
        Expr *then = stmt->kind == STMT_IF ? always_stored(stmt->body, array) : NULL;
        Expr *otherwise = then ? always_stored(stmt->otherwise, array) : NULL;
        if (otherwise && expr_equal(then, otherwise))
            return then;
    }
    return NULL;
}

static void survey_branch(Survey *survey, Stmt *stmt, Site site)
{
    Site then = site, otherwise = site;
    then.condition = both(site.condition, stmt->value);
    otherwise.condition = both(site.condition, expr_unary(EXPR_NOT, stmt->value));
    survey_block(survey, stmt->body, then);
    survey_block(survey, stmt->otherwise, otherwise);
    Expr *first = always_stored(stmt->body, survey->array);
    Expr *second = always_stored(stmt->otherwise, survey->array);
    if (first && second && expr_equal(first, second))
        add_access(survey, &site, first, true);
}

static void survey_block(Survey *survey, Block *block, Site site)
{
    FOR_EACH (Stmt, stmt, block) {
        if (!stmt_mentions(stmt, survey->array))
            continue;
        Expr *read[] = {stmt->value, stmt->first, stmt->last};
        for (size_t k = 0; k < G_N_ELEMENTS(read); k++)
            if (read[k])
                add_reads(survey, &site, read[k]);
        if (stmt->kind == STMT_ASSIGN) {
            for (int d = 0; d < stmt->target->count; d++)
                add_reads(survey, &site, stmt->target->operands[d]);
            if (stmt->target->var == survey->array)
                add_access(survey, &site, stmt->target, true);
        } else if (stmt->kind == STMT_IF) {
            survey_branch(survey, stmt, site);
        } else if (stmt->kind == STMT_FOR && site.affine.depth < MAX_RANK) {
            Site inner = site;
            int l = inner.affine.depth++;
            inner.affine.indices[l] = stmt->var;
            inner.steps[l] = stmt->step;
            inner.places[l] = ++survey->serial;
            inner.condition = both(site.condition, loop_condition(stmt));
            survey_block(survey, stmt->body, inner);
        } else {
            survey->is_understood = false;
        }
    }
}

/* A scalar that the block sets once, outside its loops, is constant wherever it is used. */
static GPtrArray *varying_in(Context *context, Block *block)
{
    GPtrArray *varying = list_new(context), *seen = list_new(context);
    FOR_EACH (Stmt, stmt, block) {
        stmt_collect_reads(stmt, seen);
        if (stmt->kind != STMT_ASSIGN || !expr_is_scalar(stmt->target) ||
            !list_add_once(seen, stmt->target->var))
            stmt_collect_writes(stmt, varying);
    }
    return varying;
}

static bool is_covered(const Former *former, Block *block, Var *array)
{
    Context *context = former->context;
    isl_union_map *none = isl_union_map_empty_ctx(former->isl);
    Survey survey = {context,
                     array,
                     none,
                     isl_union_map_copy(none),
                     isl_union_map_copy(none),
                     .is_understood = true};
    Site site = {.affine = {former->isl, varying_in(context, block), list_new(context)}};
    survey_block(&survey, block, site);
    isl_ctx_reset_operations(former->isl);
    isl_union_access_info *info = isl_union_access_info_from_sink(survey.reads);
    info = isl_union_access_info_set_must_source(info, survey.writes);
    info = isl_union_access_info_set_schedule_map(info, survey.schedule);
    isl_union_flow *flow = isl_union_access_info_compute_flow(info);
    isl_union_map *exposed = isl_union_flow_get_may_no_source(flow);
    bool is_empty = isl_union_map_is_empty(exposed) == isl_bool_true;
    isl_union_map_free(exposed);
    isl_union_flow_free(flow);
    return is_empty && survey.is_understood;
}

static void find_index(Stmt *stmt, void *index)
{
    Var **wanted = index;
    if (stmt->kind == STMT_FOR && stmt->var == *wanted)
        *wanted = NULL;
}

static bool holds_loop(Block *block, Var *index)
{
    block_walk(block, find_index, (void *)&index);
    return !index;
}

/* Whether every read outside the loop over `index` is fed from its own part of the program. */
static bool reads_are_local(const Former *former, Block *block, Var *array, Var *index)
{
    Context *context = former->context;
    Block *run = list_new(context); /* simple statements and loops that rely on their neighbours */
    bool relies = false;
    FOR_EACH (Stmt, stmt, block) {
        if (stmt->kind == STMT_DECLARE || !stmt_mentions(stmt, array))
            continue;
        Block *alone = list_new(context);
        g_ptr_array_add(alone, stmt);
        bool has_loop = index && holds_loop(alone, index);
        bool is_local = !list_has(stmt_read_vars(context, stmt), array) ||
                        (stmt->kind == STMT_FOR && stmt->var == index);
        if (!is_local && stmt->body && !(stmt->value && expr_uses(stmt->value, array)))
            is_local = reads_are_local(former, stmt->body, array, has_loop ? index : NULL) &&
                       (!stmt->otherwise ||
                        reads_are_local(former, stmt->otherwise, array, has_loop ? index : NULL));
        if (has_loop && (!is_local || (relies && !is_covered(former, run, array))))
            return false;
        if (has_loop)
            g_ptr_array_set_size(run, 0);
        else
            g_ptr_array_add(run, stmt);
        relies = !has_loop && (relies || !is_local);
    }
    return !relies || is_covered(former, run, array);
}

bool is_scratch_in(const Nest *nest, Stmt *loop, Var *array)
{
    const Former *former = nest->former;
    if (program_parameter_of(former->program, array) &&
        program_parameter_of(former->program, array)->is_output)
        return false;
    GPtrArray *read_after = list_new(nest->context);
    block_collect_reads(nest->after, read_after);
    if (list_has(read_after, array))
        return false;
    Block *body = loop->body, *whole = list_new(nest->context);
    /* What stands under one branch needs no proof that the branch is taken. */
    for (Stmt *only = NULL;; body = only->body, only = NULL) {
        int count = 0;
        FOR_EACH (Stmt, stmt, body)
            if (stmt_mentions(stmt, array) && ++count)
                only = stmt;
        if (count == 1 && only->kind == STMT_FOR && expr_is_integer(only->first, 0) &&
            expr_is_integer(only->last, 0))
            continue;
        if (count != 1 || only->kind != STMT_IF || expr_uses(only->value, array))
            break;
        Stmt rest = *only;
        rest.body = whole;
        if (stmt_mentions(&rest, array))
            break;
    }
    g_ptr_array_add(whole, nest->root);
    return is_covered(former, body, array) && reads_are_local(former, whole, array, loop->var) &&
           reads_are_local(former, former->program->body, array, loop->var);
}
