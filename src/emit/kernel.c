/* A kernel as C: a function over any box and any views, which knows nothing of the layout. */
#include "analysis/shape.h"
#include "analysis/tidy.h"
#include "emit/description.h"
#include "emit/vector.h"

#include <string.h>

/* Recurrences along rows advance this many rows together, to fill the time that each waits. */
enum { LANES = 4 };

typedef struct {
    Stmt *stmt;
    const Kernel *kernel;
    GPtrArray *ports;
    const KernelLoop *inner, *jammed; /* either may be NULL */
    GHashTable *elements;             /* reference, by value, to its text; stores apart */
    GHashTable *targets;
    GPtrArray *reassigned;
    const KernelLoop *stepped; /* along which row pointers advance by a stride; or NULL */
    GString *steps;
    GPtrArray *views; /* names, by port */
    bool is_address;
} Body;

static bool spell_load(GString *out, const Expr *expr, void *data);

/* The engine fills the cells beyond a periodic seam, so an address does not wrap. */
static const char *subscript_code(Writer *writer, const Port *port, const Expr *reference, int d)
{
    Body *body = writer->data;
    const Expr *subscript = reference->operands[d];
    bool was_address = body->is_address;
    body->is_address = port->subscripts[d].kind != SUBSCRIPT_ANY;
    const char *code = code_of(writer, port->subscripts[d].wraps && subscript->kind == EXPR_WRAP
                                           ? subscript->operands[0]
                                           : subscript);
    body->is_address = was_address;
    return code;
}

static bool moves_in_row(const Body *body, const Port *port, int d)
{
    const Subscript *subscript = &port->subscripts[d];
    return subscript->kind == SUBSCRIPT_ANY ||
           (subscript->kind == SUBSCRIPT_ALONG &&
            &body->kernel->loops[subscript->loop] == body->inner);
}

/* The part of an element's offset that is the same along a row, or the part that is not. */
static const char *offset_code(Writer *writer, guint view, const Expr *reference, bool of_row)
{
    const Body *body = writer->data;
    const Port *port = body->ports->pdata[view];
    GString *code = context_string(writer->context);
    int last = reference->count - 1;
    for (int d = 0; d <= last; d++) {
        if ((d < last && !moves_in_row(body, port, d)) != of_row)
            continue;
        g_string_append(code, code->len || of_row ? " + " : "");
        const char *subscript = subscript_code(writer, port, reference, d);
        if (d < last)
            g_string_append_printf(code, "YL_STEP(%s, %d, %s)", (char *)body->views->pdata[view], d,
                                   subscript);
        else
            g_string_append(code, subscript);
    }
    return code->str;
}

typedef struct {
    const char *row;
    guint view;
    const char *value;  /* once it is in a scalar */
    const char *latest; /* the scalar with what the row last stored, if this is that element */
} Element;

static const char *element_code(Writer *writer, const Element *element, const Expr *reference)
{
    const Body *body = writer->data;
    return context_printf(writer->context, "%s%s[%s]", element->row, body->jammed ? "[lane]" : "",
                          offset_code(writer, element->view, reference, false));
}

static bool spell_load(GString *out, const Expr *expr, void *data)
{
    Writer *writer = data;
    const Body *body = writer->data;
    if (expr->count) {
        const Element *element = g_hash_table_lookup(body->elements, expr);
        g_string_append(out, element->value ? element->value : element_code(writer, element, expr));
        return true;
    }
    /* Indices count in `long`, for the sake of addresses. */
    for (int l = 0; !body->is_address && l < body->kernel->loop_count; l++)
        if (body->kernel->loops[l].index == expr->var && expr->type != TYPE_LONG)
            g_string_append_printf(out, "(%s)", type_name(expr->type));
    return false;
}

static void add_step(const Body *body, const Port *port, const char *view, const char *row)
{
    for (int d = 0; d < port->array->rank - 1; d++) {
        const Subscript *s = &port->subscripts[d];
        if (s->kind == SUBSCRIPT_ALONG && &body->kernel->loops[s->loop] == body->stepped)
            g_string_append_printf(body->steps, ", %s += %s.strides[%d]", row, view, d);
    }
}

