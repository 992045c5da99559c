#include "layout/operations.h"

#include "analysis/kernel/quotients.h"
#include "analysis/kernel/tidy.h"
#include "emit/body.h"
#include "ir/linear.h"
#include "layout/dataflow.h"

#include <math.h>
#include <string.h>

/* Assumed of a loop inside an iteration. */
enum { INNER_TRIPS = 8, MOST_INNER_TRIPS = 1 << 12 };
enum { EXP_LATENCY = 18, EXP_INSTRUCTIONS = 36 };
enum {
    LANES = 4,
    JAMMED_ROWS = 4,
    LOOP_OPERATIONS = 4,
    ADDRESS_REGISTERS = 10,
    CROWDING_PORTS = 24
};

typedef struct {
    YlWork work;
    const Body *body;       /* NULL for loops as written */
    const Program *program; /* likewise */
    bool has_inner, is_vector, is_wide;
    GArray *operations; /* of Operation */
    GHashTable *values; /* an expression or a scalar to its operation; 0 if the same all along */
    int weight;
} Tally;

typedef struct {
    const char *function;
    double cost;
} Price;

/* In additions. */
static const Price cheap_calls[] = {{"fabs", 1},  {"fma", 1},      {"fmin", 4},  {"fmax", 4},
                                    {"floor", 2}, {"ceil", 2},     {"trunc", 2}, {"rint", 2},
                                    {"isnan", 2}, {"copysign", 3}, {0}};
/* SLEEF's vectors, over its `exp`. */
static const Price vector_calls[] = {{"exp", 1},
                                     {"exp2", 0.8},
                                     {"expm1", 2.6},
                                     {"log", 1.6},
                                     {"log10", 1.7},
                                     {"log1p", 2.4},
                                     {"log2", 1.8},
                                     {"sin", 1.5},
                                     {"cos", 1.6},
                                     {"tan", 2.1},
                                     {"asin", 1.9},
                                     {"acos", 2.4},
                                     {"atan", 2.7},
                                     {"tanh", 3.5},
                                     {"cbrt", 4.3},
                                     {"atan2", 4},
                                     {"pow", 7},
                                     {"hypot", 2.8},
                                     {0}};

static double price_in(const Price *prices, const char *function)
{
    while (prices->function && !g_str_equal(prices->function, function))
        prices++;
    return prices->cost;
}

static Operation count_call(Tally *tally, const Expr *call)
{
    const Program *program = tally->program;
    double cost = price_in(vector_calls, call->function);
    if (cost && program && !program->is_whole_program &&
        !(call->type == TYPE_FLOAT && program->spares_floats))
        tally->work.calls += tally->weight * cost;
    else /* over libm's `sinh` */
        tally->work.lone_calls += tally->weight * (cost ? (2.5 + cost) / 7 : 1);
    /* Longer functions do more side by side. */
    double length = cost ? cost : 1;
    return (Operation){EXP_LATENCY * sqrt(length),
                       .instructions = (int)(EXP_INSTRUCTIONS * length)};
}

/* In additions. Where processors have no such vector operation, each lane takes several. */
static double operation_cost(const Tally *tally, const Expr *expr)
{
    const Expr *first = expr->operands[0], *last = expr->operands[expr->count - 1];
    bool is_long = !type_is_real(first->type) && type_size(first->type) == 8;
    double by_lane = tally->is_vector ? 3 * LANES : 1;
    switch (expr->kind) {
    case EXPR_SELECT:
    case EXPR_MIN:
    case EXPR_MAX:
        return 2;
    case EXPR_CALL:
        return price_in(cheap_calls, expr->function);
    case EXPR_CAST:
        return is_long && type_is_real(expr->type) ? 2 * by_lane : 1;
    case EXPR_MUL:
        return is_long && tally->is_vector ? by_lane / 2 : 1;
    case EXPR_DIV:
    case EXPR_REM:
    case EXPR_WRAP:
        if (last->kind != EXPR_INTEGER)
            return 10 * by_lane;
        return __builtin_popcountl(last->integer) == 1 ? 2 : by_lane + 3;
    default:
        return 1;
    }
}

/* AVX-512 multiplies, converts and compares long integers. */
static double cost_with_avx512(const Tally *tally, const Expr *expr, double cost)
{
    if (!tally->is_vector || expr->kind == EXPR_SELECT)
        return cost;
    if (expr->kind == EXPR_CAST)
        return 1;
    bool is_division = expr->kind == EXPR_DIV || expr->kind == EXPR_REM || expr->kind == EXPR_WRAP;
    if (is_division && expr->operands[1]->kind != EXPR_INTEGER)
        return cost;
    return MAX(1, cost / (is_division || expr->kind == EXPR_MUL ? 3 : 2));
}

