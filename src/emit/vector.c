/* A kernel's body on explicit vectors. A C compiler would run each row's ends as scalars, and give
 * up on recurrences and on many mixes of types. */
#include "analysis/kernel/quotients.h"
#include "analysis/kernel/tidy.h"
#include "emit/body.h"
#include "ir/linear.h"

/* A loop with fewer would only wait for the memory itself. */
enum { LEAST_ACCESSES_TO_PREFETCH = 12 };

typedef struct {
    Writer *writer;
    Context *context;
    const Body *body;
    const KernelLoop *loop;  /* that the lanes lie along */
    bool is_wide;            /* its vectors have N lanes, and not 2N */
    GHashTable *definitions; /* private scalar to its value */
    GHashTable *varying;     /* the scalars that differ between lanes */
    GHashTable *written;     /* the scalars that the text has so far */
    GHashTable *uses;        /* load, by value, to how often the body has it */
    GHashTable *multiplied;  /* the divisions, by value, that go through a reciprocal */
} Vectors;

static const KernelLoop *lane_loop(const Body *body)
{
    return body->jammed ? body->jammed : body->inner;
}

static int moving_subscripts(const Body *body, const Port *port)
{
    int count = 0;
    for (int d = 0; d < port->array->rank; d++)
        count += moves_along(body, &port->subscripts[d], lane_loop(body));
    return count;
}

static bool is_contiguous(const Body *body, const Port *port)
{
    const Subscript *last = &port->subscripts[port->array->rank - 1];
    return !body->jammed && moving_subscripts(body, port) == 1 &&
           moves_along(body, last, body->inner) && last->scale == 1 && last->divisor == 1;
}

bool fits_vectors(const Body *body)
{
    const KernelLoop *loop = lane_loop(body);
    if (!loop || loop->kind != LOOP_PARALLEL || loop->step != 1 || body->reassigned->len)
        return false;
    FOR_EACH (Port, port, body->ports) {
        for (int d = 0; d < port->array->rank; d++)
            if (port->subscripts[d].kind == SUBSCRIPT_ANY)
                return false;
        if (port->mode != PORT_READ &&
            !(body->jammed ? moving_subscripts(body, port) : is_contiguous(body, port)))
            return false;
    }
    return true;
}

static Element *element_of(const Vectors *v, const Expr *load)
{
    return g_hash_table_lookup(v->body->loads, load);
}

static bool varies(const Vectors *v, const Expr *expr)
{
    if (expr_is_element(expr))
        return moving_subscripts(v->body, element_of(v, expr)->port);
    if (expr_is_scalar(expr))
        return expr->var == v->loop->index || g_hash_table_contains(v->varying, expr->var);
    for (int k = 0; k < expr->count; k++)
        if (varies(v, expr->operands[k]))
            return true;
    return false;
}

static bool has_wide_lanes(const Vectors *v, const Expr *expr)
{
    if (!varies(v, expr))
        return false;
    bool is_wide = type_size(expr->type) == 8;
    for (int k = 0; expr->kind != EXPR_LOAD && k < expr->count; k++)
        is_wide |= has_wide_lanes(v, expr->operands[k]) ||
                   (expr->kind >= EXPR_LT && expr->kind <= EXPR_NE &&
                    type_size(expr->operands[k]->type) == 8);
    return is_wide;
}

static const char *lanes_of(const Vectors *v)
{
    return v->is_wide ? "N" : "2N";
}

static const char *vector_name(const Vectors *v, Type type)
{
    static const char *const names[] = {"int", "long", "uint", "ulong", "float", "double"};
    return context_printf(v->context, "%s%s", names[type], lanes_of(v));
}

static Type mask_type(const Vectors *v)
{
    return v->is_wide ? TYPE_LONG : TYPE_INT;
}

static Type mask_for(Type type)
{
    return type_size(type) == 8 ? TYPE_LONG : TYPE_INT;
}

static const char *converted(const Vectors *v, const char *code, Type from, Type to)
{
    return from == to ? code
                      : context_printf(v->context, "YL_%s(%s, %s)",
                                       type_size(to) > type_size(from) ? "WIDEN" : "CONVERT",
                                       vector_name(v, to), code);
}

