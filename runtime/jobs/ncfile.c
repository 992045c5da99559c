#include "jobs/ncfile.h"

#include "jobs/classic.h"
#include "jobs/destination.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MOST_MARKERS = 16 };

/* How a variable's values are stored. All but `scale`, `offset` and `valid` are in stored units. */
typedef struct {
    nc_type type;
    double wrap; /* added to negative values of an _Unsigned variable */
    int marker_count;
    double markers[MOST_MARKERS + 1]; /* each means missing */
    double stored[2], valid[2];       /* ranges before and after unpacking */
    double scale, offset;
} Packing;

void yl_require_nc(const YlFile *file, int code)
{
    /* NetCDF-4 has one code for whatever HDF5 met. */
    if ((code == NC_EHDFERR || code == EACCES) &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        code = errno;
    if (code != NC_NOERR)
        yl_refuse(file->session, "%s: %s", file->path, nc_strerror(code));
}

YlFile yl_file_open(YlSession *session, const char *path)
{
    YlFile file = {.session = session, .path = path};
    struct stat status;
    if (stat(path, &status) != 0)
        yl_refuse(session, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        yl_refuse(session, "cannot read %s: it is not a regular file", path);
    /* The library trusts a classic header, and reads zeros beyond the end of the file. */
    const char *fault = yl_classic_fault(session, path, status.st_size);
    if (fault)
        yl_refuse(session, "%s %s", path, fault);
    int code = nc_open(yl_path_for_netcdf(session, path), NC_NOWRITE, &file.id);
    if (code != NC_NOERR)
        yl_refuse(session, "cannot read %s: %s%s", path, nc_strerror(code),
                  code == NC_EHDFERR ? "; it is truncated, damaged or being written" : "");
    return file;
}

void yl_file_close(const YlFile *file)
{
    yl_require_nc(file, nc_close(file->id));
}

bool yl_is_numeric(nc_type type)
{
    return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

static nc_type attribute_type(const YlFile *file, int variable, const char *name, size_t *length)
{
    nc_type type = NC_NAT;
    int code = nc_inq_att(file->id, variable, name, &type, length);
    if (code == NC_ENOTATT)
        return NC_NAT;
    yl_require_nc(file, code);
    return type;
}

const char *yl_text_attribute(const YlFile *file, int variable, const char *name)
{
    size_t length = 0;
    nc_type type = attribute_type(file, variable, name, &length);
    char *text = NULL;
    if (type == NC_CHAR) {
        text = yl_keep(file->session, length + 1, 1);
        yl_require_nc(file, nc_get_att_text(file->id, variable, name, text));
    } else if (type == NC_STRING && length == 1) {
        char *string = NULL;
        yl_require_nc(file, nc_get_att_string(file->id, variable, name, &string));
        text = yl_text(file->session, "%s", string ? string : "");
        yl_require_nc(file, nc_free_string(1, &string));
    }
    return text;
}

int yl_number_attribute(const YlFile *file, int variable, const char *name, int most,
                        double *values)
{
    size_t length = 0;
    if (!yl_is_numeric(attribute_type(file, variable, name, &length))) {
        /* Some writers put a number in quotes. */
        const char *text = yl_text_attribute(file, variable, name);
        char *end = NULL;
        double value = text ? strtod(text, &end) : 0;
        if (end == text)
            return 0;
        values[0] = value;
        return 1;
    }
    if (length > (size_t)most)
        yl_refuse(file->session, "%s: an attribute %s has %zu values, where at most %d fit",
                  file->path, name, length, most);
    yl_require_nc(file, nc_get_att_double(file->id, variable, name, values));
    return (int)length;
}

/* Bytes have no default fill, since all their values are commonly used. */
static double default_fill(nc_type type)
{
    static const double fills[] = {
        [NC_BYTE] = NAN,
        [NC_UBYTE] = NAN,
        [NC_SHORT] = NC_FILL_SHORT,
        [NC_USHORT] = NC_FILL_USHORT,
        [NC_INT] = NC_FILL_INT,
        [NC_UINT] = NC_FILL_UINT,
        [NC_INT64] = (double)NC_FILL_INT64,
        [NC_UINT64] = (double)NC_FILL_UINT64,
        [NC_FLOAT] = NC_FILL_FLOAT,
        [NC_DOUBLE] = NC_FILL_DOUBLE,
    };
    return fills[type];
}

static double as_stored(const Packing *packing, double value)
{
    if (packing->type == NC_FLOAT)
        return (float)value;
    return value < 0 ? value + packing->wrap : value;
}

static bool is_packed(const Packing *packing)
{
    return packing->scale != 1 || packing->offset != 0;
}

static bool is_floating(nc_type type)
{
    return type == NC_FLOAT || type == NC_DOUBLE;
}

/* Real limits on packed integers are, by custom, in the units of the unpacked values. */
static void read_limits(const YlFile *file, int variable, const char *name, int first, int count,
                        Packing *packing)
{
    double limits[2];
    if (yl_number_attribute(file, variable, name, count, limits) != count)
        return;
    size_t length = 0;
    bool is_unpacked = is_packed(packing) && !is_floating(packing->type) &&
                       is_floating(attribute_type(file, variable, name, &length));
    for (int i = 0; i < count; i++) {
        double half_step = fabs(packing->scale) * (first + i ? 0.5 : -0.5);
        if (is_unpacked)
            packing->valid[first + i] = limits[i] + half_step;
        else
            packing->stored[first + i] = as_stored(packing, limits[i]);
    }
}

static Packing read_packing(const YlFile *file, int variable)
{
    Packing packing = {.stored = {-INFINITY, INFINITY}, .valid = {-INFINITY, INFINITY}, .scale = 1};
    yl_require_nc(file, nc_inq_vartype(file->id, variable, &packing.type));
    if (!yl_is_numeric(packing.type))
        yl_require_nc(file, NC_EBADTYPE);
    const char *is_unsigned = yl_text_attribute(file, variable, "_Unsigned");
    if (is_unsigned && strcasecmp(is_unsigned, "true") == 0)
        packing.wrap = packing.type == NC_BYTE    ? 0x1p8
                       : packing.type == NC_SHORT ? 0x1p16
                       : packing.type == NC_INT   ? 0x1p32
                                                  : 0;
    yl_number_attribute(file, variable, "scale_factor", 1, &packing.scale);
    yl_number_attribute(file, variable, "add_offset", 1, &packing.offset);
    packing.markers[0] = default_fill(packing.type);
    yl_number_attribute(file, variable, "_FillValue", 1, packing.markers);
    packing.marker_count =
        1 + yl_number_attribute(file, variable, "missing_value", MOST_MARKERS, packing.markers + 1);
    for (int m = 0; m < packing.marker_count; m++)
        packing.markers[m] = as_stored(&packing, packing.markers[m]);
    read_limits(file, variable, "valid_range", 0, 2, &packing);
    read_limits(file, variable, "valid_min", 0, 1, &packing);
    read_limits(file, variable, "valid_max", 1, 1, &packing);
    return packing;
}

static void drop_outside(const double range[2], double *values, size_t count)
{
    double low = range[0], high = range[1];
    if (!isfinite(low) && !isfinite(high))
        return;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] < low) | (values[i] > high) ? NAN : values[i];
}

static void unpack(const Packing *packing, double *values, size_t count)
{
    if (packing->wrap != 0)
        for (size_t i = 0; i < count; i++)
            values[i] = as_stored(packing, values[i]);
    for (int m = 0; m < packing->marker_count; m++) {
        double marker = packing->markers[m];
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == marker ? NAN : values[i];
    }
    drop_outside(packing->stored, values, count);
    double scale = packing->scale, offset = packing->offset;
    if (is_packed(packing)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] * scale + offset;
    }
    drop_outside(packing->valid, values, count);
}

