#include "layout/homes.h"

typedef struct {
    const Arrays *arrays;
    const Axes *axes;
    GPtrArray *ports;
} Contest;

static bool has_free_home(const Kernel *kernel, const GPtrArray *ports)
{
    for (int l = 0; l < kernel->loop_count; l++)
        if (kernel->loops[l].kind == LOOP_REDUCTION)
            return true;
    FOR_EACH (Port, port, ports)
        if (port->mode == PORT_WRITE && !port->array->is_pointwise)
            return false;
    return true;
}

/* The loops of a reference whose subscripts are bare indices, as bits; else 0. */
static unsigned bare_loops(const Port *port)
{
    unsigned loops = 0;
    for (int d = 0; d < port->array->rank; d++) {
        const Subscript *subscript = &port->subscripts[d];
        if (subscript->kind != SUBSCRIPT_ALONG || subscript->scale != 1 || subscript->wraps ||
            !expr_is_integer(subscript->base, 0) || loops >> subscript->loop & 1)
            return 0;
        loops |= 1U << subscript->loop;
    }
    return loops;
}

static const signed char *axes_of(const Contest *contest, const Var *array)
{
    return contest->axes[arrays_find(contest->arrays, array)->number];
}

/* The share of a reference's accesses that are remote, when every axis is split: all if it is not
 * aligned with the home, and a thin border for each cell of offset. */
static double remote_share(const Contest *contest, const Port *home, const Port *port)
{
    const double border = 0.01;
    double share = 0;
    for (int d = 0; d < port->array->rank; d++) {
        const Subscript *used = &port->subscripts[d], *owned = NULL;
        int axis = (int)axes_of(contest, port->array)[d];
        if (axis == YL_NO_AXIS)
            continue;
        for (int h = 0; h < home->array->rank; h++)
            if (axes_of(contest, home->array)[h] == axis)
                owned = &home->subscripts[h];
        if (!owned || used->kind != SUBSCRIPT_ALONG || used->loop != owned->loop)
            return 1;
        share += border * (double)ABS(used->low - owned->low);
    }
    return MIN(share, 1);
}

static double remote_accesses(const Contest *contest, const Port *home)
{
    double accesses = 0;
    FOR_EACH (Port, port, contest->ports)
        accesses += remote_share(contest, home, port);
    return accesses;
}

static bool choose_home(Context *context, const Arrays *arrays, const Axes *axes, Stmt *stmt)
{
    Kernel *kernel = stmt->kernel;
    const GPtrArray *ports = kernel_ports(context, stmt);
    if (!has_free_home(kernel, ports))
        return false;
    Contest contest = {arrays, axes, list_new(context)};
    FOR_EACH (Port, port, ports)
        if (!port->array->is_pointwise) {
            FOR_EACH (Expr, reference, port->references)
                g_ptr_array_add(contest.ports, kernel_port_of(stmt, reference, port->mode));
        }
    const Port *home = kernel_port_of(stmt, kernel->home, PORT_READ), *best = home;
    unsigned loops = bare_loops(home);
    double fewest = remote_accesses(&contest, home);
    FOR_EACH (Port, port, contest.ports) {
        if (!loops || port->mode == PORT_CARRIED || bare_loops(port) != loops)
            continue;
        double accesses = remote_accesses(&contest, port);
        if (accesses < fewest - 1e-9) {
            fewest = accesses;
            best = port;
        }
    }
    kernel->home = best->references->pdata[0];
    return best != home;
}

bool choose_homes(Context *context, const Arrays *arrays, const Workload *workload,
                  const Alignments *alignments)
{
    bool has_changed = false;
    for (int s = 0; s < workload->tables.step_count; s++) {
        const YlStep *step = &workload->tables.steps[s];
        const Axes *axes = alignments->list->pdata[alignments->own_of_phase[step->phase]];
        if (step->kind == YL_STEP_KERNEL && step->phase && step->home.array != YL_NO_ARRAY)
            has_changed |= choose_home(context, arrays, axes, workload->stmts->pdata[s]);
    }
    return has_changed;
}
