/* Moves fields between the user's numbering and the mesh's, and answers the engine about them. */
#include "mesh/lanes.h"
#include "mesh/state.h"

#include <math.h>
#include <stdlib.h>

Space yl_line_space(const Mesh *mesh, int set, int d, int rank, const YlBox *box)
{
    Space space = {.grid = &mesh->line, .rank = rank, .box = *box};
    for (int k = 0; k < rank; k++)
        space.cuts[k] = UNCUT;
    space.cuts[d].axis = 0;
    space.cuts[d].ruler = mesh->engine->ranks > 1 ? most(mesh->parts[set].size, 1) : 0;
    return space;
}

Storage yl_storage_along(const Mesh *mesh, const YlField *field, int d, long count)
{
    YlBox box = field->space.box;
    box.lo[d] = 0;
    box.hi[d] = count;
    return yl_storage_new(&mesh->engine->pool, field->space.rank, yl_type_size(field->type), &box);
}

Renumbered *yl_adopt(Mesh *mesh, YlField *field, int set, int d)
{
    Renumbered *own = field->renumbered = yl_allocate(sizeof *own);
    *own = (Renumbered){field, set, d, .support = field->space.box, .older = mesh->newest};
    own->support.lo[d] = 0;
    own->support.hi[d] = 1;
    if (mesh->newest)
        mesh->newest->newer = own;
    field->is_zero = false;
    return mesh->newest = own;
}

static void forget(YlEngine *engine, YlField *field)
{
    Mesh *mesh = mesh_of(engine);
    Renumbered *own = field->renumbered;
    *(own->newer ? &own->newer->older : &mesh->newest) = own->older;
    if (own->older)
        own->older->newer = own->newer;
    yl_pool_give(&engine->pool, &own->storage.memory);
    for (int s = 0; own->ghosts && s < mesh->table->set_count; s++)
        yl_pool_give(&engine->pool, &own->ghosts[s].memory);
    yl_field_release(engine, own->base);
    free(own->ghosts);
    free(own);
    field->renumbered = NULL;
}

/* Between the renumbered storage and the field's own, which lies in blocks along the set. */
static void permute(Mesh *mesh, YlField *field, bool is_inwards)
{
    YlEngine *engine = mesh->engine;
    const Renumbered *own = field->renumbered;
    const Part *part = &mesh->parts[own->set];
    const YlBox *box = &field->space.box;
    int d = own->dimension;
    Storage block = field->storage;
    block.box = yl_field_block(field);
    if (engine->ranks == 1) {
        if (is_inwards)
            yl_copy_elements(&own->storage, NULL, &block, part->originals, d, part->count, box);
        else
            yl_copy_elements(&block, part->originals, &own->storage, NULL, d, part->count, box);
        return;
    }
    long lent = part->home.served[engine->ranks];
    Storage served = yl_storage_along(mesh, field, d, lent);
    Storage asked = yl_storage_along(mesh, field, d, part->count);
    if (is_inwards)
        yl_copy_elements(&served, NULL, &block, part->lent, d, lent, box);
    else
        yl_copy_elements(&asked, NULL, &own->storage, part->by_original, d, part->count, box);
    yl_route_add(mesh, &part->home, is_inwards, &asked, &served, d);
    yl_exchange_run(engine);
    if (is_inwards)
        yl_copy_elements(&own->storage, part->by_original, &asked, NULL, d, part->count, box);
    else
        yl_copy_elements(&block, part->lent, &served, NULL, d, lent, box);
    yl_pool_give(&engine->pool, &served.memory);
    yl_pool_give(&engine->pool, &asked.memory);
}

static void renumber(Mesh *mesh, YlField *field, int set, int d)
{
    YlEngine *engine = mesh->engine;
    mesh->is_holding = true;
    yl_engine_finish(engine);
    mesh->is_holding = false;
    Space home = field->space, line = yl_line_space(mesh, set, d, home.rank, &home.box);
    yl_field_remap(engine, field, &line);
    yl_adopt(mesh, field, set, d)->storage =
        yl_storage_along(mesh, field, d, mesh->parts[set].count);
    permute(mesh, field, true);
    field->renumbered->is_restored = !yl_lies_on(&mesh->parts[set], field, d);
    if (field->renumbered->is_restored) {
        yl_field_remap(engine, field, &home);
        return;
    }
    yl_pool_give(&engine->pool, &field->storage.memory);
    field->storage = (Storage){0};
    field->space = home;
}

static void restore(YlEngine *engine, YlField *field)
{
    Mesh *mesh = mesh_of(engine);
    Renumbered *own = field->renumbered;
    if (own->is_restored)
        return;
    yl_materialise(mesh, field);
    Space home = field->space;
    field->space = yl_line_space(mesh, own->set, own->dimension, home.rank, &home.box);
    field->storage = yl_field_storage(engine, field, NULL);
    permute(mesh, field, false);
    own->is_restored = true;
    yl_field_remap(engine, field, &home);
}

