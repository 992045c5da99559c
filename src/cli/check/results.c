#include "cli/check/results.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

void require_netcdf(Context *context, const char *path, int status)
{
    if (status != NC_NOERR)
        refuse(context, (Position){0}, NULL, "%s: %s", path, nc_strerror(status));
}

static Result *read_result(Context *context, const char *path, int file, int variable)
{
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int rank, dimensions[NC_MAX_VAR_DIMS];
    require_netcdf(context, path, nc_inq_var(file, variable, name, &type, &rank, dimensions, NULL));
    if (type == NC_CHAR || type >= NC_STRING)
        return NULL;
    Result *result = NEW(context, Result);
    *result = (Result){.name = context_printf(context, "%s", name),
                       .count = 1,
                       .is_real = type == NC_FLOAT || type == NC_DOUBLE};
    for (int d = 0; d < rank; d++) {
        size_t extent;
        require_netcdf(context, path, nc_inq_dimlen(file, dimensions[d], &extent));
        result->count *= extent;
    }
    result->values = NEW_ARRAY(context, double, result->count);
    require_netcdf(context, path, nc_get_var_double(file, variable, result->values));
    return result;
}

GPtrArray *read_results(Context *context, const char *path)
{
    int file, count;
    require_netcdf(context, path, nc_open(path, NC_NOWRITE, &file));
    require_netcdf(context, path, nc_inq_nvars(file, &count));
    GPtrArray *results = list_new(context);
    for (int variable = 0; variable < count; variable++) {
        Result *result = read_result(context, path, file, variable);
        if (result)
            g_ptr_array_add(results, result);
    }
    require_netcdf(context, path, nc_close(file));
    return results;
}

double results_size(const GPtrArray *results)
{
    double size = 0;
    FOR_EACH (Result, result, results)
        for (size_t k = 0; result->is_real && k < result->count; k++) {
            double value = isnan(result->values[k]) ? INFINITY : fabs(result->values[k]);
            size = fmax(size, result->count == 1 ? sqrt(value) : value);
        }
    return size;
}

static const Result *counterpart(const GPtrArray *results, const Result *wanted)
{
    FOR_EACH (Result, result, results)
        if (g_str_equal(result->name, wanted->name) && result->count == wanted->count)
            return result;
    return NULL;
}

static double distance(const Result *got, const Result *want)
{
    double size = 0, error = 0;
    for (size_t k = 0; k < want->count; k++) {
        double a = got->values[k], b = want->values[k];
        if (isfinite(b))
            size = fmax(size, fabs(b));
        if (a == b || (isnan(a) && isnan(b)))
            continue;
        if (!want->is_real || !isfinite(a - b))
            return INFINITY;
        error = fmax(error, fabs(a - b));
    }
    return size > 0 ? error / size : error;
}

double results_distance(const GPtrArray *got, const GPtrArray *want, const char **name)
{
    double worst = 0;
    FOR_EACH (Result, wanted, want) {
        const Result *result = counterpart(got, wanted);
        double error = result ? distance(result, wanted) : INFINITY;
        if (error > worst) {
            worst = error;
            *name = wanted->name;
        }
    }
    return worst;
}

const char *results_mismatch(const GPtrArray *got, const GPtrArray *want)
{
    FOR_EACH (Result, wanted, want) {
        const Result *result = counterpart(got, wanted);
        if (!result ||
            memcmp((void *)result->values, wanted->values, wanted->count * sizeof(double)) != 0)
            return wanted->name;
    }
    return NULL;
}
