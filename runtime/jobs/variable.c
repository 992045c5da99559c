#include "jobs/variable.h"

#include <stdlib.h>
#include <string.h>

static YlSession *session_of(const YlVariable *variable)
{
    return variable->dataset->file.session;
}

const char *yl_variable_place(const YlVariable *variable)
{
    return yl_text(session_of(variable), "%s in %s", variable->name, variable->dataset->name);
}

const char *yl_variable_dimensions(const YlVariable *variable)
{
    const char *text = "";
    for (int d = 0; d < variable->rank; d++)
        text = yl_text(session_of(variable), "%s%s%s = %ld", text, d ? ", " : "",
                       variable->axes[d]->name, variable->axes[d]->length);
    return variable->rank ? yl_text(session_of(variable), "(%s)", text) : "one value";
}

/* The dimension along which it continues in other files, or -1. */
static int joined_dimension(const YlVariable *variable)
{
    for (int d = 0; d < variable->rank; d++)
        if (variable->axes[d]->dimension == variable->dataset->record_dimension)
            return d;
    return -1;
}

static int id_in(const YlFile *file, const YlVariable *variable)
{
    int id = 0;
    if (nc_inq_varid(file->id, variable->name, &id) != NC_NOERR)
        yl_refuse(file->session, "%s has no variable %s, which %s has", file->path, variable->name,
                  variable->dataset->file.path);
    return id;
}

static bool is_same_dimension(const YlFile *a, int in_a, const YlFile *b, int in_b)
{
    size_t length_a = 0, length_b = 0;
    int unused = 0;
    yl_require_nc(a, nc_inq_dimlen(a->id, in_a, &length_a));
    yl_require_nc(b, nc_inq_dimlen(b->id, in_b, &length_b));
    const double *at_a = yl_file_coordinates(a, in_a, &unused);
    const double *at_b = yl_file_coordinates(b, in_b, &unused);
    return length_a == length_b &&
           (!at_a || !at_b || yl_first_disagreement(at_a, at_b, (long)length_a) < 0);
}

static void check_part(const YlVariable *variable, int part)
{
    const YlFile *first = &variable->dataset->file;
    const YlFile *file = yl_dataset_part(variable->dataset, part);
    int id = id_in(file, variable), rank = 0, dimensions[NC_MAX_VAR_DIMS];
    yl_require_nc(file, nc_inq_var(file->id, id, NULL, NULL, &rank, dimensions, NULL));
    const char *difference = rank == variable->rank ? NULL : "the number of dimensions";
    for (int d = 0; d < rank && !difference; d++) {
        size_t length = 0;
        yl_require_nc(file, nc_inq_dimlen(file->id, dimensions[d], &length));
        if (d == joined_dimension(variable)
                ? (long)length != variable->dataset->parts[part].records
                : !is_same_dimension(first, variable->axes[d]->dimension, file, dimensions[d]))
            difference = variable->axes[d]->name;
    }
    const char *units = yl_text_attribute(file, id, "units");
    const char *first_units = yl_text_attribute(first, variable->id, "units");
    if (units && first_units && strcmp(units, first_units) != 0)
        difference = "its units";
    if (difference)
        yl_refuse(file->session, "cannot join %s from %s and %s: they differ in %s", variable->name,
                  first->path, file->path, difference);
}

static void take_axes(YlArchive *archive, YlVariable *variable, const int *dimensions)
{
    YlShape *shape = &variable->shape;
    double size = 1;
    for (int d = 0; d < variable->rank; d++) {
        YlAxis *axis = yl_archive_axis(archive, variable->dataset, dimensions[d]);
        variable->axes[d] = axis;
        size *= (double)axis->length;
        if (axis->length == 1)
            continue;
        if (shape->rank == YL_MAX_RANK || size > 0x1p60)
            yl_refuse(archive->session, "%s is too large, or has more than %d axes",
                      yl_variable_place(variable), YL_MAX_RANK);
        variable->dimension_of[shape->rank] = d;
        shape->extents[shape->rank++] = axis->length;
    }
}

YlVariable *yl_variable_open(YlArchive *archive, YlDataset *dataset, int id)
{
    YlSession *session = archive->session;
    YlVariable *variable = yl_keep(session, 1, sizeof *variable);
    char name[NC_MAX_NAME + 1];
    nc_type type = NC_NAT;
    int rank = 0, dimensions[NC_MAX_VAR_DIMS];
    yl_require_nc(&dataset->file,
                  nc_inq_var(dataset->file.id, id, name, &type, &rank, dimensions, NULL));
    *variable = (YlVariable){dataset, yl_text(session, "%s", name), .id = id, .rank = rank};
    if (!yl_is_numeric(type))
        yl_refuse(session, "%s does not hold numbers", yl_variable_place(variable));
    if (rank > YL_MAX_FILE_RANK)
        yl_refuse(session, "%s has more than %d dimensions", yl_variable_place(variable),
                  YL_MAX_FILE_RANK);
    take_axes(archive, variable, dimensions);
    for (int part = 1; part < dataset->part_count && joined_dimension(variable) >= 0; part++)
        check_part(variable, part);
    return variable;
}

