#include "layout/pins.h"

static const Array *pinned_array(const SearchSpace *space, const Pin *pin, int phase)
{
    const Array *array = arrays_find(space->arrays, pin->array);
    return array && (!phase || list_has(space->workload->arrays_of_phase[phase], array)) ? array
                                                                                         : NULL;
}

static bool holds(const Pin *pin, const signed char *axes, const YlGrid *grid, int ranks)
{
    int blocks = 1;
    bool is_split = false;
    for (int d = 0; d < pin->array->rank; d++) {
        int along = axes[d] == YL_NO_AXIS ? 1 : grid->ranks[axes[d]];
        int wanted = pin->is_block[d] ? pin->ranks[d] : 1;
        if (wanted && along != wanted)
            return false;
        is_split |= !wanted;
        blocks *= along;
    }
    return !is_split || blocks > 1 || ranks == 1;
}

const Pin *broken_pin(const SearchSpace *space, int phase, Layout layout)
{
    YlStage stage = stage_of_layout(space, layout);
    FOR_EACH (Pin, pin, space->pins) {
        const Array *array = pinned_array(space, pin, phase);
        if (array && !holds(pin, stage.axes[array->number], &stage.grid, space->problem.ranks))
            return pin;
    }
    return NULL;
}

void refuse_pin(const SearchSpace *space, const Pin *pin)
{
    int ranks = space->problem.ranks;
    refuse(space->context, pin->at,
           "give --procs a count that the pin's ranks multiply to, or loosen or remove a pin",
           "no layout on %d rank%s distributes '%s' as this line asks%s", ranks,
           ranks == 1 ? "" : "s", pin->array->name,
           pin == space->pins->pdata[0] ? "" : " and also meets the pins before it");
}

unsigned pinned_whole_axes(const SearchSpace *space, const Scheme *scheme, int stage)
{
    unsigned whole = 0;
    for (int phase = 1; phase <= space->workload->tables.phase_count; phase++)
        FOR_EACH (Pin, pin, space->pins) {
            const Array *array = pinned_array(space, pin, phase);
            if (!array || scheme->stage_of_phase[phase] != stage)
                continue;
            const signed char *axes = scheme->stages[stage].axes[array->number];
            for (int d = 0; d < pin->array->rank; d++)
                if (!pin->is_block[d] && axes[d] != YL_NO_AXIS)
                    whole |= 1U << axes[d];
        }
    return whole;
}
