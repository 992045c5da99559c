#define _GNU_SOURCE /* NOLINT: for strverscmp */
#include "jobs/dataset.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void yl_add_matches(YlSession *session, const char *pattern, YlList *paths)
{
    if (!strpbrk(pattern, "*?[") || access(pattern, F_OK) == 0) {
        yl_list_append(session, paths, (YlItem){"", pattern});
        return;
    }
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        yl_refuse(session, "no file matches %s", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++)
        yl_list_append(session, paths, (YlItem){"", yl_text(session, "%s", found.gl_pathv[i])});
    globfree(&found);
}

static void find_parts(YlSession *session, YlDataset *dataset)
{
    YlList paths = {0};
    yl_add_matches(session, dataset->name, &paths);
    dataset->part_count = paths.count;
    dataset->parts = yl_keep(session, paths.count, sizeof(YlPart));
    for (int i = 0; i < paths.count; i++)
        dataset->parts[i].path = paths.items[i].value;
}

static int record_dimension(const YlFile *file)
{
    int dimension = -1;
    yl_require_nc(file, nc_inq_unlimdim(file->id, &dimension));
    if (dimension < 0 && nc_inq_dimid(file->id, "time", &dimension) != NC_NOERR &&
        nc_inq_dimid(file->id, "TIME", &dimension) != NC_NOERR)
        yl_refuse(file->session, "%s has no record axis (unlimited, or named time) to join along",
                  file->path);
    return dimension;
}

static void survey_part(YlSession *session, YlPart *part)
{
    YlFile file = yl_file_open(session, part->path);
    int dimension = record_dimension(&file), variable = 0;
    size_t records = 0;
    yl_require_nc(&file, nc_inq_dimlen(file.id, dimension, &records));
    part->records = (long)records;
    part->times = yl_file_coordinates(&file, dimension, &variable);
    const char *units = part->times ? yl_text_attribute(&file, variable, "units") : NULL;
    part->time_units = units ? units : "";
    yl_file_close(&file);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const YlPart *)a)->path, ((const YlPart *)b)->path);
}

static int by_time(const void *a, const void *b)
{
    double first = ((const YlPart *)a)->times[0], second = ((const YlPart *)b)->times[0];
    return first == second ? by_name(a, b) : first < second ? -1 : 1;
}

static void join_times(YlSession *session, YlDataset *dataset)
{
    dataset->times = yl_keep(session, dataset->records, sizeof(double));
    for (int i = 0; i < dataset->part_count; i++) {
        const YlPart *part = &dataset->parts[i];
        double *times = dataset->times + part->first_record;
        if (i > 0 && part->times[0] <= times[-1])
            yl_refuse(session,
                      "%s and %s overlap in time: one ends at %.10g, and the other "
                      "starts at %.10g",
                      part[-1].path, part->path, times[-1], part->times[0]);
        memcpy(times, part->times, part->records * sizeof(double));
    }
}

static void join_parts(YlSession *session, YlDataset *dataset)
{
    YlPart *parts = dataset->parts;
    bool has_one_clock = true;
    for (int i = 0; i < dataset->part_count; i++) {
        survey_part(session, &parts[i]);
        has_one_clock &= parts[i].times && strcmp(parts[i].time_units, parts[0].time_units) == 0;
    }
    qsort(parts, dataset->part_count, sizeof(YlPart), has_one_clock ? by_time : by_name);
    for (int i = 0; i < dataset->part_count; i++) {
        parts[i].first_record = dataset->records;
        dataset->records += parts[i].records;
    }
    if (has_one_clock)
        join_times(session, dataset);
    yl_say(session, "%s: %ld records from %d files, %s to %s, in order of %s", dataset->name,
           dataset->records, dataset->part_count, parts[0].path,
           parts[dataset->part_count - 1].path,
           has_one_clock ? "time" : "name, since they have no time coordinate in common");
}

YlDataset yl_dataset_open(YlSession *session, const char *pattern)
{
    YlDataset dataset = {.name = pattern, .record_dimension = -1};
    find_parts(session, &dataset);
    if (dataset.part_count > 1)
        join_parts(session, &dataset);
    dataset.file = yl_file_open(session, dataset.parts[0].path);
    if (dataset.part_count > 1)
        dataset.record_dimension = record_dimension(&dataset.file);
    return dataset;
}

void yl_dataset_close(YlDataset *dataset)
{
    if (dataset->open_part)
        yl_file_close(&dataset->other);
    yl_file_close(&dataset->file);
}

const YlFile *yl_dataset_part(YlDataset *dataset, int part)
{
    if (part == 0)
        return &dataset->file;
    if (part != dataset->open_part) {
        if (dataset->open_part)
            yl_file_close(&dataset->other);
        dataset->other = yl_file_open(dataset->file.session, dataset->parts[part].path);
        dataset->open_part = part;
    }
    return &dataset->other;
}

int yl_part_of_record(const YlDataset *dataset, long record)
{
    int part = 0;
    while (record >= dataset->parts[part].first_record + dataset->parts[part].records)
        part++;
    return part;
}