static void write_rows(Writer *writer, Writer *declarations)
{
    Body *body = writer->data;
    GHashTable *rows = name_table_new(writer->context);
    FOR_EACH (Port, port, body->ports)
        FOR_EACH (Expr, reference, port->references) {
            const char *view = body->views->pdata[port_at];
            const char *type =
                context_printf(writer->context, "%s%s", port->mode == PORT_WRITE ? "" : "const ",
                               type_name(port->array->type));
            const char *start =
                context_printf(writer->context, "(%s *)%s.data + (%s.origin%s)", type, view, view,
                               offset_code(writer, port_at, reference, true));
            const char *row = g_hash_table_lookup(rows, start);
            if (!row) {
                row = fresh_name(writer, context_printf(writer->context, "%s_%s", port->array->name,
                                                        port->mode == PORT_WRITE ? "out" : "row"));
                g_hash_table_insert(rows, (void *)start, (void *)row);
                if (body->jammed) {
                    line(declarations, "%s *%s[%d];", type, row, LANES);
                    line(writer, "%s[lane] = %s;", row, start);
                } else {
                    line(writer, "%s *%s = %s;", type, row, start);
                    add_step(body, port, view, row);
                }
            }
            Element *element = NEW(writer->context, Element);
            *element = (Element){row, port_at, NULL, NULL};
            g_hash_table_insert(port->mode == PORT_WRITE ? body->targets : body->elements,
                                reference, element);
        }
}

/* Every load comes before any store, since a kernel may run in place; and before any branch,
 * so that the loop vectorises. */
static void write_loads(Writer *writer, bool of_row)
{
    const Body *body = writer->data;
    FOR_EACH (Port, port, body->ports) {
        bool is_known = port->mode != PORT_WRITE,
             moves = port->mode == PORT_CARRIED || body->jammed;
        for (int d = 0; d < port->array->rank; d++) {
            is_known &= port->subscripts[d].kind != SUBSCRIPT_ANY;
            moves |= moves_in_row(body, port, d);
        }
        for (guint k = 0; is_known && moves != of_row && k < port->references->len; k++) {
            const Expr *load = port->references->pdata[k];
            Element *element = g_hash_table_lookup(body->elements, load);
            const char *code =
                element->latest ? element->latest : element_code(writer, element, load);
            element->value = fresh_name(writer, port->array->name);
            line(writer, "const %s %s = %s;", type_name(load->type), element->value, code);
        }
    }
}

/* A recurrence along a row waits for its last value, and a register has it sooner than memory. */
static void keep_latest(Writer *writer)
{
    const Body *body = writer->data;
    const KernelLoop *inner = body->inner;
    int along = (int)(inner - body->kernel->loops);
    FOR_EACH (Port, port, body->ports)
        for (guint k = 0; port->mode == PORT_CARRIED && k < port->references->len; k++) {
            const Expr *load = port->references->pdata[k],
                       *target = kernel_target(body->stmt, port->array);
            long distance[MAX_RANK], last[MAX_RANK] = {0};
            last[along] = !expr_uses(target, inner->index) ? 0 : inner->is_descending ? -1 : 1;
            if (inner->step != 1 || !kernel_distance(body->kernel, target, load, distance) ||
                memcmp(distance, last, sizeof last) != 0 ||
                (!last[along] && expr_uses(load, inner->index)))
                continue;
            Element *element = g_hash_table_lookup(body->elements, load);
            const char *latest = fresh_name(writer, "latest");
            line(writer, "%s %s;", type_name(load->type), latest);
            line(writer, "{");
            line(writer,
                 inner->is_descending ? "const long %s = box.hi[%d] - 1;"
                                      : "const long %s = box.lo[%d];",
                 name_of(writer, inner->index), along);
            line(writer, "%s = %s;", latest, element_code(writer, element, load));
            line(writer, "}");
            element->latest = ((Element *)g_hash_table_lookup(body->targets, target))->latest =
                latest;
        }
}

static void write_store(Writer *writer, const Stmt *store)
{
    const Element *element = g_hash_table_lookup(((Body *)writer->data)->targets, store->target);
    line(writer, "%s = %s%s%s;", element_code(writer, element, store->target),
         element->latest ? element->latest : "", element->latest ? " = " : "",
         code_of(writer, store->value));
}

static void write_code(Writer *writer, const Stmt *stmt)
{
    write_plain(writer, stmt, write_code);
}

static void write_iteration(Writer *writer)
{
    const Body *body = writer->data;
    write_loads(writer, false);
    FOR_EACH (Var, scalar, body->reassigned)
        line(writer, "%s %s = 0;", type_name(scalar->type), name_of(writer, scalar));
    FOR_EACH (Stmt, stmt, body->stmt->body)
        if (is_store(stmt))
            write_store(writer, stmt);
        else if (stmt->kind == STMT_ASSIGN && !list_has(body->reassigned, stmt->target->var))
            line(writer, "const %s %s = %s;", type_name(stmt->target->type),
                 name_of(writer, stmt->target->var), code_of(writer, stmt->value));
        else
            write_code(writer, stmt);
}