/* Stands in an expression for text that binds as tightly as a name. */
static Expr *spelled(const Vectors *v, Type type, const char *code)
{
    Var *var = var_new(v->context, "", type, v->body->stmt->at);
    g_hash_table_insert(v->writer->names, var, (void *)code);
    return expr_var(var);
}

static const char *named(const Vectors *v, Type type, const char *wish, const char *code)
{
    const char *name = fresh_name(v->writer, wish);
    line(v->writer, "const yl_%s %s = %s;", vector_name(v, type), name, code);
    return name;
}

static const Expr *along_row(const Port *port, const Expr *load, long distance)
{
    int last = load->count - 1;
    FOR_EACH (Expr, other, port->references) {
        long difference = 0;
        bool is_there = expr_difference(other->operands[last], load->operands[last], &difference) &&
                        difference == distance;
        for (int d = 0; d < last; d++)
            is_there &= expr_equal(other->operands[d], load->operands[d]);
        if (is_there)
            return other;
    }
    return NULL;
}

/* The two loads of its row that a load is shuffled from, and the gap between them; or 0. */
static long neighbours(const Vectors *v, const Expr *load, const Expr *found[2])
{
    long offset = linear_of(load->operands[load->count - 1]).constant;
    long half = offset % 2 ? 1 : offset % 4;
    const Port *port = element_of(v, load)->port;
    found[0] = along_row(port, load, -labs(half));
    found[1] = along_row(port, load, labs(half));
    return found[0] && found[1] && v->is_wide && is_contiguous(v->body, port) ? 2 * labs(half) : 0;
}

static void count_uses(const Vectors *v, const Expr *load)
{
    const Expr *found[2];
    int before = GPOINTER_TO_INT(g_hash_table_lookup(v->uses, load));
    g_hash_table_insert(v->uses, (void *)load, GINT_TO_POINTER(before + 1));
    for (int k = 0; k < 2 && !before && neighbours(v, load, found); k++) {
        count_uses(v, found[k]);
        element_of(v, found[k])->value = NULL;
    }
}

static const char *gathered(const Vectors *v, Type type, const char *element)
{
    return context_printf(v->context, "YL_PICK(%s, %s, %s, %s)", vector_name(v, type), lanes_of(v),
                          name_of(v->writer, v->loop->index), element);
}

static const char *load_code(const Vectors *v, const Expr *load)
{
    Element *element = element_of(v, load);
    if (element->value)
        return element->value;
    const Expr *found[2];
    long gap = neighbours(v, load, found);
    const char *code = element_code(v->writer, element, load);
    if (element->latest) {
        code = element->latest;
    } else if (element->turned) {
        code = element->turned;
    } else if (gap) {
        const char *first = load_code(v, found[0]);
        code = context_printf(v->context, "YL_BETWEEN(%s, %s, %ld)", first, load_code(v, found[1]),
                              gap);
    } else if (is_contiguous(v->body, element->port)) {
        code =
            context_printf(v->context, "YL_LOAD%s(%s, %s)",
                           GPOINTER_TO_INT(g_hash_table_lookup(v->uses, load)) > 1 ? "_ONCE" : "",
                           vector_name(v, load->type), code);
    } else {
        code = gathered(v, load->type, code);
    }
    return element->value = named(v, load->type, load->var->name, code);
}

static bool is_mask(const Vectors *v, const Expr *expr)
{
    const Expr *value = expr_is_scalar(expr) ? g_hash_table_lookup(v->definitions, expr->var) : 0;
    return value ? is_mask(v, value) : expr->kind >= EXPR_LT || expr->kind == EXPR_NOT;
}

static Expr *vector_of(const Vectors *v, Expr *expr);
static const char *mask_code(const Vectors *v, Expr *condition, Type mask);

/* Values are written as late as they can be, which keeps few in registers. */
static Expr *define(Expr *expr, void *data)
{
    const Vectors *v = data;
    Expr *value = expr_is_scalar(expr) ? g_hash_table_lookup(v->definitions, expr->var) : NULL;
    if (!value || !g_hash_table_add(v->written, expr->var))
        return expr;
    bool is_vector = varies(v, value), as_mask = is_mask(v, value);
    const char *code = is_vector && as_mask ? mask_code(v, value, mask_type(v))
                                            : code_of(v->writer, vector_of(v, value));
    line(v->writer, "const %s%s %s = %s;", is_vector ? "yl_" : "",
         is_vector ? vector_name(v, as_mask ? mask_type(v) : expr->type) : type_name(expr->type),
         name_of(v->writer, expr->var), code);
    return expr;
}

