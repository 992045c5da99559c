#include "layout/sizes.h"

#include "ir/kernel.h"
#include "ir/linear.h"
#include "ir/mesh.h"

#include <glob.h>
#include <math.h>
#include <netcdf.h>
#include <string.h>

enum { TYPICAL_COUNT = 100 };
#define LARGEST_SIZE 1e15

static void give(Sizes *sizes, const char *name, double value)
{
    double *copy = NEW(sizes->context, double);
    *copy = value;
    g_hash_table_insert(sizes->given, context_printf(sizes->context, "%s", name), copy);
}

typedef struct {
    Sizes *sizes;
    const char *path;
    int id;
    size_t earlier_records; /* in the files before it that match the same pattern */
} Input;

static void check(const Input *input, int status)
{
    if (status != NC_NOERR)
        refuse(input->sizes->context, (Position){0}, NULL, "cannot read %s: %s", input->path,
               nc_strerror(status));
}

/* Solves extent = length, where the extent is a multiple of one scalar plus a constant. */
static void give_extent(Sizes *sizes, Expr *extent, size_t length)
{
    Linear linear = linear_of(extent);
    if (linear.count == 1 && expr_is_scalar(linear.terms[0].atom))
        give(sizes, linear.terms[0].atom->var->name,
             floor(((double)length - (double)linear.constant) / (double)linear.terms[0].factor));
}

static int record_axis(const Input *input)
{
    int axis = -1;
    check(input, nc_inq_unlimdim(input->id, &axis));
    return axis;
}

static void read_shape(const Input *input, int variable, const Var *array)
{
    int rank = 0, axes[NC_MAX_VAR_DIMS];
    size_t lengths[NC_MAX_VAR_DIMS];
    check(input, nc_inq_var(input->id, variable, NULL, NULL, &rank, axes, NULL));
    int kept = 0;
    for (int k = 0; k < rank; k++) {
        check(input, nc_inq_dimlen(input->id, axes[k], &lengths[kept]));
        lengths[kept] += axes[k] == record_axis(input) ? input->earlier_records : 0;
        kept += lengths[kept] != 1 || kept + rank - k <= array->rank;
    }
    for (int d = 0; kept == array->rank && d < kept; d++)
        give_extent(input->sizes, array->extents[d], lengths[d]);
}

static void read_integer(const Input *input, int variable, const char *name)
{
    const size_t origin[NC_MAX_VAR_DIMS] = {0};
    double value = 0;
    check(input, nc_get_var1_double(input->id, variable, origin, &value));
    give(input->sizes, name, value);
}

/* Returns the number of records so far. */
static size_t read_input(Sizes *sizes, const Program *program, const char *path, size_t records)
{
    Input input = {sizes, path, 0, records};
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        refuse(sizes->context, (Position){0}, NULL, "--in %s names no file", path);
    check(&input, nc_open(path, NC_NOWRITE, &input.id));
    FOR_EACH_REVERSED (Parameter, parameter, program->parameters) {
        int variable = 0;
        if (nc_inq_varid(input.id, parameter->name, &variable) != NC_NOERR)
            continue;
        if (parameter->var->rank)
            read_shape(&input, variable, parameter->var);
        else if (!type_is_real(parameter->var->type))
            read_integer(&input, variable, parameter->name);
    }
    size_t own = 0;
    if (record_axis(&input) >= 0)
        check(&input, nc_inq_dimlen(input.id, record_axis(&input), &own));
    check(&input, nc_close(input.id));
    return records + own;
}

static void read_pattern(Sizes *sizes, const Program *program, const char *pattern)
{
    glob_t *matches = NEW(sizes->context, glob_t);
    if (g_file_test(pattern, G_FILE_TEST_EXISTS) || glob(pattern, 0, NULL, matches) != 0) {
        read_input(sizes, program, pattern, 0);
        return;
    }
    context_own(sizes->context, matches, (GDestroyNotify)globfree);
    for (size_t k = 0, records = 0; k < matches->gl_pathc; k++)
        records = read_input(sizes, program, matches->gl_pathv[k], records);
}

static const char *setting_name(Context *context, const char *setting)
{
    return context_printf(context, "%.*s", (int)strcspn(setting, "="), setting);
}

typedef struct {
    GPtrArray *arrays;
    GPtrArray *time_bounds, *kernel_bounds;
} Roles;

static void collect_roles(Stmt *stmt, void *data)
{
    Roles *roles = data;
    if (stmt->kind == STMT_DECLARE && !stmt->var->is_pointwise)
        g_ptr_array_add(roles->arrays, stmt->var);
    if (stmt->kind == STMT_FOR && stmt->is_time_loop)
        expr_collect_vars(stmt->last, roles->time_bounds);
    for (int l = 0; stmt->kernel && l < stmt->kernel->loop_count; l++)
        if (!stmt->kernel->loops[l].is_pinned)
            expr_collect_vars(stmt->kernel->loops[l].last, roles->kernel_bounds);
}