static void open_loop(Writer *writer, int l, long step)
{
    const KernelLoop *loop = &((Body *)writer->data)->kernel->loops[l];
    const char *index = name_of(writer, loop->index);
    const char *advance = step == 1 ? (loop->is_descending ? "--" : "++")
                                    : context_printf(writer->context, " %c= %ld",
                                                     loop->is_descending ? '-' : '+', step);
    if (!loop->is_descending)
        line(writer, "for (long %s = box.lo[%d]; %s < box.hi[%d]; %s%s) {", index, l, index, l,
             index, advance);
    else if (step == 1)
        line(writer, "for (long %s = box.hi[%d] - 1; %s >= box.lo[%d]; %s--) {", index, l, index, l,
             index);
    else
        line(writer,
             "for (long %s = box.hi[%d] - 1 - (box.hi[%d] - 1 - box.lo[%d]) %% %ld; %s >= "
             "box.lo[%d]; %s%s) {",
             index, l, l, l, step, index, l, index, advance);
}

static const char *reference_code(Writer *writer, const Expr *reference, bool is_store)
{
    const Body *body = writer->data;
    return element_code(writer,
                        g_hash_table_lookup(is_store ? body->targets : body->elements, reference),
                        reference);
}

static void open_row(Writer *writer)
{
    const Body *body = writer->data;
    if (body->inner->kind != LOOP_PARALLEL)
        keep_latest(writer);
    else if (!body->reassigned->len)
        line(writer, "#pragma omp simd");
    open_loop(writer, (int)(body->inner - body->kernel->loops), body->inner->step);
}

static void write_jammed_loops(Writer *writer)
{
    const Body *body = writer->data;
    int l = (int)(body->jammed - body->kernel->loops);
    const char *index = name_of(writer, body->jammed->index);
    const char *first = fresh_name(writer, context_printf(writer->context, "first_%s", index));
    line(writer, "for (long %s = box.lo[%d]; %s < box.hi[%d]; %s += %d) {", first, l, first, l,
         first, LANES);
    line(writer, "const long lanes = yl_min_long(%d, box.hi[%d] - %s);", LANES, l, first);
    Writer rows = *writer;
    rows.text = context_string(writer->context);
    line(&rows, "for (long lane = 0, %s = %s; lane < lanes; lane++, %s++) {", index, first, index);
    write_rows(&rows, writer);
    line(&rows, "}");
    g_string_append(writer->text, rows.text->str);
    open_loop(writer, (int)(body->inner - body->kernel->loops), body->inner->step);
    line(writer, "#pragma GCC unroll %d", LANES);
    line(writer, "for (long lane = 0, %s = %s; lane < %d; lane++, %s++) {", index, first, LANES,
         index);
    line(writer, "if (lane == lanes) break;");
}

/* Rows are short in three dimensions, so finding each afresh would show. */
static const KernelLoop *stepped_loop(const Body *body)
{
    const Kernel *kernel = body->kernel;
    int l = kernel->loop_count - 2;
    if (l < 1 || body->inner != &kernel->loops[l + 1] || kernel->loops[l].is_pinned ||
        kernel->loops[l].is_descending || kernel->loops[l].step != 1)
        return NULL;
    FOR_EACH (Port, port, body->ports)
        for (const Subscript *s = port->subscripts; s < port->subscripts + port->array->rank; s++)
            if (s->kind == SUBSCRIPT_ALONG && s->loop == l && (s->scale != 1 || s->divisor != 1))
                return NULL;
    return &kernel->loops[l];
}

