/* A rank's share of a mesh. Its elements have local numbers: first the interior ones, whose
 * targets are all here, and then the border, each in the canonical order. */
#pragma once

#include "engine/state.h"
#include "mesh/partition.h"
#include "yaolayout/mesh.h"

/* Elements are run, and their indices sorted into plain and not, so many at a time. */
enum { GRANULE = 256 };

/* Messages to a fixed pattern. By rank, and one more: where its part of each list begins. */
typedef struct {
    int *asked, *served;
} Route;

typedef struct {
    int size, count, interior;
    int *firsts;             /* by rank, and one more: the global number of its first */
    int *originals, *places; /* by local number: the user's, and the canonical one */
    int *by_original;        /* local numbers, in the user's order */
    Route home;              /* asks for those from blocks of the user's numbering */
    int *lent;               /* the user's numbers that it serves */
    int threads, granules, interior_granules;
} Part;

/* What the maps from one set need of another from other ranks. */
typedef struct {
    Route route;
    long *ghosts; /* global numbers, rising */
    int *lent;
} Halo;

/* An index is a local number, YL_NOWHERE, or the `aside` of a place in a buffer. */
static inline int aside(int place)
{
    return -2 - place;
}

typedef struct {
    int *indices;
    bool *is_plain; /* by granule: all of its indices are local numbers */
} Column;

typedef struct {
    int first_column, column_count;
    YlField *targets; /* during set-up */
} Map;

/* How the values that some maps carry reach their targets in a fixed order. A target that only one
 * thread reaches takes them at once. The others' values go into slots, which travel to the owner.
 */
typedef struct Slots {
    struct Slots *next;
    int map_count, *maps;
    bool is_store; /* then every value has a slot, and the order is the source's */
    int column_count;
    Column *columns; /* their indices count only in granules that are not plain */
    Route route;
    int *targets, *arrivals; /* in the order of application: a local number, and a served slot */
} Slots;

typedef struct Op Op;
typedef struct Value Value;

typedef struct Renumbered {
    YlField *field;
    int set, dimension;
    Storage storage;
    YlBox support;    /* it is zero outside; from 0 to 1 along the set */
    bool is_restored; /* the field's own storage has the same values */
    Storage *ghosts;  /* NULL, or by the set whose maps need them */
    /* A gathered field has no storage, until something other than a kernel needs it. */
    YlField *base;
    int map;
    const Op *producer; /* while that is queued */
    Value *value;       /* while its kernels are planned and run */
    struct Renumbered *older, *newer;
} Renumbered;

typedef struct {
    MeshHooks hooks;
    YlEngine *engine;
    const YlMeshTable *table;
    bool is_active;
    bool is_holding; /* the engine finishes its own queue, but not this one */
    Grid line;       /* all ranks along one axis */

    int *sizes; /* these two as this sweep gives them */
    Map *maps;
    unsigned long hash, started_hash;
    YlCounters at_begin;
    double begun;
    char fault[YL_FAULT_BYTES];

    Part *parts; /* NULL before the first start */
    Halo *halos; /* [from * set_count + to] */
    int column_count;
    Column *columns;
    Slots *slots;
    Renumbered *newest;

    Op **ops;
    size_t op_count, op_capacity;
    size_t open_sums; /* the last so many are sums through maps, which others may join */
    Memory buffers;
} Mesh;

static inline Mesh *mesh_of(const YlEngine *engine)
{
    return (Mesh *)engine->mesh;
}

static inline Halo *halo_of(const Mesh *mesh, int map)
{
    const YlMeshMap *sets = &mesh->table->maps[map];
    return &mesh->halos[sets->from * mesh->table->set_count + sets->to];
}

/* A field that reaches beyond its set keeps its own storage, and may only be read on the set. */
static inline bool yl_lies_on(const Part *part, const YlField *field, int d)
{
    return field->space.box.lo[d] >= 0 && field->space.box.hi[d] <= part->size;
}