/* Returns how many dimensions of `array` are of a size still to be chosen, time aside. */
static int collect_extents(const Var *array, const GPtrArray *steps, GPtrArray *scalars)
{
    int rank = 0;
    for (int d = 0; d < array->rank; d++)
        if (array->extents[d]->kind != EXPR_INTEGER && !expr_uses_any(array->extents[d], steps)) {
            expr_collect_vars(array->extents[d], scalars);
            rank++;
        }
    return rank;
}

/* An extent is guessed so that the arrays of highest rank have some millions of elements. */
static void guess_extents(Sizes *sizes, Program *kernels)
{
    static const int by_rank[MAX_RANK + 1] = {0, 1000000, 2048, 256, 64, 32, 16, 10};
    Context *context = sizes->context;
    Roles roles = {list_new(context), list_new(context), list_new(context)};
    FOR_EACH (Parameter, parameter, kernels->parameters)
        g_ptr_array_add(roles.arrays, parameter->var);
    block_walk(kernels->body, collect_roles, &roles);
    FOR_EACH (Var, bound, roles.kernel_bounds)
        g_ptr_array_remove(roles.time_bounds, bound);

    bool has_fields = false;
    for (int rank = MAX_RANK; rank > 0 && !(rank == 1 && has_fields); rank--)
        FOR_EACH (Var, array, roles.arrays) {
            g_autoptr(GPtrArray) scalars = g_ptr_array_new();
            if (collect_extents(array, roles.time_bounds, scalars) != rank)
                continue;
            has_fields |= rank > 1;
            FOR_EACH (Var, scalar, scalars)
                if (!g_hash_table_contains(sizes->guesses, scalar))
                    g_hash_table_insert(sizes->guesses, scalar, (void *)&by_rank[rank]);
        }
}

/* About six triangles share a node. */
static void guess_turns(Sizes *sizes, const Mesh *mesh)
{
    static const int last_turn = 5;
    FOR_EACH (MeshMap, map, mesh->maps)
        if (map->last_turn)
            g_hash_table_insert(sizes->guesses, map->last_turn, (void *)&last_turn);
}

Sizes *sizes_new(Program *kernels, char **settings, char **inputs)
{
    Context *context = kernels->context;
    Sizes *sizes = NEW(context, Sizes);
    *sizes = (Sizes){context, name_table_new(context), table_new(context), list_new(context)};
    for (char **path = inputs; path && *path; path++)
        read_pattern(sizes, kernels, *path);
    for (char **list = settings; list && *list; list++) {
        g_auto(GStrv) words = g_strsplit(*list, ",", -1);
        for (char **word = words; *word; word++)
            if (strchr(*word, '='))
                give(sizes, setting_name(context, *word),
                     g_ascii_strtod(strchr(*word, '=') + 1, NULL));
    }
    guess_extents(sizes, kernels);
    if (kernels->mesh)
        guess_turns(sizes, kernels->mesh);
    return sizes;
}

static const Size *find_used(const Sizes *sizes, const char *name)
{
    FOR_EACH (Size, size, sizes->used)
        if (g_str_equal(size->name, name))
            return size;
    return NULL;
}

double sizes_peek(Sizes *sizes, const char *name, const Var *var)
{
    const Size *known = find_used(sizes, name);
    const double *given = g_hash_table_lookup(sizes->given, name);
    const int *guess = g_hash_table_lookup(sizes->guesses, var);
    if (known)
        return known->value;
    return given && isfinite(*given) ? *given : guess ? *guess : TYPICAL_COUNT;
}

double sizes_take(Sizes *sizes, const char *name, const Var *var)
{
    const Size *known = find_used(sizes, name);
    if (known)
        return known->value;
    const double *given = g_hash_table_lookup(sizes->given, name);
    const int *guess = g_hash_table_lookup(sizes->guesses, var);
    Size *size = NEW(sizes->context, Size);
    *size = (Size){name, sizes_peek(sizes, name, var), !given};
    if (given && (*given != floor(*given) || fabs(*given) > LARGEST_SIZE || (guess && *given < 0)))
        refuse(sizes->context, (Position){0}, NULL,
               "%s must be a whole number from %g to %g, not %g", name, guess ? 0 : -LARGEST_SIZE,
               LARGEST_SIZE, *given);
    g_ptr_array_add(sizes->used, size);
    return size->value;
}

static bool is_known(const Sizes *sizes, const Program *program, const char *name)
{
    FOR_EACH (Parameter, parameter, program->parameters)
        if (g_str_equal(parameter->name, name))
            return true;
    return find_used(sizes, name);
}

void sizes_check_settings(const Sizes *sizes, const Program *program, char **settings)
{
    Context *context = sizes->context;
    GString *advice = g_string_assign(context_string(context), "the sizes of this model are:");
    FOR_EACH (Size, size, sizes->used)
        g_string_append_printf(advice, " %s", size->name);
    for (char **list = settings; list && *list; list++) {
        char **words = context_own(context, g_strsplit(*list, ",", -1), (GDestroyNotify)g_strfreev);
        for (char **word = words; *word; word++)
            if (!is_known(sizes, program, setting_name(context, *word)))
                refuse(context, (Position){0}, sizes->used->len ? advice->str : NULL,
                       "--set names '%s', which is no input of %s", setting_name(context, *word),
                       program->name);
    }
}
