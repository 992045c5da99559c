/* Variables are eliminated one by one, which gives the exact cost of completing any partial
 * assignment. Where a table would grow too large it is split (Dechter's mini-buckets), and gives a
 * lower bound instead. A beam search on these costs then lists the cheapest assignments; they are
 * proved so if everything that fell off the beam was bounded to cost no less. */
#include "layout/selection.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { WIDEST_SCOPE = 18, LARGEST_TABLE = 1 << 16, WIDEST_BEAM = 1 << 14 };
/* In table entries visited, so that the same question always gets the same answer. */
#define ELIMINATION_STEPS 4e7
#define SEARCH_STEPS_PER_VARIABLE 5e5

typedef struct {
    int count;
    int scope[WIDEST_SCOPE];
    long strides[WIDEST_SCOPE];
    double *costs;
} Table;

struct Selection {
    Context *context;
    int count;
    const int *sizes;
    GHashTable *tables_by_pair;
    GPtrArray *tables;    /* those not yet in a bucket */
    int *order;           /* of elimination */
    GPtrArray **buckets;  /* by variable: the tables that it was eliminated from */
    GPtrArray **messages; /* by variable: those that took their place */
};

static Table *table_over(const Selection *selection, const int *scope, int count)
{
    Table *table = NEW(selection->context, Table);
    long entries = 1;
    table->count = count;
    for (int k = count - 1; k >= 0; k--) {
        table->scope[k] = scope[k];
        table->strides[k] = entries;
        entries *= selection->sizes[scope[k]];
    }
    table->costs = NEW_ARRAY(selection->context, double, entries);
    return table;
}

Selection *selection_new(Context *context, int count, const int *domain_sizes)
{
    Selection *selection = NEW(context, Selection);
    *selection = (Selection){.context = context,
                             .count = count,
                             .sizes = domain_sizes,
                             .tables_by_pair = name_table_new(context),
                             .tables = list_new(context),
                             .order = NEW_ARRAY(context, int, count),
                             .buckets = NEW_ARRAY(context, GPtrArray *, count),
                             .messages = NEW_ARRAY(context, GPtrArray *, count)};
    for (int variable = 0; variable < count; variable++)
        g_ptr_array_add(selection->tables, table_over(selection, &variable, 1));
    return selection;
}

double *selection_costs(Selection *selection, int variable)
{
    return ((Table *)selection->tables->pdata[variable])->costs;
}

double *selection_pair_costs(Selection *selection, int low, int high)
{
    char *key = context_printf(selection->context, "%d %d", low, high);
    Table *table = g_hash_table_lookup(selection->tables_by_pair, key);
    if (!table) {
        table = table_over(selection, (int[]){low, high}, 2);
        g_hash_table_insert(selection->tables_by_pair, key, table);
        g_ptr_array_add(selection->tables, table);
    }
    return table->costs;
}

static long stride_of(const Table *table, int variable)
{
    for (int k = 0; k < table->count; k++)
        if (table->scope[k] == variable)
            return table->strides[k];
    return 0;
}

static const double *entry_of(const Table *table, const short *values)
{
    const double *entry = table->costs;
    for (int k = 0; k < table->count; k++)
        entry += table->strides[k] * values[table->scope[k]];
    return entry;
}

/* The sum of `tables` for each value of `variable`, which `values` holds as 0. */
static void sum_along(const GPtrArray *tables, const short *values, int variable, int size,
                      double *sums)
{
    memset(sums, 0, sizeof(double) * size);
    FOR_EACH (Table, table, tables) {
        const double *entry = entry_of(table, values);
        long stride = stride_of(table, variable);
        for (int value = 0; value < size; value++)
            sums[value] += entry[value * stride];
    }
}

/* Some tables of a bucket, and the other variables that they hold. */
typedef struct {
    GPtrArray *tables;
    Table others;
} Part;