/* Whether its lanes lie apart, or reach vectors one by one. */
static bool is_picked(const Tally *tally, Expr *element)
{
    const Body *body = tally->body;
    if (!tally->is_vector || body->jammed)
        return tally->is_vector && expr_uses(element, body->jammed->index);
    const Port *port = kernel_port_of(body->stmt, element, PORT_READ);
    for (int d = 0; d < element->count; d++) {
        const Subscript *s = &port->subscripts[d];
        if (moves_along(body, s, body->inner) &&
            (d + 1 < element->count || s->scale != 1 || s->divisor != 1))
            return true;
    }
    return false;
}

static bool is_shifted(const Tally *tally, Expr *element)
{
    int last = element->count - 1;
    const Subscript *own = &kernel_port_of(tally->body->stmt, element, PORT_READ)->subscripts[last];
    return (own->wraps ? own->low : linear_of(element->operands[last]).constant) % LANES;
}

/* The C compiler multiplies instead. */
static bool is_exact_scaling(const Expr *expr)
{
    return expr->kind == EXPR_DIV && expr->operands[1]->kind == EXPR_REAL &&
           fabs(frexp(expr->operands[1]->real, &(int){0})) == 0.5;
}

/* In aligned loads. */
static void count_access(Tally *tally, Expr *element, bool is_store)
{
    tally->is_wide |= type_size(element->type) == 8;
    if (!tally->body) /* as written, each subscript is checked */
        tally->work.operations += tally->weight * 3 * element->count;
    if (is_picked(tally, element))
        tally->work.picks += tally->weight * (tally->body->jammed ? 1 : 1.5);
    else if (tally->is_vector && !is_store && is_shifted(tally, element))
        tally->work.shifts += tally->weight;
    else
        tally->work.accesses += tally->weight * (is_store ? 2 : 1);
}

static double latency_of(const Expr *expr)
{
    bool is_arithmetic = (expr->kind >= EXPR_ADD && expr->kind <= EXPR_MUL) ||
                         (expr->kind == EXPR_CALL && !g_str_equal(expr->function, "fabs"));
    if (expr->kind == EXPR_CAST || (is_arithmetic && type_is_real(expr->type)))
        return 1;
    return expr->kind >= EXPR_LT && expr->kind <= EXPR_NE ? 0.6 : 0.3;
}

/* Counts the node itself, and describes it but for its inputs. */
static Operation count_node(Tally *tally, Expr *expr)
{
    YlWork *work = &tally->work;
    bool is_call = expr->kind == EXPR_CALL && !price_in(cheap_calls, expr->function);
    bool is_square = is_call && expr->count == 2 && expr->operands[1]->kind == EXPR_REAL &&
                     expr->operands[1]->real == 2;
    tally->is_wide |= type_size(expr->type) == 8;
    if (expr->kind == EXPR_LOAD) {
        count_access(tally, expr, false);
        return is_picked(tally, expr) ? (Operation){2.5, .instructions = LANES, expr->is_carried}
                                      : (Operation){0.3, .instructions = 1, expr->is_carried};
    }
    if (is_exact_scaling(expr)) {
        work->operations += tally->weight;
        return (Operation){1, .instructions = 1};
    }
    if (is_call ? g_str_equal(expr->function, "sqrt")
                : expr->kind == EXPR_DIV && type_is_real(expr->type)) {
        work->divides += tally->weight * (is_call ? 2 : 1) * (expr->type == TYPE_FLOAT ? 0.7 : 1);
        return (Operation){is_call ? 6 : 4, .instructions = 1};
    }
    if (is_call && !is_square)
        return count_call(tally, expr);
    double cost = is_square ? 1 : operation_cost(tally, expr);
    double least = cost_with_avx512(tally, expr, cost);
    work->operations += tally->weight * least;
    work->emulations += tally->weight * (cost - least);
    return cost > 2 ? (Operation){sqrt(cost) / 2, .instructions = (int)cost / 2 + 1}
                    : (Operation){latency_of(expr), .instructions = 1};
}

static int add_operation(Tally *tally, Operation operation)
{
    g_array_append_val(tally->operations, operation);
    return (int)tally->operations->len - 1;
}

static int operation_of(const Tally *tally, const Expr *expr)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(tally->values, expr));
}

static bool moves(const Tally *tally, const Expr *element)
{
    bool varies = !tally->has_inner || tally->weight > 1 || element->is_carried;
    g_autoptr(GPtrArray) vars = g_ptr_array_new();
    for (int d = 0; d < element->count; d++)
        expr_collect_vars(element->operands[d], vars);
    FOR_EACH (Var, var, vars)
        varies |= var->rank || operation_of(tally, expr_var(var));
    return varies;
}