static inline int granule_start(const Part *part, int granule)
{
    return (int)(granule < part->interior_granules
                     ? (long)granule * GRANULE
                     : least(part->interior + (long)(granule - part->interior_granules) * GRANULE,
                             part->count));
}

/* A thread runs half of its interior while ghosts arrive, and the rest while slots leave. */
typedef enum { FIRST_HALF, BORDER, SECOND_HALF } Stretch;

static inline void stretch_of(const Part *part, Stretch stretch, long thread, int *first, int *end)
{
    bool is_border = stretch == BORDER;
    long start = is_border ? part->interior_granules : 0, halves = 2L * part->threads;
    long count = is_border ? part->granules - start : part->interior_granules;
    *first = (int)(start + count * (2 * thread + (stretch == SECOND_HALF)) / halves);
    *end = (int)(start + count * (2 * thread + 1 + (stretch != FIRST_HALF)) / halves);
}

/* start.c. The time and messages between the two count as set-up. */
void yl_begin_setup(Mesh *mesh);
void yl_end_setup(Mesh *mesh);

/* parts.c. Collective. Returns false, on every rank, with the mesh's fault set. */
bool yl_distribute(Mesh *mesh);
void yl_parts_free(Mesh *mesh);

/* routes.c. Collective. `requests` has `width` integers each, and so many for each rank as `counts`
 * says. Returns those that the ranks made of this one. */
int *yl_route_ask(Mesh *mesh, Route *route, const int *counts, const int *requests, int width);
/* The first adds the messages to the engine's exchange, the second copies what stays on this rank,
 * and the third does both. The storages differ only along dimension `d`. */
void yl_route_send(Mesh *mesh, const Route *route, bool is_reply, const Storage *asked,
                   const Storage *served, int d);
void yl_route_keep(const Mesh *mesh, const Route *route, bool is_reply, const Storage *asked,
                   const Storage *served, int d);
void yl_route_add(Mesh *mesh, const Route *route, bool is_reply, const Storage *asked,
                  const Storage *served, int d);
void yl_route_free(Route *route);
/* Collective. Whether no rank has a fault; if one has, all get that of the first. */
bool yl_share_fault(Mesh *mesh, bool has_fault);

/* slots.c. Collective the first time. */
const Slots *yl_slots_for(Mesh *mesh, const int *maps, int map_count, bool is_store);
void yl_slots_free(Mesh *mesh);

/* fields.c */
extern const MeshHooks yl_mesh_hooks;
Renumbered *yl_adopt(Mesh *mesh, YlField *field, int set, int d); /* with no storage yet */
/* Collective. Renumbers `*field` if need be, and shares it; gives NULL if it is zero. */
YlField *yl_share_renumbered(Mesh *mesh, YlField **field, int set, int d);
void yl_restore_all(Mesh *mesh);
Space yl_line_space(const Mesh *mesh, int set, int d, int rank, const YlBox *box);
/* Of the field's shape and type, but `count` long along dimension `d`. */
Storage yl_storage_along(const Mesh *mesh, const YlField *field, int d, long count);
int yl_local_number(const Part *part, long original); /* or YL_NOWHERE */

/* launch.c */
bool yl_mesh_launch(YlEngine *engine, const YlKernel *kernel, const YlBox *box,
                    const YlArgument *arguments, const void *scalars);

/* queue.c */
void yl_mesh_sum(YlEngine *engine, Bins *by_thread, YlField *terms);
void yl_mesh_finish(YlEngine *engine);
/* Collective. Gives a renumbered field storage with its values. */
void yl_materialise(Mesh *mesh, YlField *field);
/* Gives `field` the values of `previous`, which may be NULL: in its storage, if that is spare. */
void yl_inherit(Mesh *mesh, YlField *field, YlField *previous);

/* stores.c. Collective. YL_STORE and YL_TAKE, for yl_mesh_move. */
void yl_store_through(Mesh *mesh, YlIndirectMode mode, int map, int d, YlField **array,
                      YlField **values, YlField *flags);
