/* What a rank waits for in a pipeline: its filling, and strips that queue for a link. */
#include "meter.h"

/* The steps from rank to rank along loop `l`; negative if they go towards lesser coordinates. */
static int hops_along(const Launch *launch, int l)
{
    const Space *space = &launch->space;
    const YlLoop *loop = &launch->kernel->loops[l];
    if (loop->kind == YL_PARALLEL || !cut_is_split(&space->cuts[l]))
        return 0;
    int hops =
        yl_space_owner(space, l, space->box.hi[l] - 1) - yl_space_owner(space, l, space->box.lo[l]);
    return loop->is_descending ? -hops : hops;
}

bool yl_is_pipeline(const Launch *launch)
{
    for (int l = 0; l < launch->space.rank; l++)
        if (hops_along(launch, l))
            return true;
    return false;
}

static int stride_of(const Grid *grid, int axis)
{
    int stride = 1;
    for (int a = axis + 1; a < YL_MAX_RANK; a++)
        stride *= grid->shape.ranks[a];
    return stride;
}

/* A pipeline leaves the ranks staggered, so the next in the same direction is full already. If a
 * halo has come against the flow since, each rank waits only for a round trip to its neighbour. */
static double fill_seconds(Stagger *stagger, int hops, double hop_seconds)
{
    double fill = hops * hop_seconds, paid = fill * stagger->seconds > 0 ? stagger->seconds : 0;
    double round_trip = stagger->is_coupled ? lesser(2 * hop_seconds, fabs(fill)) : 0;
    double seconds = greater(fabs(fill) - fabs(paid), round_trip);
    *stagger = (Stagger){fabs(fill) > fabs(paid) ? fill : paid, false};
    return seconds;
}

double yl_pipeline_seconds(Meter *meter, const Launch *launch, Load strip)
{
    const YlProblem *problem = &meter->problem;
    const YlMachine *machine = problem->machine;
    const Space *space = &launch->space;
    int sharing = yl_ranks_per_node(problem);
    double beat = (meter->clock - meter->strip_began) / meter->scale, seconds = 0, slowest = beat;
    /* A rank gets ready to receive while the strip is still on its way. */
    double passage = (meter->clock - meter->strip_arrived) / meter->scale;
    double bytes = strip.bytes / greater(strip.messages, 1), most_steps = 0;
    for (int l = 0; l < space->rank; l++) {
        int hops = hops_along(launch, l);
        if (!hops)
            continue;
        int axis = space->cuts[l].axis, stride = stride_of(space->grid, axis);
        double steps = fabs((double)hops), span = (steps + 1) * stride;
        most_steps = greater(most_steps, steps);
        double crossing = lesser(1, (ceil(span / sharing) - 1) / steps);
        double near = bytes / machine->node_bandwidth;
        double far = bytes * lesser(stride, sharing) / machine->network_bandwidth;
        double hop = (1 - crossing) * (machine->node_latency_seconds + near) +
                     crossing * (machine->network_latency_seconds + far);
        seconds += fill_seconds(&meter->staggers[axis], hops, passage + hop);
        slowest = greater(slowest, greater(crossing < 1 ? near : 0, crossing > 0 ? far : 0));
    }
    /* The first rank has no strip to receive, and the last none to send. */
    double spared = most_steps > 1 ? lesser(seconds, meter->message_seconds / meter->scale) : 0;
    return seconds - spared + (meter->scale - 1) * (slowest - beat);
}

void yl_meter_couple(Meter *meter, const Piece *received)
{
    const Grid grid = {.shape = *meter->grid};
    Coordinates here = yl_coordinates_of(&grid, meter->rank);
    Coordinates peer = yl_coordinates_of(&grid, received->peer);
    for (int a = 0; a < YL_MAX_RANK; a++) {
        int distance = peer.at[a] - here.at[a];
        Stagger *stagger = &meter->staggers[a];
        if (distance < -1 || distance > 1)
            *stagger = (Stagger){0};
        stagger->is_coupled |= distance * stagger->seconds > 0;
    }
}

void yl_meter_synchronise(Meter *meter)
{
    memset(meter->staggers, 0, sizeof meter->staggers);
}
