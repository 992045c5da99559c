#include "jobs/output.h"

#include "jobs/destination.h"
#include "jobs/names.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Dimension Dimension;
struct Dimension {
    const YlAxis *axis;
    int id;
    Dimension *next;
};

/* A variable being written, whose elements come in row-major order. */
typedef struct {
    int id;
    YlShape shape; /* as in YlVariable */
    int rank, dimension_of[YL_MAX_RANK];
} Target;

typedef struct {
    YlInputs *inputs;
    YlSession *session;
    const YlResults *results;
    YlFile file;
    Dimension *dimensions;
} Writer;

static nc_type stored_type(YlType type)
{
    static const nc_type types[] = {
        [YL_INT] = NC_INT,      [YL_LONG] = NC_INT64,  [YL_UINT] = NC_UINT,
        [YL_ULONG] = NC_UINT64, [YL_FLOAT] = NC_FLOAT, [YL_DOUBLE] = NC_DOUBLE,
    };
    return types[type];
}

static bool is_result(const Writer *writer, const char *name)
{
    for (int r = 0; r < writer->results->count; r++)
        if (strcmp(writer->results->items[r].name, name) == 0)
            return true;
    return false;
}

static bool is_taken(const Writer *writer, const char *name)
{
    int id = 0;
    return is_result(writer, name) || nc_inq_dimid(writer->file.id, name, &id) == NC_NOERR ||
           nc_inq_varid(writer->file.id, name, &id) == NC_NOERR;
}

static const char *free_name(const Writer *writer, const char *wanted)
{
    const char *name = wanted;
    for (int n = 2; is_taken(writer, name); n++)
        name = yl_text(writer->session, "%s_%d", wanted, n);
    return name;
}

static int new_dimension(const Writer *writer, const char *name, long length)
{
    int id = 0;
    yl_require_nc(&writer->file, nc_def_dim(writer->file.id, name, length, &id));
    return id;
}

static void put_text(const Writer *writer, int id, const char *name, const char *text)
{
    if (text)
        yl_require_nc(&writer->file,
                      nc_put_att_text(writer->file.id, id, name, strlen(text), text));
}

