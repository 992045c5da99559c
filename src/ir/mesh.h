/* The sets of an unstructured mesh, and the maps between them.
 *
 * A nest that reads `u[edge[e]]` reads instead an array over its own set, which a STMT_INDIRECT
 * gathers before it; one that adds or stores there fills such an array, which is scattered after.
 * The runtime keeps those arrays only a batch at a time. See yaolayout/mesh.h. */
#pragma once

#include "ir/program.h"
#include "yaolayout/mesh_table.h"

typedef struct {
    int number, from, to;
    Var *targets;           /* its columns, and then its own set */
    Expr *target;           /* the subscript, as `value` has it wherever it is used */
    Expr *value;            /* of that, in the positions that are common to all maps */
    Expr *extent;           /* that the targets index */
    Var *turns, *last_turn; /* if a nest updates its targets: see yl_mesh_turns */
    YlMeshSource source;
} MeshMap;

typedef struct {
    const char *name;
    Expr *size;
} MeshSet;

typedef struct {
    Var *array;
    YlMeshAxis axis;
    bool is_taken; /* it has values when the mesh starts, and is used after */
} MeshMember;

/* Those of STMT_MESH, after the calls that they become. */
typedef enum {
    MESH_REST,
    MESH_BEGIN,
    MESH_ROWS,  /* `var` from the starts `other` of the rows `first` to `last` */
    MESH_SIZE,  /* of set `label` is `value` */
    MESH_MAP,   /* `other`, below `value` */
    MESH_TURNS, /* `var` from `other`, below `value` */
    MESH_START,
} MeshStepKind;

typedef struct MeshStep {
    MeshStepKind kind;
    MeshMap *map;
    int dimension;       /* of a STMT_INDIRECT's array, that the map indexes */
    YlMeshSource source; /* of MESH_ROWS */
} MeshStep;

typedef struct Mesh {
    GPtrArray *sets, *maps, *members;
    Block *body; /* of the program with its maps made explicit, before kernels are formed */
} Mesh;

/* The dimension of the array that lies along a set, or -1. `mesh` may be NULL. */
static inline int mesh_dimension(const Mesh *mesh, const Var *array)
{
    for (guint k = 0; mesh && k < mesh->members->len; k++)
        if (((MeshMember *)mesh->members->pdata[k])->array == array)
            return ((MeshMember *)mesh->members->pdata[k])->axis.dimension;
    return -1;
}