/* Slabs cut across chunks; without room for one layer of chunks, each slab would inflate them
 * anew. Only the chunks that this rank touches take memory. */
static void widen_cache(const YlFile *file, int id, bool is_in_use)
{
    int storage = 0, rank = 0, dimensions[YL_MAX_FILE_RANK];
    size_t chunks[YL_MAX_FILE_RANK], bytes = 0, count = 1, present = 0;
    nc_type type = NC_NAT;
    yl_require_nc(file, nc_inq_var_chunking(file->id, id, &storage, chunks));
    if (storage != NC_CHUNKED)
        return;
    yl_require_nc(file, nc_inq_var(file->id, id, NULL, &type, &rank, dimensions, NULL));
    yl_require_nc(file, nc_inq_type(file->id, type, NULL, &bytes));
    bool is_inside_layer = false;
    for (int d = 0; d < rank; d++) {
        size_t length = 0;
        yl_require_nc(file, nc_inq_dimlen(file->id, dimensions[d], &length));
        count *= is_inside_layer ? (length + chunks[d] - 1) / chunks[d] : 1;
        bytes *= chunks[d];
        is_inside_layer |= chunks[d] > 1;
    }
    bytes *= is_in_use ? count : 0;
    yl_require_nc(file, nc_get_var_chunk_cache(file->id, id, &present, NULL, NULL));
    if (present != bytes)
        yl_require_nc(file, nc_set_var_chunk_cache(file->id, id, bytes, 4 * count + 1, 0.75F));
}

void yl_variable_rest(const YlVariable *variable)
{
    widen_cache(&variable->dataset->file, variable->id, false);
}

typedef struct {
    YlType type;
    void *data;
    long size;
    bool is_read;
    double range[2];
} Plain;

/* A part of the wanted box that one call can read. */
typedef struct {
    const YlVariable *variable;
    const YlBox *wanted;
    double *values;
    YlBox box;
    bool is_reversed[YL_MAX_RANK];
    Plain *plain; /* or NULL */
} Piece;

/* Most values need no pass but the one that finds their range. */
static bool read_plain(const YlFile *file, int id, const size_t *start, const size_t *count,
                       Plain *plain, double *values)
{
    double sound[2];
    if (!yl_is_plain(file, id, plain->type == YL_FLOAT ? NC_FLOAT : NC_DOUBLE, sound))
        return false;
    yl_require_nc(file, nc_get_vara(file->id, id, start, count, plain->data));
    plain->is_read = yl_find_range(plain->type, plain->data, plain->size, plain->range) &&
                     plain->range[0] >= sound[0] && plain->range[1] <= sound[1];
    if (!plain->is_read) {
        YlBlock row = {.box.hi = {plain->size}, .data = plain->data, .strides = {1}};
        yl_block_load(&row, plain->type, 1, &row.box, values);
        yl_file_unpack(file, id, values, plain->size);
    }
    return true;
}

static void read_stored(const Piece *piece, double *values)
{
    const YlVariable *variable = piece->variable;
    size_t start[YL_MAX_FILE_RANK] = {0}, count[YL_MAX_FILE_RANK] = {0};
    for (int d = 0; d < variable->rank; d++) {
        start[d] = yl_stored_index(variable->axes[d], 0);
        count[d] = 1;
    }
    for (int k = 0; k < variable->shape.rank; k++) {
        int d = variable->dimension_of[k];
        long lowest = piece->is_reversed[k] ? piece->box.hi[k] - 1 : piece->box.lo[k];
        start[d] = yl_stored_index(variable->axes[d], lowest);
        count[d] = piece->box.hi[k] - piece->box.lo[k];
    }
    int joined = joined_dimension(variable), part = 0;
    if (joined >= 0) {
        part = yl_part_of_record(variable->dataset, (long)start[joined]);
        start[joined] -= variable->dataset->parts[part].first_record;
    }
    const YlFile *file = yl_dataset_part(variable->dataset, part);
    int id = id_in(file, variable);
    widen_cache(file, id, true);
    bool is_all = piece->plain && values == piece->values &&
                  yl_box_size(variable->shape.rank, &piece->box) == piece->plain->size;
    if (!is_all || !read_plain(file, id, start, count, piece->plain, values))
        yl_file_read(file, id, start, count, values);
}