static void write_loops(Writer *writer)
{
    Body *body = writer->data;
    const Kernel *kernel = body->kernel;
    int depth = writer->depth, row_loop = kernel->loop_count - 2;
    VectorRow row = {body->stmt, body->ports, body->inner, reference_code};
    bool is_vector = row_fits_vectors(&row);
    body->stepped = is_vector ? stepped_loop(body) : NULL;
    for (const KernelLoop *loop = kernel->loops; loop < kernel->loops + kernel->loop_count; loop++)
        if (loop->is_pinned)
            line(writer, "const long %s = box.lo[%d];", name_of(writer, loop->index),
                 (int)(loop - kernel->loops));
    for (const KernelLoop *loop = kernel->loops; loop < kernel->loops + kernel->loop_count; loop++)
        if (!loop->is_pinned && loop != body->inner && loop != body->jammed &&
            loop != body->stepped)
            open_loop(writer, (int)(loop - kernel->loops), loop->step);
    if (body->jammed) {
        write_jammed_loops(writer);
    } else if (body->stepped) {
        const char *index = name_of(writer, body->stepped->index);
        line(writer, "long %s = box.lo[%d];", index, row_loop);
        write_rows(writer, NULL);
        line(writer, "for (; %s < box.hi[%d]; %s++%s) {", index, row_loop, index, body->steps->str);
    } else {
        write_rows(writer, NULL);
    }
    write_loads(writer, true);
    if (is_vector) {
        write_vector_row(writer, &row);
    } else {
        if (body->inner && !body->jammed)
            open_row(writer);
        write_iteration(writer);
    }
    while (writer->depth > depth)
        line(writer, "}");
}

static void choose_inner_loops(Body *body)
{
    const KernelLoop *outer = NULL;
    for (int l = 0; l < body->kernel->loop_count; l++)
        if (!body->kernel->loops[l].is_pinned) {
            outer = body->inner;
            body->inner = &body->kernel->loops[l];
        }
    if (outer && outer->kind == LOOP_PARALLEL && outer->step == 1 &&
        body->inner->kind != LOOP_PARALLEL && !body->reassigned->len)
        body->jammed = outer;
}

static void write_body(Writer *definitions, Stmt *stmt, GPtrArray *ports, const char *name,
                       const GPtrArray *scalars)
{
    Context *context = definitions->context;
    Body body = {stmt,
                 stmt->kernel,
                 ports,
                 .elements = expr_table_new(context),
                 expr_table_new(context),
                 reassigned_scalars(context, stmt->body),
                 .steps = context_string(context),
                 list_new(context)};
    Writer writer = writer_new(definitions->plan);
    writer.text = definitions->text;
    writer.is_speculative = true;
    writer.maths = definitions->maths;
    writer.spell_load = spell_load;
    writer.data = &body;
    choose_inner_loops(&body);
    if (scalars->len) {
        line(&writer, "typedef struct {");
        FOR_EACH (Var, scalar, scalars)
            line(&writer, "%s %s;", type_name(scalar->type), name_of(&writer, scalar));
        line(&writer, "} %s_scalars;\n", name);
    }
    line(&writer,
         "static void %s_body(const YlBox *bounds, const YlView *views, const void *scalars)",
         name);
    line(&writer, "{");
    line(&writer, "const YlBox box = *bounds;");
    FOR_EACH (Var, scalar, scalars)
        line(&writer, "const %s %s = ((const %s_scalars *)scalars)->%s;", type_name(scalar->type),
             name_of(&writer, scalar), name, name_of(&writer, scalar));
    FOR_EACH (Port, port, ports) {
        const char *view =
            fresh_name(&writer, context_printf(context, "%s_view", port->array->name));
        line(&writer, "const YlView %s = views[%u];", view, port_at);
        g_ptr_array_add(body.views, (void *)view);
    }
    bool has_tape = stmt_contains(stmt, 1U << STMT_PUSH);
    if (has_tape)
        line(&writer, "YlTape tape = {0};");
    write_loops(&writer);
    if (has_tape)
        line(&writer, "yl_tape_free(&tape);");
    line(&writer, "}\n");
}

static void describe(Writer *writer, const Stmt *stmt, const GPtrArray *ports, const char *name,
                     bool has_scalars)
{
    Context *context = writer->context;
    const YlKernel *kernel = describe_kernel(context, writer->plan->space.arrays, stmt, ports);
    line(writer, "static const YlPort ports[] = {");
    for (int p = 0; p < kernel->port_count; p++)
        line(writer, "%s,", port_initialiser(context, &kernel->ports[p]));
    line(writer, "};");
    line(writer, "static const YlKernel yl_kernel = %s;",
         kernel_initialiser(context, kernel, context_printf(context, "%s_body", name),
                            has_scalars ? context_printf(context, "sizeof(%s_scalars)", name) : "0",
                            "ports"));
}

static void write_argument(Writer *writer, const Port *port)
{
    Expr *bases[MAX_RANK], *periods[MAX_RANK];
    bool has_base = false, wraps = false;
    int rank = port->array->rank;
    for (int d = 0; d < rank; d++) {
        bases[d] = port->subscripts[d].base;
        periods[d] = port->subscripts[d].wraps ? port->subscripts[d].period
                                               : expr_integer(writer->context, 0);
        has_base |= !expr_is_integer(bases[d], 0);
        wraps |= port->subscripts[d].wraps;
    }
    line(writer, "{.field = %s%s%s},", name_of(writer, port->array),
         has_base
             ? context_printf(writer->context, ", .bases = {%s}", codes_of(writer, bases, rank))
             : "",
         wraps
             ? context_printf(writer->context, ", .periods = {%s}", codes_of(writer, periods, rank))
             : "");
}

