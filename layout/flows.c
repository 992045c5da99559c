#include "layout/flows.h"

#include <string.h>

/* Only the likeliest few last users of an array are followed. */
enum { MOST_HOLDERS = 4, DEEPEST_REPEAT = 6 };

typedef struct {
    int count;
    struct Holder {
        int phase, since;
        double share;
    } of[MOST_HOLDERS];
} Holders;

typedef struct {
    const Arrays *arrays;
    Formulas *formulas;
    GHashTable *controls;
    Holders *holders; /* by array */
    int clock, depth;
    GPtrArray *flows;
    GHashTable *flow_by_key;
} Walk;

static int scaled(Walk *walk, int count, double share)
{
    return formula_apply(walk->formulas, YL_FORMULA_PRODUCT, count,
                         formula_constant(walk->formulas, share));
}

static void add_flow(Walk *walk, ArrayFlow flow)
{
    Context *context = walk->formulas->program->context;
    g_autofree char *key = g_strdup_printf("%d %d %d", flow.array, flow.from, flow.to);
    ArrayFlow *known = g_hash_table_lookup(walk->flow_by_key, key);
    if (known) {
        known->count = formula_apply(walk->formulas, YL_FORMULA_SUM, known->count, flow.count);
        return;
    }
    known = NEW(context, ArrayFlow);
    *known = flow;
    g_ptr_array_add(walk->flows, known);
    g_hash_table_insert(walk->flow_by_key, context_printf(context, "%s", key), known);
}

static void use_arrays(Walk *walk, Stmt *kernel, int count)
{
    g_autoptr(GPtrArray) vars = g_ptr_array_new();
    stmt_collect_reads(kernel, vars);
    stmt_collect_writes(kernel, vars);
    FOR_EACH (Var, var, vars) {
        const Array *array = arrays_find(walk->arrays, var);
        if (!array || var->is_pointwise)
            continue;
        Holders *holders = &walk->holders[array->number];
        for (int k = 0; k < holders->count; k++)
            if (holders->of[k].phase != kernel->phase)
                add_flow(walk, (ArrayFlow){array->number, holders->of[k].phase, kernel->phase,
                                           scaled(walk, count, holders->of[k].share)});
        *holders = (Holders){1, {{kernel->phase, ++walk->clock, 1}}};
    }
}

static void add_holder(Holders *holders, struct Holder holder)
{
    int least = 0;
    for (int k = 0; k < holders->count; k++) {
        if (holders->of[k].phase == holder.phase) {
            holders->of[k].share += holder.share;
            holders->of[k].since = MAX(holders->of[k].since, holder.since);
            return;
        }
        least = holders->of[k].share < holders->of[least].share ? k : least;
    }
    if (holders->count < MOST_HOLDERS)
        holders->of[holders->count++] = holder;
    else if (holders->of[least].share < holder.share)
        holders->of[least] = holder;
}

static void add_holders(Holders *into, const Holders *from, double share, int since)
{
    for (int k = 0; k < from->count; k++)
        if (from->of[k].since > since)
            add_holder(into, (struct Holder){from->of[k].phase, from->of[k].since,
                                             from->of[k].share * share});
}

static void walk_block(Walk *walk, Block *block, int count);

static void walk_branch(Walk *walk, Stmt *branch, int count)
{
    const Control *control = g_hash_table_lookup(walk->controls, branch);
    guint array_count = walk->arrays->list->len;
    Holders *outer = walk->holders;
    g_autofree Holders *taken = g_memdup2(outer, sizeof(Holders) * array_count);
    walk->holders = taken;
    walk_block(walk, branch->body, scaled(walk, count, control->likelihood));
    walk->holders = outer;
    walk_block(walk, branch->otherwise, scaled(walk, count, 1 - control->likelihood));
    for (guint a = 0; a < array_count; a++) {
        if (taken[a].count == outer[a].count &&
            memcmp(taken[a].of, outer[a].of, sizeof(struct Holder) * outer[a].count) == 0)
            continue;
        Holders merged = {0};
        add_holders(&merged, &taken[a], control->likelihood, 0);
        add_holders(&merged, &outer[a], 1 - control->likelihood, 0);
        outer[a] = merged;
    }
}

/* After many trips, an array that the loop uses at all was last used inside it. */
static void forget_before(Walk *walk, int since)
{
    for (guint a = 0; a < walk->arrays->list->len; a++) {
        Holders *holders = &walk->holders[a], inside = {0};
        double share = 0;
        for (int k = 0; k < holders->count; k++)
            share += holders->of[k].since > since ? holders->of[k].share : 0;
        if (share > 0) {
            add_holders(&inside, holders, 1 / share, since);
            *holders = inside;
        }
    }
}

/* The first trip takes its arrays from before the loop, and the others from the trip before. */
static void walk_loop(Walk *walk, Stmt *loop, int count)
{
    Formulas *formulas = walk->formulas;
    const Control *control = g_hash_table_lookup(walk->controls, loop);
    int all = formula_apply(formulas, YL_FORMULA_PRODUCT, count, control->trips);
    int first = formula_apply(formulas, YL_FORMULA_LEAST, count, all), since = walk->clock;
    walk->depth++;
    walk_block(walk, loop->body, first);
    forget_before(walk, since);
    if (walk->depth <= DEEPEST_REPEAT)
        walk_block(walk, loop->body, formula_apply(formulas, YL_FORMULA_DIFFERENCE, all, first));
    walk->depth--;
}

static void move_holders(Walk *walk, const Stmt *stmt)
{
    const Array *array = arrays_find(walk->arrays, stmt->var);
    const Array *other =
        stmt->other && stmt->kind != STMT_DECLARE ? arrays_find(walk->arrays, stmt->other) : NULL;
    if (!array)
        return;
    Holders before = walk->holders[array->number];
    walk->holders[array->number] = other ? walk->holders[other->number] : (Holders){0};
    if (other && stmt->kind == STMT_SWAP)
        walk->holders[other->number] = before;
}

static void walk_block(Walk *walk, Block *block, int count)
{
    FOR_EACH (Stmt, stmt, block) {
        StmtKind kind = stmt->kind;
        if (kind == STMT_KERNEL && stmt->phase)
            use_arrays(walk, stmt, count);
        else if (kind == STMT_IF)
            walk_branch(walk, stmt, count);
        else if (kind == STMT_FOR || kind == STMT_WHILE)
            walk_loop(walk, stmt, count);
        else if (kind == STMT_SWAP || kind == STMT_SHARE || kind == STMT_DECLARE ||
                 kind == STMT_RELEASE || kind == STMT_POP)
            move_holders(walk, stmt);
    }
}

GPtrArray *find_flows(Program *kernels, const Arrays *arrays, Formulas *formulas,
                      GHashTable *controls)
{
    Context *context = kernels->context;
    Walk walk = {.arrays = arrays,
                 .formulas = formulas,
                 .controls = controls,
                 .holders = NEW_ARRAY(context, Holders, arrays->list->len),
                 .flows = list_new(context),
                 .flow_by_key = name_table_new(context)};
    walk_block(&walk, kernels->body, formula_constant(formulas, 1));
    return walk.flows;
}