/* As a vector of `type`, even if every lane is the same. */
static const char *vector_code(const Vectors *v, Expr *expr, Type type)
{
    if (varies(v, expr))
        return converted(v, code_of(v->writer, vector_of(v, expr)), expr->type, type);
    return context_printf(v->context, "YL_SPREAD(%s, %s)", vector_name(v, type),
                          code_of(v->writer, vector_of(v, expr_cast(type, expr))));
}

/* C lets one operand of a vector operator be a scalar. */
static Expr *operation(const Vectors *v, const Expr *expr, Type type)
{
    Expr *result = expr_copy(expr);
    for (int k = 0; k < expr->count; k++) {
        Expr *operand = expr->operands[k];
        result->operands[k] = operand->type == type || !varies(v, operand)
                                  ? vector_of(v, expr_cast(type, operand))
                                  : spelled(v, type, vector_code(v, operand, type));
    }
    return result;
}

static const char *mask_code(const Vectors *v, Expr *condition, Type mask)
{
    Expr *const *x = condition->operands;
    if (!varies(v, condition))
        return context_printf(v->context, "YL_SPREAD(%s, (%s) ? -1 : 0)", vector_name(v, mask),
                              code_of(v->writer, vector_of(v, condition)));
    if (!is_mask(v, condition))
        return mask_code(
            v, expr_binary(EXPR_NE, condition, expr_constant(v->context, condition->type, 0)),
            mask);
    if (expr_is_scalar(condition))
        return converted(v, name_of(v->writer, define(condition, (void *)v)->var), mask_type(v),
                         mask);
    if (condition->kind == EXPR_NE && expr_is_integer(x[1], 0) && is_mask(v, x[0]))
        return mask_code(v, x[0], mask);
    if (condition->kind == EXPR_NOT)
        return context_printf(v->context, "~%s", mask_code(v, x[0], mask));
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        const char *first = mask_code(v, x[0], mask);
        return context_printf(v->context, "(%s %c %s)", first,
                              condition->kind == EXPR_AND ? '&' : '|', mask_code(v, x[1], mask));
    }
    Type type = expr_binary(EXPR_ADD, x[0], x[1])->type;
    const char *code = code_of(v->writer, operation(v, condition, type));
    return converted(v, context_printf(v->context, "(%s)", code), mask_for(type), mask);
}

static const char *select_code(const Vectors *v, const Expr *select)
{
    Expr *const *x = select->operands;
    const char *then = vector_code(v, x[1], select->type);
    const char *otherwise = vector_code(v, x[2], select->type);
    if (!varies(v, x[0]))
        return context_printf(v->context, "((%s) ? %s : %s)",
                              code_of(v->writer, vector_of(v, x[0])), then, otherwise);
    return context_printf(v->context, "yl_select_%s(%s, %s, %s)", vector_name(v, select->type),
                          mask_code(v, x[0], mask_for(select->type)), then, otherwise);
}

static const char *by_lane_code(const Vectors *v, const Expr *expr)
{
    Expr *scalar = expr_copy(expr);
    for (int k = 0; k < expr->count; k++) {
        Type type = expr->operands[k]->type;
        Expr *operand = vector_of(v, expr->operands[k]);
        /* A copy, since a vector that is subscripted lives in memory. */
        if (varies(v, expr->operands[k]))
            operand = spelled(v, type,
                              context_printf(v->context, "%s[lane]",
                                             named(v, type, "x", code_of(v->writer, operand))));
        scalar->operands[k] = operand;
    }
    return context_printf(v->context, "YL_BY_LANE(%s, %s)", vector_name(v, expr->type),
                          code_of(v->writer, scalar));
}