static void read_piece(const Piece *piece)
{
    int rank = piece->variable->shape.rank;
    long size = yl_box_size(rank, &piece->box);
    if (size == yl_box_size(rank, piece->wanted) && !memchr(piece->is_reversed, true, rank)) {
        read_stored(piece, piece->values);
        return;
    }
    double *stored = yl_zeroed(size, sizeof(double));
    read_stored(piece, stored);
    YL_EACH_ROW (row, rank, &piece->box) {
        long index[YL_MAX_RANK] = {0}, step = piece->is_reversed[rank - 1] ? -1 : 1;
        for (int k = 0; k < rank; k++)
            index[k] = piece->is_reversed[k]
                           ? piece->box.lo[k] + piece->box.hi[k] - 1 - row.index[k]
                           : row.index[k];
        double *first = piece->values + yl_box_position(rank, piece->wanted, index);
        for (long i = 0; i < row.size; i++)
            first[i * step] = stored[row.first + i];
    }
    free(stored);
}

/* Where the elements from `first` on stop being neighbours in one file. */
static long end_of_run(const YlAxis *axis, long first, long end, long step)
{
    long start = yl_stored_index(axis, first);
    if (axis->dimension == axis->dataset->record_dimension) {
        const YlPart *part = &axis->dataset->parts[yl_part_of_record(axis->dataset, start)];
        long before = start - part->first_record;
        long left = step > 0 ? part->records - before : before + 1;
        end = first + left < end ? first + left : end;
    }
    for (long i = first + 1; axis->stored && i < end; i++)
        if (axis->stored[i] != start + (i - first) * step)
            return i;
    return end;
}

static void read_pieces(Piece *piece, int k)
{
    const YlVariable *variable = piece->variable;
    if (k == variable->shape.rank) {
        read_piece(piece);
        return;
    }
    const YlAxis *axis = variable->axes[variable->dimension_of[k]];
    for (long i = piece->wanted->lo[k], end = piece->wanted->hi[k]; i < end; i = piece->box.hi[k]) {
        piece->is_reversed[k] =
            i + 1 < end && yl_stored_index(axis, i + 1) == yl_stored_index(axis, i) - 1;
        piece->box.lo[k] = i;
        piece->box.hi[k] = end_of_run(axis, i, end, piece->is_reversed[k] ? -1 : 1);
        read_pieces(piece, k + 1);
    }
}

static void read_box(const YlBox *box, long first, void *context)
{
    Piece piece = *(Piece *)context;
    piece.wanted = box;
    piece.values += first;
    read_pieces(&piece, 0);
}

void yl_variable_read(const YlVariable *variable, const YlShape *shape, const YlBox *slab,
                      double *values)
{
    Piece whole = {.variable = variable};
    whole.values = values;
    yl_each_piece(shape, slab, &variable->shape, read_box, &whole);
}

bool yl_variable_read_plain(const YlVariable *variable, const YlShape *shape, const YlBox *slab,
                            double *values, YlType type, void *plain, double range[2])
{
    Plain found = {.type = type, .data = plain, .size = yl_box_size(shape->rank, slab)};
    Piece whole = {.variable = variable, .plain = yl_is_real(type) ? &found : NULL};
    whole.values = values;
    yl_each_piece(shape, slab, &variable->shape, read_box, &whole);
    memcpy(range, found.range, sizeof found.range);
    return found.is_read;
}

bool yl_variable_read_wide(const YlVariable *variable, long *value)
{
    const YlFile *file = &variable->dataset->file;
    if (variable->rank > 0 || !yl_holds_wide_integers(file, variable->id))
        return false;
    yl_require_nc(file, nc_get_var(file->id, variable->id, value));
    return true;
}

bool yl_lies_within(const YlVariable *like, int id)
{
    const YlFile *file = &like->dataset->file;
    nc_type type = NC_NAT;
    int rank = 0, shared = 0, dimensions[NC_MAX_VAR_DIMS];
    yl_require_nc(file, nc_inq_var(file->id, id, NULL, &type, &rank, dimensions, NULL));
    for (int d = 0; d < rank; d++)
        for (int k = 0; k < like->rank; k++)
            shared += like->axes[k]->dimension == dimensions[d];
    return yl_is_numeric(type) && shared == rank;
}

double *yl_variable_read_all(const YlVariable *variable)
{
    long size = yl_shape_size(&variable->shape);
    double *values = yl_keep(session_of(variable), size, sizeof(double));
    YlBox whole = yl_whole_box(&variable->shape);
    YL_EACH_SLAB (slab, variable->shape.rank, &whole)
        yl_variable_read(variable, &variable->shape, &slab.box, values + slab.first);
    return values;
}