static bool add_to_part(const Selection *selection, Part *part, Table *table, int variable)
{
    Table others = part->others;
    for (int k = 0; k < table->count; k++) {
        if (table->scope[k] == variable || stride_of(&others, table->scope[k]))
            continue;
        if (others.count == WIDEST_SCOPE)
            return false;
        others.strides[others.count] = 1;
        others.scope[others.count++] = table->scope[k];
    }
    double entries = 1;
    for (int k = 0; k < others.count; k++)
        entries *= selection->sizes[others.scope[k]];
    double affordable = ELIMINATION_STEPS / selection->count / selection->sizes[variable];
    bool grows = part->tables->len && others.count > MAX(part->others.count, 2);
    if (grows && entries > fmin(LARGEST_TABLE, affordable))
        return false;
    part->others = others;
    g_ptr_array_add(part->tables, table);
    return true;
}

static Table *minimise(const Selection *selection, const Part *part, int variable)
{
    int size = selection->sizes[variable];
    Table *message = table_over(selection, part->others.scope, part->others.count);
    g_autofree short *values = g_new0(short, selection->count);
    g_autofree double *sums = g_new(double, size);
    for (double *entry = message->costs;; entry++) {
        sum_along(part->tables, values, variable, size, sums);
        *entry = sums[0];
        for (int value = 1; value < size; value++)
            *entry = MIN(*entry, sums[value]);
        int k = message->count - 1;
        while (k >= 0 && ++values[message->scope[k]] == selection->sizes[message->scope[k]])
            values[message->scope[k--]] = 0;
        if (k < 0)
            return message;
    }
}

static int compare_scopes(const void *a, const void *b)
{
    return (*(Table *const *)b)->count - (*(Table *const *)a)->count;
}

static void eliminate(Selection *selection, int variable)
{
    Context *context = selection->context;
    GPtrArray *bucket = selection->buckets[variable] = list_new(context);
    GPtrArray *parts = list_new(context);
    for (guint k = selection->tables->len; k--;)
        if (stride_of(selection->tables->pdata[k], variable))
            g_ptr_array_add(bucket, g_ptr_array_remove_index(selection->tables, k));
    g_ptr_array_sort(bucket, compare_scopes);
    FOR_EACH (Table, table, bucket)
        for (guint k = 0;; k++) {
            if (k == parts->len) {
                Part *part = NEW(context, Part);
                part->tables = list_new(context);
                g_ptr_array_add(parts, part);
            }
            if (add_to_part(selection, parts->pdata[k], table, variable))
                break;
        }
    selection->messages[variable] = list_new(context);
    FOR_EACH (Part, part, parts)
        g_ptr_array_add(selection->messages[variable], minimise(selection, part, variable));
    g_ptr_array_extend(selection->tables, selection->messages[variable], NULL, NULL);
}

/* The variable not yet eliminated that has the fewest neighbours. */
static int next_to_eliminate(const Selection *selection, bool *adjacent)
{
    int count = selection->count, best = -1;
    g_autofree int *degrees = g_new0(int, count);
    for (int pass = 0; pass < 2; pass++) /* the second clears what the first marked */
        FOR_EACH (Table, table, selection->tables)
            for (int a = 0; a < table->count; a++)
                for (int b = 0; b < table->count; b++) {
                    bool *mark = &adjacent[(long)table->scope[a] * count + table->scope[b]];
                    degrees[table->scope[a]] += !*mark && !pass;
                    *mark = !pass;
                }
    for (int variable = count - 1; variable >= 0; variable--)
        if (!selection->buckets[variable] && (best < 0 || degrees[variable] < degrees[best]))
            best = variable;
    return best;
}

/* A partial assignment with one more value. */
typedef struct {
    double bound;
    int parent, value;
} Child;

typedef struct {
    const Selection *selection;
    int width, count;
    short *values; /* [count][variable] */
    Child *children;
    int child_count;
    double least_dropped;
} Beam;

