#include "cli/check/seeded.h"

#include "cli/check/results.h"
#include "ir/print.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

enum { MOST_ELEMENTS = 1 << 27, OTHER_INTEGERS = 4 };

typedef struct {
    Context *context;
    const Program *program;
    int file, attempt;
    GRand *random;
    double *scalars; /* by parameter */
} Seeding;

static bool is_extent(const Program *program, const Var *scalar)
{
    FOR_EACH (Parameter, parameter, program->parameters)
        for (int d = 0; d < parameter->var->rank; d++)
            if (expr_uses(parameter->var->extents[d], scalar))
                return true;
    return false;
}

static bool find_setting(char **settings, const char *name, double *value)
{
    bool is_found = false;
    for (char **setting = settings; *setting; setting++)
        if (g_str_has_prefix(*setting, name) && (*setting)[strlen(name)] == '=') {
            *value = g_ascii_strtod(*setting + strlen(name) + 1, NULL);
            is_found = true;
        }
    return is_found;
}

/* Time steps and rates must be small, and spacings large; nothing says which is which. */
static double draw_real(const Seeding *seeding)
{
    int decades =
        seeding->attempt < 2 ? -seeding->attempt : g_rand_int_range(seeding->random, -2, 2);
    return g_rand_int_range(seeding->random, 30, 90) * pow(10, decades - 2);
}

static void draw_scalars(Seeding *seeding, char **settings)
{
    static const int extents[] = {13, 17, 9, 11, 15, 7}; /* unequal, so that a swap shows */
    int extent_count = 0;
    FOR_EACH (Parameter, parameter, seeding->program->parameters) {
        double *value = &seeding->scalars[parameter_at];
        if (parameter->var->rank || find_setting(settings, parameter->name, value))
            continue;
        if (type_is_real(parameter->var->type))
            *value = draw_real(seeding);
        else if (is_extent(seeding->program, parameter->var))
            *value = extents[extent_count++ % G_N_ELEMENTS(extents)];
        else
            *value = seeding->attempt % 4 == 3 ? 2 : OTHER_INTEGERS;
    }
}

static size_t extent_of(const Seeding *seeding, const Var *array, int dimension)
{
    Expr *extent = array->extents[dimension];
    FOR_EACH (Parameter, parameter, seeding->program->parameters)
        if (!parameter->var->rank)
            extent = expr_substitute(extent, parameter->var,
                                     expr_constant(seeding->context, parameter->var->type,
                                                   seeding->scalars[parameter_at]));
    if (extent->kind != EXPR_INTEGER || extent->integer < 0)
        refuse(seeding->context, array->at, "give sizes with --set, or inputs with --in",
               "cannot make up %s with an extent of %s", array->name, expr_text(extent));
    return extent->integer;
}

/* An integer may be a mask or a subscript. Reals stay positive, to be divided by. */
static double draw_element(const Seeding *seeding, Type type)
{
    if (type_is_real(type))
        return g_rand_double_range(seeding->random, 0.5, 1) * (seeding->attempt % 3 == 2 ? 0.1 : 1);
    if (seeding->attempt % 2 == 0 && !seeding->program->is_fortran)
        return g_rand_int_range(seeding->random, 0, 2);
    return g_rand_int_range(seeding->random, 1, 3);
}

static void write_input(const Seeding *seeding, const Parameter *parameter, double scalar)
{
    static const nc_type types[] = {NC_INT, NC_INT64, NC_UINT, NC_UINT64, NC_FLOAT, NC_DOUBLE};
    Context *context = seeding->context;
    const Var *var = parameter->var;
    int dimensions[MAX_RANK], variable;
    double count = 1;
    for (int d = 0; d < var->rank; d++) {
        size_t extent = extent_of(seeding, var, d);
        const char *name = context_printf(context, "%s_%d", parameter->name, d);
        require_netcdf(context, name, nc_def_dim(seeding->file, name, extent, &dimensions[d]));
        count *= (double)extent;
    }
    if (count > MOST_ELEMENTS)
        refuse(context, var->at, "give smaller sizes with --set, or inputs with --in",
               "%s would have %.3g elements, too many to make up", parameter->name, count);
    double *values = NEW_ARRAY(context, double, (size_t)count);
    for (size_t k = 0; k < (size_t)count; k++)
        values[k] = var->rank ? draw_element(seeding, var->type) : scalar;
    require_netcdf(context, parameter->name,
                   nc_def_var(seeding->file, parameter->name, types[var->type], var->rank,
                              dimensions, &variable));
    require_netcdf(context, parameter->name, nc_put_var_double(seeding->file, variable, values));
}

const char *write_seeded_inputs(const Program *normal, char **settings, int attempt,
                                const char *path)
{
    Context *context = normal->context;
    Seeding seeding = {
        .context = context,
        .program = normal,
        .attempt = attempt,
        .random = context_own(context, g_rand_new_with_seed(attempt), (GDestroyNotify)g_rand_free),
        .scalars = NEW_ARRAY(context, double, normal->parameters->len)};
    draw_scalars(&seeding, settings);

    GString *text = context_string(context);
    require_netcdf(context, path, nc_create(path, NC_NETCDF4, &seeding.file));
    FOR_EACH (Parameter, parameter, normal->parameters) {
        if (!parameter->is_input && !parameter->is_optional)
            continue;
        write_input(&seeding, parameter, seeding.scalars[parameter_at]);
        if (!parameter->var->rank)
            g_string_append_printf(text, "%s%s=%g", text->len ? "," : "", parameter->name,
                                   seeding.scalars[parameter_at]);
    }
    require_netcdf(context, path, nc_close(seeding.file));
    return text->str;
}