static const char *function_code(const Vectors *v, Expr *expr)
{
    Expr *const *x = expr->operands;
    const char *vector = vector_name(v, expr->type);
    if (is_mask(v, expr))
        return converted(
            v, context_printf(v->context, "(-%s)", mask_code(v, expr, mask_for(expr->type))),
            mask_for(expr->type), expr->type);
    if (expr_is_element(expr))
        return load_code(v, expr);
    if (expr_is_scalar(expr) && expr->var == v->loop->index && v->body->jammed)
        return gathered(v, expr->type, code_of(v->writer, expr));
    if (expr_is_scalar(expr) && expr->var == v->loop->index)
        return context_printf(v->context, "YL_COUNT(%s, %s, %s)", vector, lanes_of(v),
                              code_of(v->writer, expr));
    if (expr_is_scalar(expr))
        return name_of(v->writer, define(expr, (void *)v)->var);
    if (expr->kind == EXPR_CAST)
        return context_printf(v->context, "(%s)", vector_code(v, x[0], expr->type));
    if (expr->kind == EXPR_SELECT)
        return select_code(v, expr);
    if (g_hash_table_contains(v->multiplied, expr)) {
        const char *dividend = vector_code(v, x[0], expr->type);
        return context_printf(v->context, "yl_quotient_%s(%s, %s)", vector, dividend,
                              code_of(v->writer, vector_of(v, x[1])));
    }
    if (expr->kind != EXPR_CALL || !g_str_equal(expr->function, "fma"))
        return by_lane_code(v, expr);
    const char *parts[3];
    for (int k = 0; k < 3; k++)
        parts[k] = vector_code(v, x[k], expr->type);
    return context_printf(v->context, "yl_fma_%s(%s, %s, %s)", vector, parts[0], parts[1],
                          parts[2]);
}

/* A vector starts at a multiple of its lanes, so a colour has one pattern all along a row. */
static Expr *within_vector(const Vectors *v, Expr *integer, long period)
{
    Linear linear = linear_of(integer);
    long scale = linear_take(&linear, v->loop->index);
    Expr *rest = linear_expr(&linear);
    if (v->body->jammed || period > (v->is_wide ? 4 : 8) || scale != 1 || varies(v, rest))
        return integer;
    Expr *lanes = spelled(v, integer->type,
                          context_printf(v->context, "YL_COUNT(%s, %s, 0)",
                                         vector_name(v, integer->type), lanes_of(v)));
    g_hash_table_add(v->varying, lanes->var);
    return expr_binary(EXPR_ADD, lanes, expr_cast(integer->type, rest));
}

/* The expression to print: a vector if it varies, and otherwise itself. */
static Expr *vector_of(const Vectors *v, Expr *expr)
{
    if (!varies(v, expr)) {
        expr_map(expr, define, (void *)v);
        return expr;
    }
    long period = expr->kind == EXPR_WRAP ? expr->operands[1]->integer : 0;
    if (period > 0 && !(period & (period - 1)))
        return vector_of(v, expr_binary(EXPR_BIT_AND, within_vector(v, expr->operands[0], period),
                                        expr_plus(expr->operands[1], -1)));
    bool has_operator = (expr->kind >= EXPR_BIT_NOT && expr->kind <= EXPR_MUL) ||
                        (expr->kind >= EXPR_BIT_AND && expr->kind <= EXPR_BIT_XOR) ||
                        (expr->kind == EXPR_DIV && type_is_real(expr->type) &&
                         !g_hash_table_contains(v->multiplied, expr)) ||
                        expr->kind == EXPR_NEG;
    return has_operator ? operation(v, expr, expr->type)
                        : spelled(v, expr->type, function_code(v, expr));
}

static void store_lanes(const Vectors *v, const Expr *target, const char *value)
{
    const Element *place = g_hash_table_lookup(v->body->targets, target);
    const char *element = element_code(v->writer, place, target);
    const char *index = name_of(v->writer, v->loop->index), *vector = vector_name(v, target->type);
    if (place->turned)
        line(v->writer, "%s = %s;", place->turned, value);
    else if (v->body->jammed)
        line(v->writer, "YL_PLACE(%s, %s, %s, %s, %s);", vector, lanes_of(v), index, element,
             value);
    else
        line(v->writer, "YL_%s(%s, %s, %s, %s, %s);", target->var->is_saved ? "SAVE" : "STORE",
             vector, place->view, element, index, value);
}

