#include "ir/kernel.h"

#include "ir/linear.h"

/* Rewrites n / d + b as (n + d * b) / d, and returns d; or 1 if there is no such quotient. */
static long take_divisor(Linear *linear, const GPtrArray *varying)
{
    for (int k = 0; k < linear->count; k++) {
        Expr *quotient = linear->terms[k].atom;
        if (quotient->kind != EXPR_DIV || linear->terms[k].factor != 1 ||
            quotient->operands[1]->kind != EXPR_INTEGER || !expr_uses_any(quotient, varying))
            continue;
        Expr *rest = expr_binary(EXPR_SUB, linear_expr(linear), quotient);
        *linear = linear_of(expr_binary(EXPR_ADD, quotient->operands[0],
                                        expr_binary(EXPR_MUL, quotient->operands[1], rest)));
        return quotient->operands[1]->integer;
    }
    return 1;
}

static Subscript classify(const Kernel *kernel, const GPtrArray *varying, Expr *subscript)
{
    Context *context = subscript->context;
    Subscript any = {.kind = SUBSCRIPT_ANY, .divisor = 1, .base = expr_integer(context, 0)};
    Subscript result = {.kind = SUBSCRIPT_FIXED};
    /* Kernel formation leaves EXPR_WRAP around an index only where the modulus is the extent. */
    result.wraps = subscript->kind == EXPR_WRAP && expr_uses_any(subscript, varying);
    result.period = result.wraps ? subscript->operands[1] : NULL;
    Linear linear = linear_of(result.wraps ? subscript->operands[0] : subscript);
    result.divisor = take_divisor(&linear, varying);
    for (int l = 0; l < kernel->loop_count; l++) {
        long scale = linear_take(&linear, kernel->loops[l].index);
        if (scale && result.kind == SUBSCRIPT_ALONG)
            return any;
        if (scale) {
            result.kind = SUBSCRIPT_ALONG;
            result.loop = l;
            result.scale = scale;
        }
    }
    result.low = result.high = linear.constant;
    linear.constant = 0;
    result.base = linear_expr(&linear);
    return expr_uses_any(result.base, varying) || expr_reads_array(result.base) ? any : result;
}

static Port *port_of(Stmt *stmt, const GPtrArray *varying, Expr *reference, PortMode mode)
{
    Port *port = NEW(reference->context, Port);
    *port = (Port){reference->var, mode, .references = list_new(reference->context)};
    g_ptr_array_add(port->references, reference);
    for (int d = 0; d < reference->count; d++)
        port->subscripts[d] = classify(stmt->kernel, varying, reference->operands[d]);
    return port;
}

Port *kernel_port_of(Stmt *stmt, Expr *reference, PortMode mode)
{
    g_autoptr(GPtrArray) varying = g_ptr_array_new();
    stmt_collect_writes(stmt, varying);
    return port_of(stmt, varying, reference, mode);
}

/* Offsets further apart than this are not one stencil. */
enum { WIDEST_STENCIL = 32 };

static bool merge(Port *into, const Port *port)
{
    if (into->array != port->array || into->mode != port->mode)
        return false;
    for (int d = 0; d < port->array->rank; d++) {
        const Subscript *a = &into->subscripts[d], *b = &port->subscripts[d];
        if (a->kind != b->kind || a->loop != b->loop || a->scale != b->scale ||
            a->divisor != b->divisor || !expr_equal(a->base, b->base) ||
            MAX(a->high, b->high) - MIN(a->low, b->low) > WIDEST_STENCIL)
            return false;
    }
    for (int d = 0; d < port->array->rank; d++) {
        Subscript *a = &into->subscripts[d];
        a->low = MIN(a->low, port->subscripts[d].low);
        a->high = MAX(a->high, port->subscripts[d].high);
        a->wraps |= port->subscripts[d].wraps;
        a->period = a->period ? a->period : port->subscripts[d].period;
    }
    if (!g_ptr_array_find_with_equal_func(into->references, port->references->pdata[0],
                                          (GEqualFunc)expr_same, NULL))
        g_ptr_array_add(into->references, port->references->pdata[0]);
    return true;
}

static void collect_loads(Expr **slot, void *loads)
{
    expr_collect_elements(*slot, loads);
}

static void collect_stmt_loads(Stmt *stmt, void *loads)
{
    if (stmt->kind == STMT_ASSIGN)
        expr_collect_elements(stmt->value, loads);
    else
        stmt_slots(stmt, collect_loads, loads);
}

GPtrArray *kernel_ports(Context *context, Stmt *stmt)
{
    g_autoptr(GPtrArray) varying = g_ptr_array_new();
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    stmt_collect_writes(stmt, varying);
    block_walk(stmt->body, collect_stmt_loads, loads);

    GPtrArray *ports = list_new(context);
    FOR_EACH (Stmt, inner, stmt->body)
        if (inner->kind == STMT_ASSIGN && expr_is_element(inner->target))
            g_ptr_array_add(ports, port_of(stmt, varying, inner->target, PORT_WRITE));
    FOR_EACH (Expr, load, loads) {
        Port *port = port_of(stmt, varying, load, load->is_carried ? PORT_CARRIED : PORT_READ);
        guint k = 0;
        while (k < ports->len && !merge(ports->pdata[k], port))
            k++;
        if (k == ports->len)
            g_ptr_array_add(ports, port);
    }
    return ports;
}
