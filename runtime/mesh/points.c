#include "mesh/points.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Tried in this order, after what a UGRID topology names. */
static const char *const usual_names[] = {"x,y,z",   "x,y",
                                          "xyz",     "xy",
                                          "coords",  "coordinates",
                                          "points",  "xCell,yCell,zCell",
                                          "lon,lat", "longitude,latitude",
                                          "x",       NULL};

typedef struct {
    int file;
    const YlTopology *topology;
    int block, blocks;
} Reader;

/* Adds a variable of one coordinate a point, or of several along its first or last dimension. */
static bool add_variable(const Reader *reader, const char *name, YlPoints *points)
{
    int id = 0, rank = 0, dimensions[2];
    size_t shape[2] = {1, 1};
    if (nc_inq_varid(reader->file, name, &id) || nc_inq_varndims(reader->file, id, &rank) ||
        rank < 1 || rank > 2 || nc_inq_vardimid(reader->file, id, dimensions))
        return false;
    for (int d = 0; d < rank; d++)
        if (nc_inq_dimlen(reader->file, dimensions[d], &shape[d]))
            return false;
    int along = shape[1] > YL_MOST_COORDINATES;
    long size = (long)shape[along];
    points->set = yl_set_of_size(reader->topology->sizes, reader->topology->set_count, size);
    if (points->set == YL_NO_SET || (points->dimensions && size != points->size) ||
        points->dimensions + shape[!along] > YL_MOST_COORDINATES)
        return false;
    points->size = size;
    points->first = size * reader->block / reader->blocks;
    points->count = size * (reader->block + 1) / reader->blocks - points->first;
    size_t start[2], count[2] = {1, 1};
    start[along] = points->first;
    count[along] = points->count;
    for (start[!along] = 0; start[!along] < shape[!along]; start[!along]++) {
        double *values = points->along[points->dimensions++] = YL_LIST(double, points->count);
        if (points->count && nc_get_vara_double(reader->file, id, start, count, values))
            return false;
        for (long e = 0; e < points->count; e++) /* a point with no place may go anywhere */
            values[e] = fabs(values[e]) < 1e30 ? values[e] : 0;
    }
    return true;
}

static bool read_named(const Reader *reader, const char *names, YlPoints *points)
{
    *points = (YlPoints){0};
    while (*(names += strspn(names, ", "))) {
        char name[NC_MAX_NAME + 1];
        size_t length = strcspn(names, ", ");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        names += length;
        if (!add_variable(reader, name, points)) {
            yl_points_free(points);
            return false;
        }
    }
    return points->dimensions > 0;
}

static bool read_usual(const Reader *reader, YlPoints *points)
{
    int variables = 0;
    if (nc_inq_nvars(reader->file, &variables))
        return false;
    for (int id = 0; id < variables; id++) {
        char names[YL_NAMES_BYTES] = "";
        size_t length = 0;
        if (!nc_inq_attlen(reader->file, id, "node_coordinates", &length) &&
            length < sizeof names &&
            !nc_get_att_text(reader->file, id, "node_coordinates", names) &&
            read_named(reader, names, points))
            return true;
    }
    for (const char *const *names = usual_names; *names; names++)
        if (read_named(reader, *names, points))
            return true;
    return false;
}

bool yl_read_points(const char *const *files, const char *names, const YlTopology *topology,
                    int block, int blocks, YlPoints *points, char *fault)
{
    *points = (YlPoints){0};
    int count = 0;
    while (files && files[count])
        count++;
    while (count--) {
        Reader reader = {0, topology, block, blocks};
        if (nc_open(files[count], NC_NOWRITE, &reader.file))
            continue;
        bool is_read = *names ? read_named(&reader, names, points) : read_usual(&reader, points);
        if (nc_close(reader.file) == NC_NOERR && is_read)
            return true;
        yl_points_free(points);
    }
    snprintf(
        fault, YL_FAULT_BYTES,
        "no input file has %s%.400s with one to three coordinates for each element of a set of "
        "the mesh; name them, as in rcb:x,y",
        *names ? "" : "variables of a usual name", names);
    return false;
}

void yl_points_free(YlPoints *points)
{
    for (int d = 0; d < points->dimensions; d++)
        free(points->along[d]);
    *points = (YlPoints){0};
}
