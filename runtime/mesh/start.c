/* The steps by which generated code sets up its mesh, and the checks on its maps. */
#include "mesh/entries.h"
#include "mesh/state.h"

#include <limits.h>
#include <stdlib.h>

void yl_begin_setup(Mesh *mesh)
{
    mesh->at_begin = mesh->engine->counters;
    mesh->begun = MPI_Wtime();
}

void yl_end_setup(Mesh *mesh)
{
    YlCounters *counters = &mesh->engine->counters;
    yl_check_mpi(MPI_Barrier(mesh->engine->comm));
    mesh->at_begin.setup_seconds += MPI_Wtime() - mesh->begun;
    mesh->at_begin.peak_bytes = counters->peak_bytes;
    *counters = mesh->at_begin;
}

void yl_mesh_rest(YlEngine *engine)
{
    if (engine->mesh)
        mesh_of(engine)->is_active = false;
}

static Mesh *mesh_new(YlEngine *engine, const YlMeshTable *table)
{
    Mesh *mesh = YL_LIST(Mesh, 1);
    *mesh = (Mesh){yl_mesh_hooks, engine, table, .sizes = YL_LIST(int, table->set_count),
                   .maps = YL_LIST(Map, table->map_count)};
    for (int a = 0; a < YL_MAX_RANK; a++)
        mesh->line.shape.ranks[a] = a ? 1 : engine->ranks;
    mesh->line.here.at[0] = engine->rank;
    return mesh;
}

void yl_mesh_begin(YlEngine *engine, const YlMeshTable *table)
{
    yl_engine_finish(engine);
    if (!engine->mesh)
        engine->mesh = &mesh_new(engine, table)->hooks;
    mesh_of(engine)->hash = 0;
    yl_begin_setup(mesh_of(engine));
}

const char *yl_mesh_rows(YlEngine *engine, const YlMeshSource *source, YlField *starts, long first,
                         long last, YlField **rows)
{
    char *fault = mesh_of(engine)->fault;
    YlWhole whole = yl_whole_begin(engine, starts);
    const long *start = whole.data;
    YlBlock block = yl_field_write(engine, rows);
    bool is_sound = yl_check_starts(source, start, first, last, (*rows)->space.box.hi[0], fault);
    for (long row = first; is_sound && row <= last; row++)
        for (long k = most(start[row], block.box.lo[0]); k < least(start[row + 1], block.box.hi[0]);
             k++)
            ((int *)block.data)[k - block.box.lo[0]] = (int)row;
    yl_whole_end(engine, &whole, NULL);
    return is_sound ? NULL : fault;
}

void yl_mesh_turns(YlEngine *engine, YlField *targets, long extent, YlField **turns)
{
    YlWhole whole = yl_whole_begin(engine, targets);
    YlBlock block = yl_field_write(engine, turns);
    int *counts = YL_LIST(int, most(extent, 0));
    for (long e = 0; e < block.box.hi[0]; e++) {
        long target = ((const long *)whole.data)[e];
        int turn = target >= 0 ? counts[target]++ : 0;
        if (e >= block.box.lo[0])
            ((int *)block.data)[e - block.box.lo[0]] = turn;
    }
    free(counts);
    yl_whole_end(engine, &whole, NULL);
}

static unsigned long mixed(unsigned long place, unsigned long value)
{
    unsigned long bits = (place * 0x9e3779b97f4a7c15UL + value) * 0xbf58476d1ce4e5b9UL;
    bits = (bits ^ bits >> 29) * 0x94d049bb133111ebUL;
    return bits ^ bits >> 32;
}

void yl_mesh_size(YlEngine *engine, int set, long size)
{
    if (size > INT_MAX - 2 * GRANULE)
        yl_abort("a set of the mesh has %ld elements, and the limit is 2^31", size);
    mesh_of(engine)->sizes[set] = (int)most(size, 0);
    mesh_of(engine)->hash += mixed(-1 - set, size);
}

/* Hashes the block, and gives the offset of its first entry out of range, or FAR. */
static long scan_block(Mesh *mesh, int map, const YlField *targets, long extent)
{
    const Space *space = &targets->space;
    int last = space->rank - 1;
    YlBox block = yl_field_block(targets);
    unsigned long hash = 0;
    if (box_is_empty(&block, space->rank) || !yl_space_is_first_copy(space))
        return FAR;
    FOR_POINTS (row, &block, last) {
        const long *entries = storage_at(&targets->storage, row);
        long offset = 0, length = block.hi[last] - block.lo[last];
        for (int d = 0; d <= last; d++)
            offset = offset * space->box.hi[d] + row[d];
        for (long k = 0; k < length; k++) {
            if (!yl_is_target(entries[k], extent))
                return offset + k;
            hash += mixed(offset + k + ((long)map << 48), entries[k]);
        }
    }
    mesh->hash += hash;
    return FAR;
}

const char *yl_mesh_map(YlEngine *engine, int map, YlField *targets, long extent)
{
    Mesh *mesh = mesh_of(engine);
    const Space *space = &targets->space;
    yl_field_read(engine, targets);
    long offset = scan_block(mesh, map, targets, extent), index[YL_MAX_RANK] = {0}, value;
    yl_check_mpi(MPI_Allreduce(MPI_IN_PLACE, &offset, 1, MPI_LONG, MPI_MIN, engine->comm));
    if (offset == FAR) {
        yl_assign(engine, &mesh->maps[map].targets, yl_field_share(targets));
        return NULL;
    }
    for (int d = space->rank; d--; offset /= space->box.hi[d])
        index[d] = offset % space->box.hi[d];
    yl_element(engine, targets, index, &value);
    yl_refuse_entry(&mesh->table->maps[map].source, index, space->rank, value, 0, extent - 1,
                    mesh->fault);
    return mesh->fault;
}

const char *yl_mesh_start(YlEngine *engine)
{
    Mesh *mesh = mesh_of(engine);
    yl_check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, &mesh->hash, 1, MPI_UNSIGNED_LONG, MPI_SUM, engine->comm));
    mesh->is_active = mesh->parts && mesh->hash == mesh->started_hash;
    if (!mesh->is_active) {
        yl_restore_all(mesh);
        yl_slots_free(mesh);
        yl_parts_free(mesh);
        mesh->is_active = yl_distribute(mesh);
        mesh->started_hash = mesh->hash;
    }
    for (int m = 0; m < mesh->table->map_count; m++)
        yl_assign(engine, &mesh->maps[m].targets, NULL);
    return mesh->is_active ? NULL : mesh->fault;
}

void yl_mesh_take(YlEngine *engine, YlField *field, int array)
{
    Mesh *mesh = mesh_of(engine);
    YlMeshAxis axis = mesh->table->axes[array];
    if (field && !field->renumbered)
        yl_field_release(engine, yl_share_renumbered(mesh, &field, axis.set, axis.dimension));
}

void yl_mesh_ready(YlEngine *engine)
{
    yl_end_setup(mesh_of(engine));
}
