#include "mesh/lanes.h"

YlBox yl_without_leading(const YlBox *box, int leading)
{
    YlBox rest = {0};
    for (int d = leading; d < YL_MAX_RANK; d++) {
        rest.lo[d - leading] = box->lo[d];
        rest.hi[d - leading] = box->hi[d];
    }
    return rest;
}

Storage yl_column_of(const Storage *storage, const YlBox *box, int leading, long column)
{
    Storage slice = {storage->rank - leading, storage->element_bytes,
                     yl_without_leading(&storage->box, leading), .view = storage->view};
    for (int d = leading; d--; column /= box->hi[d])
        slice.view.origin += column % box->hi[d] * storage->view.strides[d];
    for (int d = 0; d < slice.rank - 1; d++)
        slice.view.strides[d] = storage->view.strides[d + leading];
    return slice;
}

void yl_copy_elements(const Storage *to, const int *to_indices, const Storage *from,
                      const int *from_indices, int d, long count, const YlBox *box)
{
    Lanes lanes = lanes_of(*box, to->rank, d);
    size_t bytes = lanes.length * to->element_bytes;
    const long to_lo = to->box.lo[d], to_hi = to->box.hi[d];
    const long from_lo = from->box.lo[d], from_hi = from->box.hi[d];
    FOR_LANES (point, lanes) {
        Lane out = lane_at(to, d, point, false), in = lane_at(from, d, point, false);
        for (long k = 0; k < count; k++) {
            long target = to_indices ? to_indices[k] : k,
                 source = from_indices ? from_indices[k] : k;
            if (target < to_lo || target >= to_hi)
                continue;
            if (source >= from_lo && source < from_hi)
                copy_run(out.at + target * out.step, in.at + source * in.step, bytes);
            else
                memset(out.at + target * out.step, 0, bytes);
        }
    }
}
