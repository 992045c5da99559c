/* #pragma yaolayout distribute a(block, *), b(block(4), block) */
#include "frontend/c/lower.h"

#include <string.h>

#define USAGE "write: #pragma yaolayout distribute a(block, *), or block(4) for four ranks"

typedef struct {
    const char *name;
    const Symbol *function; /* NULL for a global */
    Store *store;
} Alias;

void note_alias(Lowering *l, const char *name, bool is_global, Store *store)
{
    if (l->syntax->pragmas->len == 0 || store->kind != STORE_MEMORY)
        return;
    Alias *alias = NEW(l->context, Alias);
    *alias = (Alias){name,
                     is_global  ? NULL
                     : l->frame ? l->frame->function
                                : l->syntax->entry,
                     store};
    g_ptr_array_add(l->aliases, alias);
}

/* A name is that of the function around the pragma, else a global, else of the next function. */
static int distance(const Alias *alias, Position at)
{
    const Symbol *function = alias->function;
    if (!function)
        return 1;
    if (strcmp(function->at.file, at.file) != 0 || function->definition->last_line < at.line)
        return G_MAXINT;
    return function->at.line <= at.line ? 0 : 1 + function->at.line - at.line;
}

static void collect_arrays(Lowering *l, Store *store, GPtrArray *arrays)
{
    GPtrArray *leaves = list_new(l->context);
    collect_leaves(store, leaves);
    FOR_EACH (Store, leaf, leaves) {
        Store *behind = leaf->var ? NULL : rows_target_of(l, leaf);
        if (behind)
            collect_arrays(l, behind, arrays);
        else if (leaf->var && leaf->var->rank > 0)
            list_add_once(arrays, leaf->var);
    }
}

static GPtrArray *arrays_named(Lowering *l, const char *name)
{
    int nearest = G_MAXINT - 1;
    FOR_EACH (Alias, alias, l->aliases)
        if (strcmp(alias->name, name) == 0)
            nearest = MIN(nearest, distance(alias, l->at));
    GPtrArray *arrays = list_new(l->context), *used = list_new(l->context);
    FOR_EACH (Alias, alias, l->aliases)
        if (strcmp(alias->name, name) == 0 && distance(alias, l->at) == nearest)
            collect_arrays(l, alias->store, arrays);
    if (arrays->len == 0)
        REFUSE(l, "put the pragma in the function that declares the array",
               "'%s' is not an array that the model uses here", name);
    /* Loops that were lowered more than once have left arrays that are not in the program. */
    block_collect_reads(l->program->body, used);
    block_collect_writes(l->program->body, used);
    FOR_EACH_REVERSED (Var, array, arrays)
        if (!list_has(used, array))
            g_ptr_array_remove_index(arrays, array_at);
    return arrays;
}

static int read_dimensions(Lowering *l, const char *text, Pin *pin)
{
    enum { MOST_RANKS = 1 << 24 };
    char **parts = context_own(l->context, g_strsplit(text, ",", -1), (GDestroyNotify)g_strfreev);
    int rank = 0;
    for (; parts[rank] && rank < MAX_RANK; rank++) {
        const char *part = parts[rank];
        if (!g_regex_match_simple("^(\\*|block(\\([1-9][0-9]*\\))?)$", part, G_REGEX_CASELESS, 0))
            REFUSE(l, USAGE, "'%s' is neither block nor *", part);
        const char *count = strchr(part, '(');
        gint64 ranks = count ? g_ascii_strtoll(count + 1, NULL, 10) : 0;
        if (ranks > MOST_RANKS)
            REFUSE(l, NULL, "'%s' asks for more than %d ranks", part, MOST_RANKS);
        pin->is_block[rank] = part[0] != '*';
        pin->ranks[rank] = (int)ranks;
    }
    if (parts[rank] || rank == 0)
        REFUSE(l, USAGE, "a distribution has from 1 to %d dimensions", MAX_RANK);
    return rank;
}

/* Reads "a(...)" from text without spaces, and returns what follows. */
static const char *add_pin(Lowering *l, const char *text)
{
    const char *open = strchr(text, '('), *close = open;
    for (int depth = 0; close && *close && (depth += (*close == '(') - (*close == ')')) > 0;)
        close++;
    if (!open || !*close)
        REFUSE(l, USAGE, "cannot read this pragma");
    const char *name = context_printf(l->context, "%.*s", (int)(open - text), text);
    Pin pin = {.at = l->at};
    int rank = read_dimensions(
        l, context_printf(l->context, "%.*s", (int)(close - open - 1), open + 1), &pin);
    GPtrArray *arrays = arrays_named(l, name);
    FOR_EACH (Var, array, arrays) {
        /* A flat array is pinned by the dimensions that its subscripts show. */
        if (array->rank > 1 && array->rank != rank)
            REFUSE(l, "give one entry for each dimension", "'%s' has %d dimensions, not %d", name,
                   array->rank, rank);
        Pin *own = NEW(l->context, Pin);
        *own = pin;
        own->array = array;
        g_ptr_array_add(l->program->pins, own);
    }
    return close + 1 + (close[1] == ',');
}

void add_pins(Lowering *l)
{
    FOR_EACH (Pragma, pragma, l->syntax->pragmas) {
        l->at = pragma->at;
        if (!g_str_has_prefix(pragma->text, "distribute"))
            REFUSE(l, USAGE, "this is not a pragma that yaolayout knows");
        GString *packed = context_string(l->context);
        for (const char *c = pragma->text + strlen("distribute"); *c; c++)
            if (!g_ascii_isspace(*c))
                g_string_append_c(packed, *c);
        const char *rest = packed->str;
        do
            rest = add_pin(l, rest);
        while (*rest);
    }
}
