/* Rank 0 collects the maps, orders and cuts the mesh, and deals each rank its part. */
#include "mesh/points.h"
#include "mesh/state.h"

#include <malloc.h>
#include <stdlib.h>

/* Only rank 0 gets the targets. */
static YlTopology collect_topology(Mesh *mesh)
{
    YlEngine *engine = mesh->engine;
    const YlMeshTable *table = mesh->table;
    YlTopology topology = {table->set_count, 0, YL_LIST(int, table->set_count),
                           YL_LIST(YlColumn, mesh->column_count)};
    memcpy(topology.sizes, mesh->sizes, table->set_count * sizeof(int));
    for (int m = 0; m < table->map_count; m++) {
        YlField *field = mesh->maps[m].targets;
        int last = field->space.rank - 1;
        long size = engine->rank ? 0 : mesh->sizes[table->maps[m].from];
        long *wide = YL_LIST(long, size), point[YL_MAX_RANK] = {0};
        for (int c = 0; c < mesh->maps[m].column_count; c++) {
            YlBox box = field->space.box;
            for (int d = 0; d < last; d++)
                box.hi[d] = (box.lo[d] = point[d]) + 1;
            yl_field_collect(engine, field, &box, 0, wide);
            int *targets = YL_LIST(int, size);
            for (long e = 0; e < size; e++)
                targets[e] = e < box.hi[last] && wide[e] >= 0 ? (int)wide[e] : YL_NOWHERE;
            topology.columns[topology.column_count++] =
                (YlColumn){table->maps[m].from, table->maps[m].to, targets};
            box_advance(&field->space.box, last, point);
        }
        free(wide);
    }
    return topology;
}

static void combine(double *values, long count, bool is_sum, void *engine)
{
    yl_check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE,
                               is_sum ? MPI_SUM : MPI_MAX, ((YlEngine *)engine)->comm));
}

static bool bisect(Mesh *mesh, const YlTopology *topology, const char *names, YlSeed *seed)
{
    YlEngine *engine = mesh->engine;
    int ranks = engine->ranks;
    YlPoints points;
    bool is_read = yl_read_points(engine->partitioning.files, names, topology, engine->rank, ranks,
                                  &points, mesh->fault);
    if ((is_read = yl_share_fault(mesh, !is_read))) {
        int *own = yl_bisect(&points, ranks, combine, engine), *starts = YL_LIST(int, 2L * ranks);
        for (int r = 0; r < ranks; r++) {
            starts[r] = (int)(points.size * r / ranks);
            starts[ranks + r] = (int)(points.size * (r + 1) / ranks) - starts[r];
        }
        *seed = (YlSeed){points.set, engine->rank ? NULL : YL_LIST(int, points.size)};
        yl_check_mpi(MPI_Gatherv(own, (int)points.count, MPI_INT, seed->owners, starts + ranks,
                                 starts, MPI_INT, 0, engine->comm));
        free(starts);
        free(own);
    }
    yl_points_free(&points);
    return is_read;
}

/* What rank 0 knows, by set and by the user's number. */
typedef struct {
    YlTopology topology;
    int **places, **owners, **numbers;
} Whole;

static bool cut(Mesh *mesh, Whole *whole)
{
    const YlEngine *engine = mesh->engine;
    const char *text = engine->partitioning.method;
    text = text ? text : getenv("YAOLAYOUT_PARTITION");
    YlMethod method;
    YlSeed seed;
    if (!yl_parse_method(text && *text ? text : "metis", &method, mesh->fault) ||
        (method.cutter == YL_BY_BISECTION &&
         !bisect(mesh, &whole->topology, method.argument, &seed)))
        return false;
    if (engine->rank == 0 &&
        (method.cutter != YL_BY_FILE ||
         yl_read_seed(&whole->topology, method.argument, engine->ranks, &seed, mesh->fault))) {
        whole->places = yl_canonical_order(&whole->topology);
        YlCutting cutting = {&whole->topology, whole->places, &mesh->table->prices, engine->ranks};
        int **owners =
            yl_partition(&cutting, method.cutter == YL_BY_METIS ? NULL : &seed, mesh->fault);
        whole->owners = owners && method.anneals ? yl_annealed(&cutting, owners) : owners;
        if (whole->owners != owners)
            yl_free_by_set(&whole->topology, owners);
    }
    return yl_share_fault(mesh, engine->rank == 0 && !whole->owners);
}