void yl_file_read(const YlFile *file, int variable, const size_t *start, const size_t *count,
                  double *values)
{
    int rank = 0;
    yl_require_nc(file, nc_inq_varndims(file->id, variable, &rank));
    size_t size = 1;
    for (int d = 0; d < rank; d++)
        size *= count[d];
    Packing packing = read_packing(file, variable);
    yl_require_nc(file, nc_get_vara_double(file->id, variable, start, count, values));
    unpack(&packing, values, size);
}

/* Markers are extreme, so the values that mean themselves lie around zero. */
bool yl_is_plain(const YlFile *file, int variable, nc_type type, double sound[2])
{
    Packing packing = read_packing(file, variable);
    sound[0] = fmax(packing.stored[0], -DBL_MAX);
    sound[1] = fmin(packing.stored[1], DBL_MAX);
    for (int m = 0; m < packing.marker_count; m++) {
        double marker = packing.markers[m];
        if (marker <= 0)
            sound[0] = fmax(sound[0], nextafter(marker, INFINITY));
        else
            sound[1] = fmin(sound[1], nextafter(marker, 0));
    }
    return packing.type == type && !is_packed(&packing);
}

void yl_file_unpack(const YlFile *file, int variable, double *values, size_t count)
{
    Packing packing = read_packing(file, variable);
    unpack(&packing, values, count);
}

bool yl_holds_wide_integers(const YlFile *file, int variable)
{
    Packing packing = read_packing(file, variable);
    return (packing.type == NC_INT64 || packing.type == NC_UINT64) && !is_packed(&packing);
}

double *yl_file_coordinates(const YlFile *file, int dimension, int *variable)
{
    char name[NC_MAX_NAME + 1];
    size_t start = 0, length = 0;
    yl_require_nc(file, nc_inq_dim(file->id, dimension, name, &length));
    if (length == 0 || nc_inq_varid(file->id, name, variable) != NC_NOERR)
        return NULL;
    int rank = 0, own_dimension = -1;
    nc_type type = NC_NAT;
    yl_require_nc(file, nc_inq_var(file->id, *variable, NULL, &type, &rank, NULL, NULL));
    if (rank == 1)
        yl_require_nc(file, nc_inq_vardimid(file->id, *variable, &own_dimension));
    if (own_dimension != dimension || !yl_is_numeric(type))
        return NULL;
    double *values = yl_keep(file->session, length, sizeof(double));
    yl_file_read(file, *variable, &start, &length, values);
    for (size_t i = 0; i < length; i++)
        if (!isfinite(values[i]))
            return NULL;
    return values;
}

const char *yl_variable_name(const YlFile *file, int id)
{
    char name[NC_MAX_NAME + 1];
    yl_require_nc(file, nc_inq_varname(file->id, id, name));
    return yl_text(file->session, "%s", name);
}

int yl_variable_count(const YlFile *file)
{
    int count = 0;
    yl_require_nc(file, nc_inq_nvars(file->id, &count));
    return count;
}
