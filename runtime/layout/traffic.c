#include "traffic.h"

#include "engine/chain.h"

/* Prefetching starts over at each slice, and with so many ports it runs at half its pace. */
#define SLICE_GAPS 4
#define PREFETCHED_PORTS 40.0
/* The jump to the next plane, where a tile takes a narrow band of each. */
#define PLANE_GAPS 10

/* For each row of the box, which is not empty. */
static double plane_gaps(const YlView *view, const YlBox *box, int rank, size_t element_bytes)
{
    enum { PAGE_BYTES = 4096 };
    if (rank < 3)
        return 0;
    long rows = box->hi[rank - 2] - box->lo[rank - 2];
    long spare = view->strides[rank - 3] - 2 * rows * view->strides[rank - 2];
    return spare * (long)element_bytes > PAGE_BYTES ? PLANE_GAPS / (double)rows : 0;
}

/* Pieces of rows with wide gaps between them defeat prefetching. A kernel that goes across the rows
 * takes a line of each. */
static Reach reach_of(const Meter *meter, const YlView *view, const YlBox *box, int rank,
                      size_t element_bytes, bool is_across)
{
    double length = (double)(box->hi[rank - 1] - box->lo[rank - 1]) * (double)element_bytes;
    if (box_is_empty(box, rank))
        return (Reach){0};
    double held = length + CACHE_LINE, gap = meter->problem.machine->gap_bytes;
    double stride = rank > 1 ? (double)view->strides[rank - 2] * (double)element_bytes : 0;
    double gaps =
        is_across && stride > 4 * CACHE_LINE ? ceil(length / CACHE_LINE) : stride > 2 * held;
    gaps += plane_gaps(view, box, rank, element_bytes);
    return (Reach){row_count(box, rank) * held, row_count(box, rank) * (held + gaps * gap), false};
}

static bool is_touched(const Operand *operand)
{
    return operand->field && operand->mode != YL_CARRIED && !operand->field->is_zero;
}

/* Whether successive iterations reach different cache lines. */
static bool is_strided(const Operand *operand, int inner)
{
    int last = operand->field->space.rank - 1;
    return indices_follow(operand->indices, last, inner) || operand->indices[last].kind == YL_ANY;
}

static bool is_slice(const Launch *launch, const Operand *operand)
{
    const Space *space = &operand->field->space;
    YlBox image = operand_image(launch, operand, &launch->space.box);
    return box_volume(&image, space->rank) * 8 < box_volume(&space->box, space->rank);
}

/* A stencil comes back to a row, or a plane, after the kernel has gone through a few of them. To
 * those of the wave's last step, it comes back after all the other kernels. */
static double revisit_seconds(const Meter *meter, const Operand *operand, const YlBox *box,
                              double footprint)
{
    const Wave *wave = &meter->wave;
    const Space *space = &operand->field->space;
    double seconds = 0;
    for (int d = 0; d < space->rank - 1; d++) {
        const Index *index = &operand->indices[d];
        if (index->kind != YL_ALONG || index->high == index->low)
            continue;
        double span = (double)least(index->high - index->low, YL_WIDEST_HALO);
        double between = span * footprint / (double)box_volume(box, index->loop + 1);
        double late = d == yl_space_dimension(space, wave->axis) ? 1 / (double)wave->step : 0;
        seconds += span * ((1 - late) * yl_byte_seconds(&meter->problem, between) +
                           late * yl_byte_seconds(&meter->problem, greater(between, wave->window)));
    }
    return seconds;
}

/* What the other kernels of a tile have gone through since one last used these layers of the slot.
 * Its first user finds them a whole window away. A step takes `step_bytes` of each slot. */