YlField *yl_share_renumbered(Mesh *mesh, YlField **field, int set, int d)
{
    const Renumbered *own = (*field)->renumbered;
    if (own && (own->set != set || own->dimension != d))
        yl_field_write(mesh->engine, field); /* a copy, with no numbering */
    if ((*field)->is_zero)
        return NULL;
    if (!(*field)->renumbered)
        renumber(mesh, *field, set, d);
    return yl_field_share(*field);
}

/* A gathered field is newer than its base, and so goes first. */
void yl_restore_all(Mesh *mesh)
{
    yl_engine_finish(mesh->engine);
    while (mesh->newest) {
        YlField *field = mesh->newest->field;
        restore(mesh->engine, field);
        forget(mesh->engine, field);
    }
}

int yl_local_number(const Part *part, long original)
{
    int low = 0, high = part->count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(part->originals[part->by_original[middle]] > original ? &high : &low) = middle;
    }
    return high && part->originals[part->by_original[low]] == original ? part->by_original[low]
                                                                       : YL_NOWHERE;
}

static bool element(YlEngine *engine, YlField *field, const long *index, void *out)
{
    Mesh *mesh = mesh_of(engine);
    const Renumbered *own = field->renumbered;
    size_t bytes = yl_type_size(field->type);
    if (own->is_restored)
        return false;
    yl_materialise(mesh, field);
    long local[YL_MAX_RANK], bits = 0;
    bool is_here = true;
    for (int d = 0; d < field->space.rank; d++) {
        local[d] =
            d == own->dimension ? yl_local_number(&mesh->parts[own->set], index[d]) : index[d];
        is_here &= index[d] >= field->space.box.lo[d] && index[d] < field->space.box.hi[d];
    }
    if (is_here && local[own->dimension] != YL_NOWHERE)
        memcpy(&bits, storage_at(&own->storage, local), bytes);
    double start = MPI_Wtime();
    if (engine->ranks > 1)
        yl_check_mpi(MPI_Allreduce(MPI_IN_PLACE, &bits, 1, MPI_LONG, MPI_BOR, engine->comm));
    engine->counters.wait_seconds += MPI_Wtime() - start;
    memcpy(out, &bits, bytes);
    return true;
}

/* Where a term lies in the user's row-major order, or FAR if no iteration made it. */
static long place_of(const YlField *terms, const long *point, long along, long original)
{
    const YlBox *box = &terms->space.box;
    long place = 0;
    for (int d = 0; d < terms->space.rank; d++) {
        long index = d == terms->renumbered->dimension ? original
                     : d == terms->space.rank - 1      ? point[d] + along
                                                       : point[d];
        if (index < box->lo[d] || index >= box->hi[d] || (index - box->lo[d]) % terms->steps[d])
            return FAR;
        place = place * (box->hi[d] - box->lo[d]) + index - box->lo[d];
    }
    return place;
}

static double extreme(YlEngine *engine, YlField *terms, int sign, long *place)
{
    const Renumbered *own = terms->renumbered;
    const Part *part = &mesh_of(engine)->parts[own->set];
    Lanes lanes = lanes_of(terms->space.box, terms->space.rank, own->dimension);
    double best = -INFINITY;
    FOR_LANES (point, lanes) {
        Lane lane = lane_at(&own->storage, own->dimension, point, false);
        for (int e = 0; e < part->count; e++)
            for (long k = 0; k < lanes.length; k++) {
                double term = sign * ((const double *)(lane.at + e * lane.step))[k];
                long at = term >= best ? place_of(terms, point, k, part->originals[e]) : FAR;
                if (at != FAR && (term > best || at < *place)) {
                    best = term;
                    *place = at;
                }
            }
    }
    return best;
}

static YlField *holder(YlField *field)
{
    return field->renumbered->base ? field->renumbered->base : field;
}

static void mesh_free(YlEngine *engine)
{
    Mesh *mesh = mesh_of(engine);
    for (int m = 0; m < mesh->table->map_count; m++)
        yl_field_release(engine, mesh->maps[m].targets);
    yl_slots_free(mesh);
    yl_parts_free(mesh);
    yl_pool_give(&engine->pool, &mesh->buffers);
    free((void *)mesh->ops);
    free(mesh->maps);
    free(mesh->sizes);
    free(mesh);
    engine->mesh = NULL;
}

const MeshHooks yl_mesh_hooks = {yl_mesh_launch, yl_mesh_finish, mesh_free, restore, forget,
                                 yl_mesh_sum,    extreme,        element,   holder};