static void write_launch(Writer *writer, const Stmt *stmt, const GPtrArray *ports, const char *name,
                         const GPtrArray *scalars)
{
    const Kernel *kernel = stmt->kernel;
    Expr *firsts[MAX_RANK], *ends[MAX_RANK];
    for (int l = 0; l < kernel->loop_count; l++) {
        firsts[l] = kernel->loops[l].first;
        ends[l] = expr_plus(kernel->loops[l].last, 1);
    }
    line(writer, "const YlBox box = {{%s}, {%s}};", codes_of(writer, firsts, kernel->loop_count),
         codes_of(writer, ends, kernel->loop_count));
    line(writer, "const YlArgument arguments[] = {");
    FOR_EACH (Port, port, ports)
        write_argument(writer, port);
    line(writer, "};");
    GString *values = context_string(writer->context);
    FOR_EACH (Var, scalar, scalars)
        g_string_append_printf(values, "%s%s", scalar_at ? ", " : "", name_of(writer, scalar));
    line(writer, "yl_launch(engine, &yl_kernel, &box, arguments, %s);",
         scalars->len ? context_printf(writer->context, "&(%s_scalars){%s}", name, values->str)
                      : "NULL");
}

static GPtrArray *outer_scalars(Context *context, Stmt *stmt, const GPtrArray *reads)
{
    GPtrArray *scalars = list_new(context), *own = stmt_written_vars(context, stmt);
    FOR_EACH (Var, var, reads)
        if (!var->rank && !list_has(own, var))
            g_ptr_array_add(scalars, var);
    return scalars;
}

static const char *define_once(Writer *file, const Stmt *stmt, GString *text)
{
    const char *key = g_intern_string(text->str), *name = g_hash_table_lookup(file->names, key);
    if (name)
        return name;
    const char *wish = context_printf(file->context, "line_%d", stmt->at.line);
    name = context_printf(file->context, "yl_%s", fresh_name(file, wish));
    g_hash_table_insert(file->names, (void *)key, (void *)name);
    g_string_replace(text, "@", name, 0);
    g_string_append(file->text, text->str);
    return name;
}

const char *write_kernel(Writer *caller, Writer *file, Stmt *stmt)
{
    Context *context = caller->context;
    const char *name = "@"; /* until it is known to be new */
    Writer draft = *file, *definitions = &draft;
    draft.text = context_string(context);
    GPtrArray *ports = kernel_ports(context, stmt), *body_reads = list_new(context);
    block_collect_reads(stmt->body, body_reads);
    GPtrArray *scalars = outer_scalars(context, stmt, body_reads);
    line(definitions, "/* %s */", lines_in_comment(context, stmt));
    write_body(definitions, stmt, ports, name, scalars);

    if (stmt->kernel->home)
        g_ptr_array_add(ports, kernel_port_of(stmt, stmt->kernel->home, PORT_READ));
    GPtrArray *passed = list_new(context);
    FOR_EACH (Port, port, ports)
        list_add_once(passed, port->array);
    g_ptr_array_extend(passed, outer_scalars(context, stmt, stmt_read_vars(context, stmt)), NULL,
                       NULL);
    Writer writer = writer_new(caller->plan);
    writer.text = definitions->text;
    writer.is_speculative = true;
    fresh_name(&writer, "ports");
    GString *parameters = context_string(context), *arguments = context_string(context);
    FOR_EACH (Var, var, passed) {
        g_string_append_printf(parameters, ", %s%s%s", var->rank ? "YlField" : type_name(var->type),
                               var->rank ? " **" : " ", name_of(&writer, var));
        g_string_append_printf(arguments, ", %s%s", var->rank ? "&" : "", name_of(caller, var));
    }
    line(&writer, "static __attribute__((noinline)) void %s(YlEngine *engine%s)", name,
         parameters->str);
    line(&writer, "{");
    describe(&writer, stmt, ports, name, scalars->len);
    write_launch(&writer, stmt, ports, name, scalars);
    line(&writer, "}\n");
    return context_printf(context, "%s(engine%s)", define_once(file, stmt, draft.text),
                          arguments->str);
}
