#include "interpreter.h"

#include "ir/print.h"

#include <math.h>
#include <string.h>

enum { ROOM_FOR_UNKNOWN = 1 << 16, MOST_STEPS = 50000000, DEFAULT_INTEGER = 7, NO_JUMP = G_MININT };

typedef union {
    long integer;
    double real;
} Value;

typedef struct {
    Value *values;
    long extents[MAX_RANK], size;
} Cell;

typedef struct {
    Context *context;
    GHashTable *cells;
    Outcome outcome;
    long steps;
    int sought; /* the label that a jump is on its way to */
    Var *exit_status;
} Machine;

static void fail(Machine *machine, const char *text)
{
    if (!machine->outcome.failure)
        machine->outcome.failure = text;
}

static Value of_integer(Type type, long integer)
{
    return (Value){.integer = type == TYPE_INT    ? (int)integer
                              : type == TYPE_UINT ? (long)(guint)integer
                                                  : integer};
}

static Value of_real(Type type, double real)
{
    return (Value){.real = type == TYPE_FLOAT ? (float)real : real};
}

static double as_real(Type type, Value value)
{
    if (type_is_real(type))
        return value.real;
    return type == TYPE_ULONG ? (double)(gulong)value.integer : (double)value.integer;
}

static Value convert(Type to, Type from, Value value)
{
    if (type_is_real(to))
        return of_real(to, as_real(from, value));
    return of_integer(to, type_is_real(from) ? (long)value.real : value.integer);
}

static Value evaluate(Machine *machine, const Expr *expr);

static Cell *create(Machine *machine, const Var *var)
{
    Cell *cell = g_new0(Cell, 1);
    cell->size = 1;
    for (int d = var->rank; d--;) {
        cell->extents[d] = var->extents[d] ? MAX(evaluate(machine, var->extents[d]).integer, 0)
                                           : ROOM_FOR_UNKNOWN / MAX(cell->size, 1);
        cell->size *= cell->extents[d];
    }
    cell->values = g_new0(Value, cell->size + 1);
    g_hash_table_insert(machine->cells, (void *)var, cell);
    return cell;
}

static void free_cell(void *cell)
{
    g_free(((Cell *)cell)->values);
    g_free(cell);
}

static Cell *cell_of(Machine *machine, const Var *var)
{
    Cell *cell = g_hash_table_lookup(machine->cells, var);
    if (!cell && var->rank)
        fail(machine, context_printf(machine->context, "%s is not declared", var->name));
    return cell ? cell : create(machine, var);
}

static Value *place_of(Machine *machine, const Expr *load)
{
    Cell *cell = cell_of(machine, load->var);
    long offset = 0;
    for (int d = 0; d < load->count; d++) {
        long subscript = evaluate(machine, load->operands[d]).integer;
        if (subscript < 0 || subscript >= cell->extents[d]) {
            if (!machine->outcome.failure)
                fail(machine, context_printf(machine->context, "%s: subscript %d is %ld",
                                             expr_text(load), d, subscript));
            return &cell->values[cell->size];
        }
        offset = offset * cell->extents[d] + subscript;
    }
    return &cell->values[offset];
}

static bool holds(Machine *machine, const Expr *condition)
{
    return as_real(condition->type, evaluate(machine, condition)) != 0;
}

/* Any function of the arguments serves for the rest, since only like is compared with like. */
static Value call(Machine *machine, const Expr *expr)
{
    static const struct {
        const char *name;
        double (*function)(double);
    } known[] = {{"sqrt", sqrt}, {"fabs", fabs}, {"floor", floor}, {"ceil", ceil}, {"exp", exp}};
    double sum = 0;
    for (int k = 0; k < expr->count; k++)
        sum += (k + 1) * as_real(expr->operands[k]->type, evaluate(machine, expr->operands[k]));
    double result = 0.5 + 0.4 * sin(sum + g_str_hash(expr->function) % 7);
    for (size_t k = 0; k < G_N_ELEMENTS(known); k++)
        if (strcmp(known[k].name, expr->function) == 0)
            result = known[k].function(sum);
    return convert(expr->type, TYPE_DOUBLE, (Value){.real = result});
}

