#include "emit/description.h"

const char *runtime_type(Type type)
{
    static const char *const names[] = {"YL_INT",   "YL_LONG",  "YL_UINT",
                                        "YL_ULONG", "YL_FLOAT", "YL_DOUBLE"};
    return names[type];
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

const char *port_initialiser(Context *context, const YlPort *port)
{
    static const char *const kinds[] = {"YL_ALONG", "YL_FIXED", "YL_ANY"};
    static const char *const modes[] = {"YL_READ", "YL_CARRIED", "YL_WRITE", "YL_DEFINE",
                                        "YL_HOME"};
    GString *subscripts = context_string(context);
    int rank = YL_MAX_RANK;
    while (rank > 1 && !memcmp(&port->subscripts[rank - 1], &(YlSubscript){0}, sizeof(YlSubscript)))
        rank--;
    for (const YlSubscript *s = port->subscripts; s < port->subscripts + rank; s++)
        g_string_append_printf(subscripts, "%s{%s, %d, %d, %d, %d, %d}",
                               subscripts->len ? ", " : "", kinds[s->kind], s->loop, s->scale,
                               s->low, s->high, s->divisor);
    return context_printf(context, "{%s, %d, {%s}, %s, %s, %u}", modes[port->mode], port->array,
                          subscripts->str, runtime_type((Type)port->type), truth(port->can_stream),
                          port->ignored_by);
}

const char *kernel_initialiser(Context *context, const YlKernel *kernel, const char *body,
                               const char *scalar_bytes, const char *ports)
{
    static const char *const kinds[] = {"YL_PARALLEL", "YL_REDUCTION", "YL_SERIAL"};
    const YlWork *work = &kernel->work;
    GString *loops = context_string(context);
    for (const YlLoop *loop = kernel->loops; loop < kernel->loops + kernel->loop_count; loop++)
        g_string_append_printf(loops, "%s{%s, %d, %s, %s, %s}", loops->len ? ", " : "",
                               kinds[loop->kind], loop->step, truth(loop->is_descending),
                               truth(loop->is_whole), truth(loop->is_positional));
    return context_printf(context,
                          "{%s, %d, %s, %d, {%s}, %d, %s, {%g, %g, %g, %g, %g, %g, %g, %g, %g, %g, "
                          "%g, %d, %d, %d, %s}}",
                          body, kernel->phase, scalar_bytes, kernel->loop_count,
                          loops->len ? loops->str : "{0}", kernel->port_count, ports,
                          work->operations, work->divides, work->calls, work->accesses,
                          work->emulations, work->picks, work->shifts, work->lone_calls, work->sums,
                          work->carried_operations, work->stalls, work->registers, work->lanes,
                          work->rows, truth(work->is_scalar));
}