/* What says how values were stored, or names other variables, would be false of the copy. */
static void copy_meaning(const Writer *writer, const YlFile *from, int variable, int id)
{
    static const char *const names[] = {"units",    "long_name", "standard_name", "axis",
                                        "positive", "calendar",  "time_origin"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        put_text(writer, id, names[i], yl_text_attribute(from, variable, names[i]));
}

static bool is_same_axis(const YlAxis *a, const YlAxis *b)
{
    return strcmp(a->name, b->name) == 0 && a->length == b->length &&
           !a->coordinates == !b->coordinates && strcmp(a->units, b->units) == 0 &&
           (!a->coordinates ||
            memcmp(a->coordinates, b->coordinates, a->length * sizeof(double)) == 0);
}

static int dimension_for(Writer *writer, const YlAxis *axis)
{
    for (const Dimension *known = writer->dimensions; known; known = known->next)
        if (is_same_axis(known->axis, axis))
            return known->id;
    const char *name = free_name(writer, axis->name);
    Dimension *dimension = yl_keep(writer->session, 1, sizeof *dimension);
    *dimension = (Dimension){axis, new_dimension(writer, name, axis->length), writer->dimensions};
    writer->dimensions = dimension;
    if (axis->coordinates) {
        const YlFile *file = &writer->file;
        int id = 0;
        yl_require_nc(file, nc_def_var(file->id, name, NC_DOUBLE, 1, &dimension->id, &id));
        copy_meaning(writer, &axis->dataset->file, axis->variable, id);
        yl_require_nc(file, nc_put_var_double(file->id, id, axis->coordinates));
    }
    return dimension->id;
}

static Target define_like(Writer *writer, const char *name, nc_type type, const YlVariable *like)
{
    Target target = {.shape = like->shape, .rank = like->rank};
    memcpy(target.dimension_of, like->dimension_of, sizeof target.dimension_of);
    int dimensions[YL_MAX_FILE_RANK];
    for (int d = 0; d < like->rank; d++)
        dimensions[d] = dimension_for(writer, like->axes[d]);
    yl_require_nc(&writer->file,
                  nc_def_var(writer->file.id, name, type, like->rank, dimensions, &target.id));
    return target;
}

static Target define_plain(const Writer *writer, const char *name, nc_type type,
                           const YlShape *shape)
{
    Target target = {.shape = *shape, .rank = shape->rank};
    int dimensions[YL_MAX_RANK];
    for (int d = 0; d < shape->rank; d++) {
        const char *dimension = free_name(writer, yl_text(writer->session, "%s_%d", name, d));
        dimensions[d] = new_dimension(writer, dimension, shape->extents[d]);
        target.dimension_of[d] = d;
    }
    yl_require_nc(&writer->file,
                  nc_def_var(writer->file.id, name, type, shape->rank, dimensions, &target.id));
    return target;
}

static void put_slab(const Writer *writer, const Target *target, const YlSlab *slab,
                     size_t element_size, const char *data)
{
    YlBox whole = yl_whole_box(&target->shape);
    YL_EACH_SLAB_IN (piece, target->shape.rank, &whole, slab->first, slab->first + slab->size) {
        size_t start[YL_MAX_FILE_RANK] = {0}, count[YL_MAX_FILE_RANK];
        for (int d = 0; d < YL_MAX_FILE_RANK; d++)
            count[d] = 1;
        for (int k = 0; k < target->shape.rank; k++) {
            start[target->dimension_of[k]] = piece.box.lo[k];
            count[target->dimension_of[k]] = piece.box.hi[k] - piece.box.lo[k];
        }
        yl_require_nc(&writer->file,
                      nc_put_vara(writer->file.id, target->id, start, count,
                                  data + (piece.first - slab->first) * element_size));
    }
}

/* Copies a variable that a `coordinates` attribute names, such as a curvilinear grid's `lat`. */
static bool copy_auxiliary(Writer *writer, const YlVariable *like, const char *name)
{
    const YlFile *from = &like->dataset->file;
    int id = 0;
    if (nc_inq_varid(from->id, name, &id) != NC_NOERR || !yl_lies_within(like, id))
        return false;
    if (is_taken(writer, name))
        return !is_result(writer, name);
    const YlVariable *variable = yl_variable_open(&writer->inputs->archive, like->dataset, id);
    Target target = define_like(writer, name, NC_DOUBLE, variable);
    copy_meaning(writer, from, id, target.id);
    YlBox whole = yl_whole_box(&variable->shape);
    double *values = yl_zeroed(YL_SLAB, sizeof(double));
    YL_EACH_SLAB (slab, variable->shape.rank, &whole) {
        yl_variable_read(variable, &variable->shape, &slab.box, values);
        put_slab(writer, &target, &slab, sizeof(double), (const char *)values);
    }
    free(values);
    return true;
}

static void copy_auxiliaries(Writer *writer, const YlVariable *like, int id)
{
    const char *names = yl_text_attribute(&like->dataset->file, like->id, "coordinates");
    const char *copied = NULL;
    while (names && *(names += strspn(names, " "))) {
        const char *name = yl_text(writer->session, "%.*s", (int)strcspn(names, " "), names);
        names += strlen(name);
        if (copy_auxiliary(writer, like, name))
            copied = copied ? yl_text(writer->session, "%s %s", copied, name) : name;
    }
    put_text(writer, id, "coordinates", copied);
}

static YlType type_of(const YlProblem *problem, const YlResult *result)
{
    if (result->parameter < 0 || result->kind == YL_WORK_VALUE)
        return result->is_integer ? YL_INT : YL_DOUBLE;
    return problem->model->parameters[result->parameter].type;
}

static void mark_missing(const Writer *writer, const YlResult *result, int id, nc_type type)
{
    if (result->has_missing)
        yl_require_nc(&writer->file, nc_put_att_double(writer->file.id, id, "_FillValue", type, 1,
                                                       &(double){NAN}));
}

static Target define_result(Writer *writer, const YlResult *result)
{
    const YlProblem *problem = writer->inputs->problem;
    nc_type type = stored_type(type_of(problem, result));
    const YlVariable *like = yl_lender_of_dimensions(writer->inputs, result->parameter);
    const YlVariable *own = writer->inputs->sources[result->parameter].variable;
    Target target =
        like ? define_like(writer, result->name, type, like)
             : define_plain(writer, result->name, type, &problem->shapes[result->parameter]);
    mark_missing(writer, result, target.id, type);
    if (own && result->kind == YL_VALUE)
        copy_meaning(writer, &own->dataset->file, own->id, target.id);
    else if (own && result->kind == YL_TANGENT_VALUE)
        put_text(writer, target.id, "units",
                 yl_text_attribute(&own->dataset->file, own->id, "units"));
    if (like)
        copy_auxiliaries(writer, like, target.id);
    return target;
}

static void write_series(Writer *writer, const YlResult *result)
{
    const YlFile *file = &writer->file;
    nc_type type = stored_type(type_of(writer->inputs->problem, result));
    YlAxis *axis = yl_keep(writer->session, 1, sizeof *axis);
    *axis = (YlAxis){.name = result->dimension, .units = "", .length = result->length};
    int dimension = result->dimension ? dimension_for(writer, axis) : 0, id = 0;
    yl_require_nc(
        file, nc_def_var(file->id, result->name, type, result->dimension != NULL, &dimension, &id));
    mark_missing(writer, result, id, type);
    yl_require_nc(
        file,
        nc_put_var_double(file->id, id, result->dimension ? result->series : &result->value.real));
}

static void write_scalar(Writer *writer, const YlResult *result)
{
    const YlFile *file = &writer->file;
    int id = define_result(writer, result).id;
    YlType type = type_of(writer->inputs->problem, result);
    const YlValue *value = &result->value;
    yl_require_nc(file, yl_is_real(type)   ? nc_put_var_double(file->id, id, &value->real)
                        : type == YL_ULONG ? nc_put_var(file->id, id, &value->integer)
                                           : nc_put_var_long(file->id, id, &value->integer));
}

static void write_field(Writer *writer, const YlResult *result)
{
    const YlProblem *problem = writer->inputs->problem;
    const YlShape *shape = &problem->shapes[result->parameter];
    size_t element_size = yl_type_size(type_of(problem, result));
    bool is_writing = writer->session->rank == 0;
    Target target = is_writing ? define_result(writer, result) : (Target){0};
    char *data = yl_zeroed(is_writing ? YL_SLAB : 0, element_size);
    YlBox whole = yl_whole_box(shape);
    YL_EACH_SLAB (slab, shape->rank, &whole) {
        yl_agree(writer->session);
        yl_field_collect(problem->engine, result->value.field, &slab.box, 0, data);
        if (is_writing)
            put_slab(writer, &target, &slab, element_size, data);
    }
    free(data);
}

void yl_write_results(YlInputs *inputs, const YlResults *results, const char *path)
{
    YlSession *session = inputs->problem->session;
    Writer writer = {inputs, session, results, .file = {session, path}};
    if (session->rank == 0) {
        const char *partial = yl_begin_file(session, path);
        /* Truncating it, even empty, would make ext4 wait for the disk when it is closed. */
        remove(partial);
        yl_require_nc(&writer.file, nc_create(partial, NC_NETCDF4 | NC_NOCLOBBER, &writer.file.id));
        yl_require_nc(&writer.file, nc_set_fill(writer.file.id, NC_NOFILL, &(int){0}));
    }
    for (int r = 0; r < results->count; r++)
        if (results->items[r].value.field)
            write_field(&writer, &results->items[r]);
        else if (session->rank == 0)
            (results->items[r].parameter < 0 ? write_series : write_scalar)(&writer,
                                                                            &results->items[r]);
    if (session->rank == 0) {
        yl_file_close(&writer.file);
        yl_commit_file(session, path);
    }
    yl_agree(session);
}

void yl_deliver(YlInputs *inputs, YlResults *results)
{
    const YlProblem *problem = inputs->problem;
    const char *path = inputs->options->out;
    yl_part_names(problem, results);
    yl_check_finite(inputs, results);
    if (path)
        yl_write_results(inputs, results, path);
    for (const YlResult *result = results->items; result < results->items + results->count;
         result++)
        if (!result->dimension && !result->value.field && yl_is_real(type_of(problem, result)))
            yl_say(problem->session, "%s = %.17g", result->name, result->value.real);
    yl_say(problem->session, "ran in %.3g s on %d x %d (ranks x threads); %s%s",
           problem->best.seconds, problem->session->ranks, problem->session->threads,
           path ? "wrote " : "no --out, so nothing was written", path ? path : "");
}
