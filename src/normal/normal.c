#include "normal/passes.h"

enum { MOST_ROUNDS = 24 };

static void clean(Program *program)
{
    split_webs(program);
    remove_dead_code(program);
}

/* Each round can expose another level of counters, from the innermost loops outwards. */
static void simplify_scalars(Program *program)
{
    bool has_changed = true;
    for (int round = 0; has_changed && round < MOST_ROUNDS; round++) {
        clean(program);
        has_changed = propagate_values(program);
        clean(program);
        has_changed |= count_loops(program);
    }
    clean(program);
}

void normalise(Program *program, const Roles *roles)
{
    form_loops(program);
    remove_jumps(program);
    choose_cost(program, roles->cost);
    isolate_parameters(program);
    simplify_scalars(program);
    assign_roles(program, roles->controls);
    mark_time_loop(program, roles->time_loop);
}