/* Gives each element its global number. `starts` gets those of each rank's interior and border. */
static int *number_set(const Whole *whole, int set, int ranks, int *starts)
{
    const YlTopology *topology = &whole->topology;
    int size = topology->sizes[set], *numbers = YL_LIST(int, size), *in_order = YL_LIST(int, size);
    const int *owners = whole->owners[set];
    for (int e = 0; e < size; e++) {
        numbers[e] = 2 * owners[e];
        in_order[whole->places[set][e]] = e;
    }
    for (const YlColumn *c = topology->columns; c < topology->columns + topology->column_count; c++)
        for (int e = 0; ranks > 1 && c->from == set && e < size; e++)
            numbers[e] |=
                c->targets[e] != YL_NOWHERE && whole->owners[c->to][c->targets[e]] != owners[e];
    int *next = YL_LIST(int, 2L * ranks + 1);
    for (int e = 0; e < size; e++)
        next[numbers[e] + 1]++;
    for (int k = 0; k < 2 * ranks; k++)
        starts[k + 1] = next[k + 1] += next[k];
    for (int k = 0; k < size; k++)
        numbers[in_order[k]] = next[numbers[in_order[k]]]++;
    free(next);
    free(in_order);
    return numbers;
}

/* This rank's share of a list by global number, which rank 0 gives up. */
static int *deal(const Mesh *mesh, const Part *part, int *list)
{
    const YlEngine *engine = mesh->engine;
    if (engine->ranks == 1)
        return list;
    int *own = YL_LIST(int, part->count), *counts = YL_LIST(int, engine->ranks);
    for (int r = 0; r < engine->ranks; r++)
        counts[r] = part->firsts[r + 1] - part->firsts[r];
    yl_check_mpi(MPI_Scatterv(list, counts, part->firsts, MPI_INT, own, part->count, MPI_INT, 0,
                              engine->comm));
    free(counts);
    free(list);
    return own;
}

static void deal_numbers(const Mesh *mesh, const Whole *whole, int set)
{
    Part *part = &mesh->parts[set];
    int size = whole->owners ? part->size : 0, *filled = YL_LIST(int, mesh->engine->ranks);
    int *originals = YL_LIST(int, size), *places = YL_LIST(int, size), *locals = YL_LIST(int, size);
    for (int e = 0; e < size; e++) {
        int number = whole->numbers[set][e], owner = whole->owners[set][e];
        originals[number] = e;
        places[number] = whole->places[set][e];
        locals[part->firsts[owner] + filled[owner]++] = number - part->firsts[owner];
    }
    free(filled);
    part->originals = deal(mesh, part, originals);
    part->places = deal(mesh, part, places);
    part->by_original = deal(mesh, part, locals);
}

static void ask_home(Mesh *mesh, int set)
{
    Part *part = &mesh->parts[set];
    Space line = yl_line_space(mesh, set, 0, 1, &(YlBox){0});
    int *counts = YL_LIST(int, mesh->engine->ranks), *wanted = YL_LIST(int, part->count);
    for (int k = 0; k < part->count; k++) {
        wanted[k] = part->originals[part->by_original[k]];
        counts[yl_space_owner(&line, 0, wanted[k])]++;
    }
    part->lent = yl_route_ask(mesh, &part->home, counts, wanted, 1);
    free(wanted);
    free(counts);
}

static void deal_set(Mesh *mesh, Whole *whole, int set)
{
    const YlEngine *engine = mesh->engine;
    int ranks = engine->ranks, *starts = YL_LIST(int, 2L * ranks + 1);
    if (engine->rank == 0)
        whole->numbers[set] = number_set(whole, set, ranks, starts);
    yl_check_mpi(MPI_Bcast(starts, 2 * ranks + 1, MPI_INT, 0, engine->comm));
    const int *own = starts + 2L * engine->rank;
    Part *part = &mesh->parts[set];
    *part = (Part){mesh->sizes[set], own[2] - own[0], own[1] - own[0],
                   .firsts = YL_LIST(int, ranks + 1L)};
    for (int r = 0; r <= ranks; r++)
        part->firsts[r] = starts[2L * r];
    free(starts);
    part->interior_granules = (int)(round_up(part->interior, GRANULE) / GRANULE);
    part->granules =
        part->interior_granules + (int)(round_up(part->count - part->interior, GRANULE) / GRANULE);
    part->threads = (int)most(1, least(engine->threads, part->granules));
    deal_numbers(mesh, whole, set);
    if (ranks > 1)
        ask_home(mesh, set);
}

static int *deal_column(const Mesh *mesh, const Whole *whole, const YlColumn *column)
{
    const Part *part = &mesh->parts[column->from];
    int size = whole->owners ? part->size : 0, *list = YL_LIST(int, size);
    for (int e = 0; e < size; e++)
        list[whole->numbers[column->from][e]] =
            column->targets[e] == YL_NOWHERE ? YL_NOWHERE
                                             : whole->numbers[column->to][column->targets[e]];
    return deal(mesh, part, list);
}