static double bytes_since_use(const Meter *meter, const Launch *launch, const Operand *operand,
                              double step_bytes)
{
    const Wave *wave = &meter->wave;
    if (wave->axis == YL_NO_AXIS || operand->source)
        return wave->window;
    LastUse *use = &operand->field->version->slot->last_use, last = *use;
    long ahead = operand_writes(operand) ? 0 : operand->reach.hi[wave->axis];
    *use = (LastUse){meter->tile, launch->lead + ahead, wave->passed_bytes};
    if (last.tile != use->tile)
        return wave->window;
    double round = (double)wave->slot_count * step_bytes;
    double steps = (double)most(0, last.lead - use->lead) / (double)wave->step;
    return lesser(wave->window,
                  lesser(round, use->passed_bytes - last.passed_bytes) + steps * round);
}

/* Each trip of an outer loop goes through all of an array that lacks its index. */
static double repeat_seconds(const Meter *meter, const Operand *operand, const YlBox *box,
                             int inner, double held, double footprint)
{
    int rank = operand->field->space.rank;
    double passes = 1, seconds = 0;
    for (int l = 0; l < inner; l++) {
        double trips = (double)(box->hi[l] - box->lo[l]), outer = (double)box_volume(box, l + 1);
        if (indices_follow(operand->indices, rank, l))
            continue;
        double between = greater(footprint, held * passes * trips) / outer;
        seconds += passes * (trips - 1) * held * yl_byte_seconds(&meter->problem, between);
        passes *= trips;
    }
    return indices_follow(operand->indices, rank, inner) ? seconds : 0;
}

/* Going across the rows, it comes back to a line for each element. */
static double crossing_seconds(const Meter *meter, const YlBox *box, int rank, int inner)
{
    double lines = (double)(box->hi[inner] - box->lo[inner]);
    return (double)box_volume(box, rank) * CACHE_LINE *
           yl_byte_seconds(&meter->problem, lines * CACHE_LINE);
}

double yl_kernel_traffic(Meter *meter, const Launch *launch, const YlBox *box, const YlView *views,
                         long slices)
{
    Reach reaches[launch->kernel->port_count + 1];
    double footprint = 0, seconds = 0;
    int inner = moving_loop(launch, launch->space.rank);
    FOR_OPERANDS (operand, launch) {
        if (!is_touched(operand))
            continue;
        YlBox image = operand_image(launch, operand, box);
        reaches[operand - launch->operands] =
            reach_of(meter, &views[operand - launch->operands], &image, operand->field->space.rank,
                     yl_type_size(operand->field->type), is_strided(operand, inner));
        footprint += reaches[operand - launch->operands].held;
    }
    FOR_OPERANDS (operand, launch) {
        if (!is_touched(operand))
            continue;
        long p = operand - launch->operands;
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): set above */
        Reach own = reaches[p];
        own.bytes += (double)slices * SLICE_GAPS * meter->problem.machine->gap_bytes;
        for (long q = 0; q < p; q++)
            own.is_at_hand |= is_touched(&launch->operands[q]) && views[q].data == views[p].data;
        const void *block = operand_is_rolled(operand) ? NULL : views[p].data;
        if (block && is_slice(launch, operand))
            yl_meter_slice(meter, block);
        double window = bytes_since_use(meter, launch, operand, own.held / (double)slices) +
                        footprint / (double)slices;
        seconds += yl_meter_touch(meter, block, own, operand_writes(operand), window) +
                   own.held * revisit_seconds(meter, operand, box, footprint);
        seconds +=
            own.is_at_hand ? 0 : repeat_seconds(meter, operand, box, inner, own.held, footprint);
        if (inner >= 0 && is_strided(operand, inner))
            seconds += crossing_seconds(meter, box, launch->space.rank, inner);
    }
    meter->wave.passed_bytes += footprint / (double)slices;
    return seconds * (1 + launch->kernel->port_count / PREFETCHED_PORTS);
}

double yl_copy_traffic(Meter *meter, const Storage *storage, const YlBox *box, bool is_written)
{
    if (!storage || !storage->view.data)
        return 0;
    Reach reach =
        reach_of(meter, &storage->view, box, storage->rank, storage->element_bytes, false);
    return yl_meter_touch(meter, storage->meter ? storage->view.data : NULL, reach, is_written,
                          meter->is_in_tile ? meter->wave.window : reach.held);
}