static long compare(ExprKind kind, bool is_less, bool is_equal, bool is_greater)
{
    const bool results[] = {[EXPR_LT] = is_less,    [EXPR_LE] = is_less || is_equal,
                            [EXPR_GT] = is_greater, [EXPR_GE] = is_greater || is_equal,
                            [EXPR_EQ] = is_equal,   [EXPR_NE] = !is_equal};
    return results[kind];
}

static Value real_operation(const Expr *expr, double a, double b)
{
    if (expr->kind >= EXPR_LT)
        return (Value){.integer = compare(expr->kind, (a < b), a == b, (a > b))};
    const double results[] = {
        [EXPR_ADD] = a + b, [EXPR_SUB] = a - b,         [EXPR_MUL] = a * b,
        [EXPR_DIV] = a / b, [EXPR_MIN] = b < a ? b : a, [EXPR_MAX] = b > a ? b : a};
    return of_real(expr->type, results[expr->kind]);
}

static long divide(Machine *machine, const Expr *expr, long a, long b)
{
    if (b == 0) {
        fail(machine, "division by zero");
        return 0;
    }
    if (expr->type == TYPE_ULONG)
        return (long)(expr->kind == EXPR_DIV ? (gulong)a / (gulong)b : (gulong)a % (gulong)b);
    if (expr->kind == EXPR_DIV)
        return a / b;
    return expr->kind == EXPR_WRAP && a % b < 0 ? a % b + b : a % b;
}

static long integer_operation(Machine *machine, const Expr *expr, long a, long b)
{
    gulong x = a, y = b;
    bool is_unsigned = expr->operands[0]->type == TYPE_ULONG, is_less = is_unsigned ? x < y : a < b;
    if (expr->kind >= EXPR_LT)
        return compare(expr->kind, is_less, a == b, !is_less && a != b);
    if (expr->kind >= EXPR_DIV && expr->kind <= EXPR_WRAP)
        return divide(machine, expr, a, b);
    const gulong results[] = {[EXPR_ADD] = x + y,
                              [EXPR_SUB] = x - y,
                              [EXPR_MUL] = x * y,
                              [EXPR_MIN] = is_less ? x : y,
                              [EXPR_MAX] = is_less ? y : x,
                              [EXPR_BIT_AND] = x & y,
                              [EXPR_BIT_OR] = x | y,
                              [EXPR_BIT_XOR] = x ^ y,
                              [EXPR_SHIFT_LEFT] = x << (y & 63),
                              [EXPR_SHIFT_RIGHT] =
                                  is_unsigned ? x >> (y & 63) : (gulong)(a >> (y & 63))};
    return (long)results[expr->kind];
}

static Value evaluate(Machine *machine, const Expr *expr)
{
    Expr *const *operands = expr->operands;
    switch (expr->kind) {
    case EXPR_INTEGER:
        return (Value){.integer = expr->integer};
    case EXPR_REAL:
        return (Value){.real = expr->real};
    case EXPR_LOAD:
        return *place_of(machine, expr);
    case EXPR_CAST:
        return convert(expr->type, operands[0]->type, evaluate(machine, operands[0]));
    case EXPR_CALL:
        return call(machine, expr);
    case EXPR_SELECT:
        return evaluate(machine, operands[holds(machine, operands[0]) ? 1 : 2]);
    case EXPR_NEG:
        if (type_is_real(expr->type))
            return (Value){.real = -evaluate(machine, operands[0]).real};
        return of_integer(expr->type, (long)-(gulong)evaluate(machine, operands[0]).integer);
    case EXPR_NOT:
        return (Value){.integer = !holds(machine, operands[0])};
    case EXPR_BIT_NOT:
        return of_integer(expr->type, ~evaluate(machine, operands[0]).integer);
    case EXPR_AND:
        return (Value){.integer = holds(machine, operands[0]) && holds(machine, operands[1])};
    case EXPR_OR:
        return (Value){.integer = holds(machine, operands[0]) || holds(machine, operands[1])};
    default:
        break;
    }
    Value a = evaluate(machine, operands[0]), b = evaluate(machine, operands[1]);
    if (type_is_real(operands[0]->type))
        return real_operation(expr, a.real, b.real);
    return of_integer(expr->type, integer_operation(machine, expr, a.integer, b.integer));
}

