/* Stores through a map, of which the last in the source's order wins, and their adjoint. */
#include "mesh/lanes.h"
#include "mesh/state.h"

#include <stdlib.h>

/* Values in slots, where they are filled and where their targets are. */
typedef struct {
    Storage asked, served;
} Parcel;

static Parcel parcel_new(const Mesh *mesh, const Slots *slots, const YlField *array, YlType type,
                         int d)
{
    const YlField like = {.type = type, .space = array->space};
    int ranks = mesh->engine->ranks;
    Parcel parcel = {yl_storage_along(mesh, &like, d, slots->route.asked[ranks]),
                     yl_storage_along(mesh, &like, d, slots->route.served[ranks])};
    yl_storage_copy(&parcel.asked, NULL, &parcel.asked.box);
    yl_storage_copy(&parcel.served, NULL, &parcel.served.box);
    return parcel;
}

static void parcel_free(const Mesh *mesh, Parcel *parcel)
{
    yl_pool_give(&mesh->engine->pool, &parcel->asked.memory);
    yl_pool_give(&mesh->engine->pool, &parcel->served.memory);
}

/* Copies a field along the map's own set into the slots, or out of them. */
static void transfer(const Mesh *mesh, const Slots *slots, const YlField *field,
                     const Storage *asked, int d, bool is_out)
{
    const Renumbered *own = field->renumbered;
    int count = mesh->parts[own->set].count, *places = YL_LIST(int, count);
    for (int c = 0; c < slots->column_count; c++) {
        Storage column = yl_column_of(&own->storage, &field->space.box, own->dimension - d, c);
        for (int e = 0; e < count; e++)
            places[e] = aside(slots->columns[c].indices[e]);
        if (is_out)
            yl_copy_elements(&column, NULL, asked, places, d, count, &asked->box);
        else
            yl_copy_elements(asked, places, &column, NULL, d, count, &asked->box);
    }
    free(places);
}

static void pack(Mesh *mesh, const Slots *slots, YlField *field, const Parcel *parcel, int d)
{
    if (field)
        transfer(mesh, slots, field, &parcel->asked, d, false);
    yl_route_add(mesh, &slots->route, false, &parcel->asked, &parcel->served, d);
}

static void apply(const Slots *slots, int count, bool takes, const YlField *array,
                  const Storage *values, const Storage *flags)
{
    const Renumbered *own = array->renumbered;
    int d = own->dimension;
    size_t bytes = values->element_bytes;
    Lanes lanes = lanes_of(array->space.box, values->rank, d);
    FOR_LANES (point, lanes) {
        Lane target = lane_at(&own->storage, d, point, false);
        Lane value = lane_at(values, d, point, false), flag = lane_at(flags, d, point, false);
        for (int n = 0; n < count; n++) {
            int k = takes ? count - 1 - n : n, slot = slots->arrivals[k];
            for (long along = 0; along < lanes.length; along++) {
                char *element = target.at + slots->targets[k] * target.step + along * bytes;
                char *moved = value.at + slot * value.step + along * bytes;
                if (!((const int *)(flag.at + slot * flag.step))[along])
                    continue;
                copy_run(takes ? moved : element, takes ? element : moved, bytes);
                if (takes)
                    memset(element, 0, bytes);
            }
        }
    }
}

static YlField *stored_values(Mesh *mesh, YlField **field, int set, int d)
{
    YlField *shared = yl_share_renumbered(mesh, field, set, d);
    if (shared)
        yl_materialise(mesh, shared);
    return shared;
}

void yl_store_through(Mesh *mesh, YlIndirectMode mode, int map, int d, YlField **array,
                      YlField **values, YlField *flags)
{
    YlEngine *engine = mesh->engine;
    const YlMeshMap *sets = &mesh->table->maps[map];
    int along = d + flags->space.rank - (*array)->space.rank;
    bool takes = mode == YL_TAKE;
    YlField *own_flags = yl_field_share(flags),
            *marks = stored_values(mesh, &own_flags, sets->from, along);
    YlField *given = takes ? NULL : stored_values(mesh, values, sets->from, along);
    YlField *previous = stored_values(mesh, array, sets->to, d);
    yl_assign(engine, array, yl_field_on(engine, &(*array)->space, (*array)->type));
    yl_adopt(mesh, *array, sets->to, d);
    yl_inherit(mesh, *array, previous);

    const Slots *slots = yl_slots_for(mesh, &map, 1, true);
    Parcel moved = parcel_new(mesh, slots, *array, (*array)->type, d);
    Parcel marked = parcel_new(mesh, slots, *array, YL_INT, d);
    pack(mesh, slots, marks, &marked, d);
    if (!takes)
        pack(mesh, slots, given, &moved, d);
    yl_exchange_run(engine);
    apply(slots, slots->route.served[engine->ranks], takes, *array, &moved.served, &marked.served);
    if (takes) {
        yl_route_add(mesh, &slots->route, true, &moved.asked, &moved.served, d);
        yl_exchange_run(engine);
        yl_assign(engine, values, yl_field_on(engine, &flags->space, (*array)->type));
        yl_adopt(mesh, *values, sets->from, along);
        yl_inherit(mesh, *values, NULL);
        transfer(mesh, slots, *values, &moved.asked, d, true);
    }
    parcel_free(mesh, &moved);
    parcel_free(mesh, &marked);
    YlField *held[] = {own_flags, marks, given, previous};
    for (size_t k = 0; k < sizeof held / sizeof *held; k++)
        yl_field_release(engine, held[k]);
}