static size_t find_ghosts(Mesh *mesh, const YlTopology *topology, int from, int to, Halo *halo)
{
    const Part *part = &mesh->parts[from];
    const int *own = mesh->parts[to].firsts + mesh->engine->rank;
    size_t count = 0, capacity = 0;
    RESERVE(halo->ghosts, capacity, 1U);
    for (int c = 0; c < topology->column_count; c++)
        for (int e = part->interior;
             topology->columns[c].from == from && topology->columns[c].to == to && e < part->count;
             e++) {
            int target = mesh->columns[c].indices[e];
            RESERVE(halo->ghosts, capacity, count + 1);
            if (target != YL_NOWHERE && (target < own[0] || target >= own[1]))
                halo->ghosts[count++] = target;
        }
    return yl_sort_distinct(halo->ghosts, count);
}

static void localise(Column *column, const Part *part, const int *own, const long *ghosts,
                     size_t ghost_count)
{
    column->is_plain = YL_LIST(bool, part->granules);
    for (int g = 0; g < part->granules; g++) {
        column->is_plain[g] = true;
        for (int e = granule_start(part, g), end = granule_start(part, g + 1); e < end; e++) {
            int *index = &column->indices[e];
            if (*index >= own[0] && *index < own[1]) {
                *index -= own[0];
                continue;
            }
            column->is_plain[g] = false;
            size_t low = 0;
            for (size_t high = ghost_count; *index != YL_NOWHERE && high - low > 1;)
                *(ghosts[(low + high) / 2] > *index ? &high : &low) = (low + high) / 2;
            *index = *index == YL_NOWHERE ? YL_NOWHERE : aside((int)low);
        }
    }
}

static void make_halo(Mesh *mesh, const YlTopology *topology, int from, int to)
{
    Halo *halo = &mesh->halos[from * topology->set_count + to];
    if (halo->ghosts)
        return;
    const int *firsts = mesh->parts[to].firsts;
    size_t count = find_ghosts(mesh, topology, from, to, halo);
    int *counts = YL_LIST(int, mesh->engine->ranks), *wanted = YL_LIST(int, count);
    for (size_t k = 0, owner = 0; k < count; k++) {
        while (halo->ghosts[k] >= firsts[owner + 1])
            owner++;
        counts[owner]++;
        wanted[k] = (int)halo->ghosts[k] - firsts[owner];
    }
    halo->lent = yl_route_ask(mesh, &halo->route, counts, wanted, 1);
    free(wanted);
    free(counts);
    for (int c = 0; c < topology->column_count; c++)
        if (topology->columns[c].from == from && topology->columns[c].to == to)
            localise(&mesh->columns[c], &mesh->parts[from], firsts + mesh->engine->rank,
                     halo->ghosts, count);
}

bool yl_distribute(Mesh *mesh)
{
    const YlMeshTable *table = mesh->table;
    int sets = table->set_count;
    mesh->column_count = 0;
    for (int m = 0; m < table->map_count; m++) {
        const Space *space = &mesh->maps[m].targets->space;
        mesh->maps[m].first_column = mesh->column_count;
        mesh->column_count += mesh->maps[m].column_count =
            (int)box_volume(&space->box, space->rank - 1);
    }
    Whole whole = {collect_topology(mesh), .numbers = YL_LIST(int *, sets)};
    bool is_cut = cut(mesh, &whole);
    if (is_cut) {
        mesh->parts = YL_LIST(Part, sets);
        mesh->halos = YL_LIST(Halo, (size_t)sets * sets);
        mesh->columns = YL_LIST(Column, mesh->column_count);
        for (int s = 0; s < sets; s++)
            deal_set(mesh, &whole, s);
        for (int c = 0; c < mesh->column_count; c++)
            mesh->columns[c].indices = deal_column(mesh, &whole, &whole.topology.columns[c]);
        for (int m = 0; m < table->map_count; m++)
            make_halo(mesh, &whole.topology, table->maps[m].from, table->maps[m].to);
    }
    yl_free_by_set(&whole.topology, whole.places);
    yl_free_by_set(&whole.topology, whole.owners);
    yl_free_by_set(&whole.topology, whole.numbers);
    yl_topology_free(&whole.topology);
    malloc_trim(0); /* or rank 0 would carry the whole mesh's room for the rest of the run */
    return is_cut;
}

void yl_parts_free(Mesh *mesh)
{
    if (!mesh->parts)
        return;
    int sets = mesh->table->set_count;
    for (Part *part = mesh->parts; part < mesh->parts + sets; part++) {
        int *lists[] = {part->firsts, part->originals, part->places, part->by_original, part->lent};
        for (size_t k = 0; k < sizeof lists / sizeof *lists; k++)
            free(lists[k]);
        yl_route_free(&part->home);
    }
    for (Halo *halo = mesh->halos; halo < mesh->halos + sets * sets; halo++) {
        yl_route_free(&halo->route);
        free(halo->ghosts);
        free(halo->lent);
    }
    for (int c = 0; c < mesh->column_count; c++) {
        free(mesh->columns[c].indices);
        free(mesh->columns[c].is_plain);
    }
    free(mesh->columns);
    free(mesh->halos);
    free(mesh->parts);
    mesh->parts = NULL;
}