static void digest(Machine *machine, Value value)
{
    machine->outcome.printed = machine->outcome.printed * 1000003U + (guint64)value.integer + 1;
}

/* What a host call writes depends on all that the calls so far were given. */
static void run_host(Machine *machine, const HostCall *host)
{
    digest(machine, (Value){.integer = g_str_hash(host->routine)});
    FOR_EACH (HostArgument, argument, host->arguments) {
        Cell *cell = argument->array ? cell_of(machine, argument->array) : NULL;
        for (long k = 0; argument->is_read && k < (cell ? cell->size : 1); k++)
            digest(machine, cell ? cell->values[k] : evaluate(machine, argument->value));
    }
    FOR_EACH (HostArgument, argument, host->arguments) {
        Cell *cell = argument->array ? cell_of(machine, argument->array) : NULL;
        Type type = cell ? argument->array->type : argument->value->type;
        for (long k = 0; argument->is_written && k < (cell ? cell->size : 1); k++) {
            Value made = {.integer = DEFAULT_INTEGER + (long)((machine->outcome.printed + k) % 3)};
            *(cell ? &cell->values[k] : place_of(machine, argument->value)) =
                convert(type, TYPE_LONG, made);
        }
    }
}

static bool holds_label(const Block *block, int label)
{
    for (guint k = 0; block && k < block->len; k++) {
        const Stmt *stmt = block->pdata[k];
        if ((stmt->kind == STMT_LABEL && stmt->label == label) || holds_label(stmt->body, label) ||
            holds_label(stmt->otherwise, label))
            return true;
    }
    return false;
}

static bool goes_on(Machine *machine)
{
    if (++machine->steps > MOST_STEPS)
        fail(machine, "it does not end");
    return machine->sought == NO_JUMP && !machine->outcome.failure;
}

static void run_block(Machine *machine, const Block *block);

static void run_counted(Machine *machine, const Stmt *loop)
{
    long first = evaluate(machine, loop->first).integer;
    long last = evaluate(machine, loop->last).integer;
    for (long k = first; (loop->step > 0 ? k <= last : k >= last) && goes_on(machine);
         k += loop->step) {
        cell_of(machine, loop->var)->values->integer = k;
        run_block(machine, loop->body);
    }
}

static void swap_cells(Machine *machine, Cell *a, Cell *b)
{
    if (memcmp(a->extents, b->extents, sizeof a->extents) != 0)
        fail(machine, "arrays of two shapes are swapped");
    Cell kept = *a;
    *a = *b;
    *b = kept;
}

static void run_stmt(Machine *machine, const Stmt *stmt)
{
    bool is_entered = machine->sought != NO_JUMP;
    if (stmt->kind == STMT_ASSIGN) {
        Value value = evaluate(machine, stmt->value);
        *place_of(machine, stmt->target) = value;
    } else if (stmt->kind == STMT_IF) {
        bool is_then =
            is_entered ? holds_label(stmt->body, machine->sought) : holds(machine, stmt->value);
        run_block(machine, is_then ? stmt->body : stmt->otherwise);
    } else if (stmt->kind == STMT_WHILE) {
        if (is_entered)
            run_block(machine, stmt->body);
        while (goes_on(machine) && holds(machine, stmt->value))
            run_block(machine, stmt->body);
    } else if (stmt->kind == STMT_FOR) {
        run_counted(machine, stmt);
    } else if (stmt->kind == STMT_DECLARE) {
        create(machine, stmt->var);
    } else if (stmt->kind == STMT_SWAP) {
        swap_cells(machine, cell_of(machine, stmt->var), cell_of(machine, stmt->other));
    } else if (stmt->kind == STMT_HOST) {
        run_host(machine, stmt->host);
    } else if (stmt->kind == STMT_FAIL) {
        if (stmt->value)
            run_stmt(machine, stmt_assign(expr_var(machine->exit_status), stmt->value, stmt->at));
        fail(machine, stmt->text);
    } else {
        machine->sought = stmt->kind == STMT_GOTO ? stmt->label : NO_JUMP;
    }
}