static int compare_children(const void *a, const void *b)
{
    const Child *left = a, *right = b;
    if (left->bound != right->bound)
        return left->bound < right->bound ? -1 : 1;
    return left->parent != right->parent ? left->parent - right->parent
                                         : left->value - right->value;
}

/* Returns the bound from which no more children are wanted. */
static double narrow(Beam *beam)
{
    qsort(beam->children, beam->child_count, sizeof(Child), compare_children);
    if (beam->child_count <= beam->width)
        return INFINITY;
    beam->child_count = beam->width;
    beam->least_dropped = fmin(beam->least_dropped, beam->children[beam->width].bound);
    return beam->children[beam->width].bound;
}

static void extend(Beam *beam, int variable)
{
    const Selection *selection = beam->selection;
    int size = selection->sizes[variable];
    size_t count = selection->count;
    g_autofree double *sums = g_new(double, size);
    g_autofree Child *parents = g_memdup2(beam->children, sizeof(Child) * beam->count);
    double limit = INFINITY;
    beam->child_count = 0;
    for (int parent = 0; parent < beam->count; parent++) {
        const short *values = beam->values + parent * count;
        double bound = parents[parent].bound;
        FOR_EACH (Table, message, selection->messages[variable])
            bound -= *entry_of(message, values);
        sum_along(selection->buckets[variable], values, variable, size, sums);
        for (int value = 0; value < size; value++) {
            if (bound + sums[value] < limit)
                beam->children[beam->child_count++] = (Child){bound + sums[value], parent, value};
            if (beam->child_count == 2 * beam->width)
                limit = narrow(beam);
        }
    }
    narrow(beam);
    g_autofree short *old = beam->values;
    beam->count = beam->child_count;
    beam->values = g_new(short, beam->count *count);
    for (int k = 0; k < beam->count; k++) {
        memcpy(beam->values + k * count, old + beam->children[k].parent * count,
               sizeof(short) * count);
        beam->values[k * count + variable] = (short)beam->children[k].value;
    }
}

/* Returns how many of the assignments that it leaves in `found` are proved to be the cheapest. */
static int search(const Selection *selection, int width, int wanted, GPtrArray *found)
{
    g_autofree Child *children = g_new0(Child, 2 * (size_t)width);
    Beam beam = {selection, width, 1, g_new0(short, selection->count + 1), children, 0, INFINITY};
    FOR_EACH (Table, constant, selection->tables)
        children[0].bound += constant->costs[0];
    for (int k = selection->count - 1; k >= 0; k--)
        extend(&beam, selection->order[k]);

    int proved = beam.least_dropped == INFINITY ? wanted : 0;
    g_ptr_array_set_size(found, 0);
    for (int k = 0; k < MIN(beam.count, wanted); k++) {
        int *values = NEW_ARRAY(selection->context, int, selection->count);
        for (int variable = 0; variable < selection->count; variable++)
            values[variable] = beam.values[k * selection->count + variable];
        g_ptr_array_add(found, values);
        proved += children[k].bound <= beam.least_dropped + 1e-9 * fabs(beam.least_dropped);
    }
    g_free(beam.values);
    return proved;
}

double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

GPtrArray *selection_solve(Selection *selection, int wanted, double deadline, bool *is_exact)
{
    int largest = 1;
    g_autofree bool *adjacent = g_new0(bool, (size_t)selection->count * selection->count);
    for (int k = 0; k < selection->count; k++) {
        selection->order[k] = next_to_eliminate(selection, adjacent);
        eliminate(selection, selection->order[k]);
        largest = MAX(largest, selection->sizes[k]);
    }
    GPtrArray *found = list_new(selection->context);
    double widest =
        fmin(WIDEST_BEAM, SEARCH_STEPS_PER_VARIABLE / (largest + selection->count / 8.0));
    int width = 2 * wanted, proved = search(selection, width, wanted, found);
    while (proved < wanted && (width *= 4) <= widest && processor_seconds() < deadline)
        proved = search(selection, width, wanted, found);
    *is_exact = proved > 0;
    return found;
}