/* Returns its operation, or 0 if it is the same in every iteration. */
static int count_expr(Tally *tally, Expr *expr)
{
    if (expr_is_scalar(expr) || g_hash_table_contains(tally->values, expr))
        return operation_of(tally, expr);
    int inputs[MOST_INPUTS] = {0}, number = 0;
    bool varies = expr->kind == EXPR_LOAD && moves(tally, expr);
    for (int k = 0; k < expr->count && expr->kind != EXPR_LOAD; k++) {
        inputs[MIN(k, MOST_INPUTS - 1)] = count_expr(tally, expr->operands[k]);
        varies |= inputs[MIN(k, MOST_INPUTS - 1)];
    }
    if (varies) {
        Operation operation = count_node(tally, expr);
        memcpy(operation.inputs, inputs, sizeof inputs);
        /* The trips of an inner loop are taken to wait for each other. */
        operation.latency *= tally->weight;
        operation.instructions *= MIN(tally->weight, INNER_TRIPS);
        number = add_operation(tally, operation);
    }
    g_hash_table_insert(tally->values, expr, GINT_TO_POINTER(number));
    return number;
}

static long inner_trips(const Stmt *loop)
{
    long span = 0;
    if (loop->kind != STMT_FOR || !expr_difference(loop->last, loop->first, &span))
        return INNER_TRIPS;
    return CLAMP(span / loop->step, 1, MOST_INNER_TRIPS) + 1;
}

static void count_block(Tally *tally, Block *block)
{
    FOR_EACH (Stmt, stmt, block) {
        int value = stmt->value ? count_expr(tally, stmt->value) : 0, weight = tally->weight;
        if (stmt->target && expr_is_scalar(stmt->target)) {
            value = value || weight == 1 ? value : add_operation(tally, (Operation){0});
            g_hash_table_insert(tally->values, stmt->target, GINT_TO_POINTER(value));
        } else if (stmt->target) {
            if (!tally->body || moves(tally, stmt->target))
                count_access(tally, stmt->target, true);
            add_operation(tally, (Operation){0, 1, .is_store = true, {value}});
        }
        if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE)
            tally->weight = (int)MIN(weight * inner_trips(stmt), MOST_INNER_TRIPS);
        if (stmt->body)
            count_block(tally, stmt->body);
        if (stmt->otherwise)
            count_block(tally, stmt->otherwise);
        tally->weight = weight;
    }
}

static void count_body(Tally *tally, const Stmt *stmt)
{
    g_autoptr(GHashTable) values = g_hash_table_new((GHashFunc)expr_hash, expr_same);
    g_autoptr(GArray) operations = g_array_new(false, true, sizeof(Operation));
    int l = stmt->kernel->loop_count - 1;
    while (l >= 0 && stmt->kernel->loops[l].is_pinned)
        l--;
    tally->values = values;
    tally->operations = g_array_set_size(operations, 1);
    tally->weight = 1;
    tally->has_inner = l >= 0;
    if (tally->has_inner)
        g_hash_table_insert(
            values, expr_var(stmt->kernel->loops[l].index),
            GINT_TO_POINTER(add_operation(tally, (Operation){1, .instructions = 3})));
    count_block(tally, stmt->body);
    measure_dataflow(operations, &tally->work);
    tally->work.is_scalar = !tally->is_vector;
}

YlWork count_plain_work(const Stmt *stmt)
{
    Tally tally = {0};
    count_body(&tally, stmt);
    return tally.work;
}

YlWork count_work(const Program *program, const Stmt *stmt)
{
    Context *context = program->context;
    Body body = {(Stmt *)stmt, stmt->kernel, kernel_ports(context, (Stmt *)stmt),
                 .reassigned = reassigned_scalars(context, stmt->body)};
    choose_loops(&body);
    Tally tally = {.body = &body, .program = program, .is_vector = fits_vectors(&body)};
    count_body(&tally, stmt);
    YlWork work = tally.work;
    if (tally.is_vector && !program->is_whole_program)
        FOR_EACH (Expr, quotient, quotients_to_multiply(body.stmt)) {
            work.divides = MAX(0, work.divides - (quotient->type == TYPE_FLOAT ? 0.7 : 1));
            work.operations += OPERATIONS_A_QUOTIENT;
        }
    /* Many arrays overflow the registers that address them, and the first cache. */
    work.operations += LOOP_OPERATIONS + 2 * MAX(0, (int)body.ports->len - ADDRESS_REGISTERS);
    double *loads[] = {&work.accesses, &work.shifts, &work.picks};
    for (size_t k = 0; k < G_N_ELEMENTS(loads); k++)
        *loads[k] *= (CROWDING_PORTS + body.ports->len) / (CROWDING_PORTS + 4.0);
    int lanes = tally.is_wide ? LANES : 2 * LANES;
    if (tally.is_vector) {
        double *counts[] = {&work.operations, &work.emulations, &work.divides, &work.calls,
                            &work.accesses,   &work.shifts,     &work.stalls};
        for (size_t k = 0; k < G_N_ELEMENTS(counts); k++)
            *counts[k] *= (double)LANES / lanes;
        *(body.jammed ? &work.rows : &work.lanes) = lanes;
    }
    if (body.jammed)
        work.carried_operations /= tally.is_vector ? lanes : JAMMED_ROWS;
    else if (!body.inner || body.inner->kind == LOOP_PARALLEL)
        work.carried_operations = 0;
    return work;
}