static void run_block(Machine *machine, const Block *block)
{
    for (guint k = 0; k < block->len || !goes_on(machine); k++) {
        if (!goes_on(machine)) {
            if (machine->outcome.failure || !holds_label(block, machine->sought))
                return;
            for (k = 0; !holds_label(&(Block){&block->pdata[k], 1}, machine->sought);)
                k++;
        }
        run_stmt(machine, block->pdata[k]);
    }
}

static const char *setting_of(char **settings, const char *name)
{
    for (; *settings; settings++)
        if (g_str_has_prefix(*settings, name) && strchr("=<", (*settings)[strlen(name)]))
            return *settings + strlen(name);
    return NULL;
}

static void fill_input(Machine *machine, const Parameter *parameter, char **settings)
{
    const Var *var = parameter->var;
    const char *setting = setting_of(settings, parameter->name);
    double given = setting ? g_ascii_strtod(setting + 1, NULL) : 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(parameter->name));
    Cell *cell = create(machine, var);
    for (long k = 0; k < cell->size && !parameter->is_result; k++) {
        double draw = g_rand_double(random), value = given;
        if (setting && *setting == '<')
            value = given * draw;
        else if (!setting)
            value = type_is_real(var->type) ? 0.5 + draw : var->rank ? 3 * draw : DEFAULT_INTEGER;
        cell->values[k] = convert(var->type, TYPE_DOUBLE, (Value){.real = value});
    }
}

static void keep_result(Machine *machine, const char *name, const Var *var)
{
    Cell *cell = cell_of(machine, var);
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (long k = 0; k < cell->size; k++) {
        double value = as_real(var->type, cell->values[k]);
        g_array_append_val(values, value);
    }
    g_hash_table_insert(machine->outcome.results, (void *)name,
                        context_own(machine->context, values, (GDestroyNotify)g_array_unref));
}

Outcome interpret(const Program *program, const char *settings)
{
    g_autoptr(GHashTable) cells = g_hash_table_new_full(NULL, NULL, NULL, free_cell);
    g_auto(GStrv) words = g_strsplit(settings, ",", 0);
    Machine machine = {program->context, cells, {.results = name_table_new(program->context)}, 0,
                       NO_JUMP,          NULL};
    for (int arrays = 0; arrays < 2; arrays++)
        FOR_EACH (Parameter, parameter, program->parameters)
            if ((parameter->var->rank > 0) == arrays)
                fill_input(&machine, parameter, words);
    machine.exit_status = program->exit_status;
    run_block(&machine, program->body);
    if (machine.outcome.failure && !*machine.outcome.failure)
        machine.outcome.failure = NULL;
    FOR_EACH (Parameter, parameter, program->parameters)
        if (!parameter->is_by_value)
            keep_result(&machine, parameter->is_result ? "return" : parameter->name,
                        parameter->var);
    if (program->exit_status)
        keep_result(&machine, "exit status", program->exit_status);
    return machine.outcome;
}

const char *outcome_difference(Context *context, const Outcome *expected, const Outcome *actual)
{
    if (g_strcmp0(expected->failure, actual->failure) != 0)
        return context_printf(context, "it ends with '%s', not '%s'",
                              actual->failure ? actual->failure : "success",
                              expected->failure ? expected->failure : "success");
    if (expected->printed != actual->printed)
        return "the host calls differ";
    g_autoptr(GList) names = expected->failure ? NULL : g_hash_table_get_keys(actual->results);
    for (GList *name = names; name; name = name->next) {
        GArray *want = g_hash_table_lookup(expected->results, name->data);
        GArray *got = g_hash_table_lookup(actual->results, name->data);
        for (guint k = 0; k < MIN(want->len, got->len); k++) {
            double a = g_array_index(want, double, k), b = g_array_index(got, double, k);
            if (a != b && !(isnan(a) && isnan(b)))
                return context_printf(context, "%s[%u] is %.17g, not %.17g", (char *)name->data, k,
                                      b, a);
        }
    }
    return NULL;
}