static void write_store(const Vectors *v, const Stmt *store)
{
    const Element *element = g_hash_table_lookup(v->body->targets, store->target);
    const char *value = vector_code(v, store->value, store->target->type);
    /* The kernel may run in place. */
    FOR_EACH (Port, port, v->body->ports)
        FOR_EACH (Expr, load, port->references)
            if (port->mode != PORT_WRITE && load->var == store->target->var && varies(v, load))
                load_code(v, load);
    if (element->latest)
        line(v->writer, "%s = %s;", element->latest, value);
    if (!can_store_late(v->body, store->target))
        store_lanes(v, store->target, element->latest ? element->latest : value);
}

static void study_body(Vectors *v)
{
    FOR_EACH (Stmt, stmt, v->body->stmt->body) {
        if (has_wide_lanes(v, stmt->value) ||
            (is_store(stmt) && type_size(stmt->target->type) == 8))
            v->is_wide = true;
        if (is_store(stmt))
            continue;
        g_hash_table_insert(v->definitions, stmt->target->var, stmt->value);
        if (varies(v, stmt->value))
            g_hash_table_add(v->varying, stmt->target->var);
    }
}

static GPtrArray *open_recurrence(const Vectors *v)
{
    const KernelLoop *inner = v->body->inner;
    FOR_EACH (Expr, load, latest_loads(v->body)) {
        const char *name = fresh_name(v->writer, "latest");
        line(v->writer, "yl_%s %s = ({ const long %s = box.%s[%d]%s; %s; });",
             vector_name(v, load->type), name, name_of(v->writer, inner->index),
             inner->is_descending ? "hi" : "lo", loop_number(v->body, inner),
             inner->is_descending ? " - 1" : "",
             gathered(v, load->type, element_code(v->writer, element_of(v, load), load)));
        keep_latest(v->body, load, name);
    }
    return open_stretches(v->writer, v->is_wide);
}

static void write_loop(const Vectors *v, const GPtrArray *stores)
{
    const Body *body = v->body;
    int l = loop_number(body, v->loop);
    bool prefetches = !body->jammed && l > 0 &&
                      g_hash_table_size(v->uses) + stores->len >= LEAST_ACCESSES_TO_PREFETCH;
    const char *ahead = prefetches ? fresh_name(v->writer, "ahead") : NULL;
    if (ahead)
        line(v->writer, "const char *%s = yl_row_ahead(views->ahead);", ahead);
    line(v->writer, "%s (%s, %s, box.lo[%d], box.hi[%d]) {",
         body->jammed ? "YL_LINES" : "YL_VECTORS", name_of(v->writer, v->loop->index), lanes_of(v),
         l, l);
    if (ahead)
        line(v->writer, "YL_PREFETCH(%s, %s, %s);", ahead, lanes_of(v),
             name_of(v->writer, v->loop->index));
    GPtrArray *turned = body->jammed ? open_recurrence(v) : NULL;
    FOR_EACH (Stmt, store, stores)
        write_store(v, store);
    line(v->writer, "}");
    if (turned)
        close_stretches(v->writer, turned);
    FOR_EACH (Stmt, store, stores)
        if (can_store_late(body, store->target))
            store_lanes(v, store->target,
                        ((Element *)g_hash_table_lookup(body->targets, store->target))->latest);
}

void write_vectors(Writer *writer)
{
    Context *context = writer->context;
    const Body *body = writer->data;
    Vectors v = {writer,
                 context,
                 body,
                 lane_loop(body),
                 false,
                 table_new(context),
                 table_new(context),
                 table_new(context),
                 expr_table_new(context),
                 expr_table_new(context)};
    study_body(&v);
    /* A whole program must print what its serial build prints, underflows included. */
    if (writer->maths)
        FOR_EACH (Expr, quotient, quotients_to_multiply(body->stmt))
            g_hash_table_add(v.multiplied, quotient);
    FOR_EACH (GPtrArray, stores, store_groups(body)) {
        g_hash_table_remove_all(v.written);
        g_hash_table_remove_all(v.uses);
        FOR_EACH (Expr, load, loads_behind(body, stores)) {
            count_uses(&v, load);
            if (varies(&v, load))
                element_of(&v, load)->value = NULL;
        }
        write_loop(&v, stores);
    }
}
