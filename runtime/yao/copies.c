/* Rank 0's whole copies of levels, which the accessors point into. */
#include "yao/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t real_bytes(const YlYao *yao)
{
    return yao->project->is_float ? sizeof(float) : sizeof(double);
}

static void fetch(YlYao *yao, YlLevelName name, YlLevel *level)
{
    long size = yao->outputs[name.output].size;
    double *numbers = yao->parcel = yl_zeroed(size, sizeof(double));
    if (yl_yao_is_set(yao, name))
        yl_yao_request(yao, (YlRequest){YL_FETCH, .name = name});
    else if (name.kind >= YL_YAO_OBSERVED)
        for (long i = 0; i < size; i++)
            numbers[i] = NAN;
    level->copy = numbers;
    if (yao->project->is_float) {
        float *floats = level->copy = yl_zeroed(size, sizeof(float));
        for (long i = 0; i < size; i++)
            floats[i] = (float)numbers[i];
        free(numbers);
    }
    level->as_fetched =
        memcpy(yl_zeroed(size, real_bytes(yao)), level->copy, size * real_bytes(yao));
    yao->copied =
        yl_with_room(yao->copied, yao->copied_count, 1, &yao->copied_capacity, sizeof(YlLevelName));
    yao->copied[yao->copied_count++] = name;
}

static void *address_of(YlYao *yao, YlLevelName name, long position)
{
    YlLevel *level = yl_yao_level(yao, name);
    if (!level->copy)
        fetch(yao, name, level);
    level->is_touched = true;
    return (char *)level->copy + position * real_bytes(yao);
}

double yl_yao_get(YlYao *yao, YlLevelName name, long position)
{
    const void *address = address_of(yao, name, position);
    return yao->project->is_float ? *(const float *)address : *(const double *)address;
}

void yl_yao_put(YlYao *yao, YlLevelName name, long position, double value)
{
    void *address = address_of(yao, name, position);
    if (yao->project->is_float)
        *(float *)address = (float)value;
    else
        *(double *)address = value;
}

long yl_yao_position(const YlYaoModule *module, const int *point)
{
    const int extents[] = {module->axi, module->axj, module->axk};
    long position = 0;
    for (int a = 0; a < module->dim; a++) {
        if (point[a] < 0 || point[a] >= extents[a])
            return -1;
        position = position * extents[a] + point[a];
    }
    return position;
}

void *yl_yao_at(YlYao *yao, YlYaoKind kind, YlYaoPlace place, const char *file, int line)
{
    const YlYaoModule *module = &yao->project->modules[place.module];
    long position = yl_yao_position(module, place.point);
    int levels = module->nb_time ? module->nb_time : 1;
    if (place.output < 0 || place.output >= module->nb_stout)
        yl_yao_fail_at(yao, file, line, "%s has no output %d; accessors count from 0", module->Name,
                       place.output);
    if (position < 0)
        yl_yao_fail_at(yao, file, line, "the point (%d, %d, %d) is outside the %d x %d x %d of %s",
                       place.point[0], place.point[1], place.point[2], module->axi, module->axj,
                       module->axk, module->Name);
    if (place.time < 0 || place.time >= levels)
        yl_yao_fail_at(yao, file, line, "%s has the levels 0 to %d, and not %d", module->Name,
                       levels - 1, place.time);
    return address_of(
        yao, (YlLevelName){kind, yao->first_outputs[place.module] + place.output, place.time},
        position);
}

/* Storing frees the level's copy. */
static void send_back(YlYao *yao, YlLevelName name, const YlLevel *level)
{
    long size = yao->outputs[name.output].size;
    double *widened = yao->project->is_float ? yl_zeroed(size, sizeof(double)) : NULL;
    for (long i = 0; widened && i < size; i++)
        widened[i] = ((const float *)level->copy)[i];
    yao->parcel = widened ? widened : level->copy;
    yl_yao_request(yao, (YlRequest){YL_SEND_BACK, .name = name});
    free(widened);
}

void yl_yao_flush(YlYao *yao)
{
    long kept = 0;
    for (long k = 0; k < yao->copied_count; k++) {
        YlLevelName name = yao->copied[k];
        YlLevel *level = yl_yao_level(yao, name);
        size_t bytes = yao->outputs[name.output].size * real_bytes(yao);
        if (!level->is_touched) {
            free(level->copy);
            free(level->as_fetched);
            level->copy = level->as_fetched = NULL;
        } else if (memcmp(level->copy, level->as_fetched, bytes) != 0) {
            send_back(yao, name, level);
        } else {
            level->is_touched = false;
            yao->copied[kept++] = name;
        }
    }
    yao->copied_count = kept;
}

void yl_yao_fill(YlYao *yao, YlYaoKind kind, int module, double value)
{
    double number = yao->project->is_float ? (float)value : value;
    YL_EACH_OUTPUT (output, yao, module)
        yl_yao_request(yao, (YlRequest){YL_FILL, {kind, output, 0}, .value = number});
}

void yl_yao_clear(YlYao *yao, YlYaoKind kind, int module)
{
    for (int m = 0; m < yao->project->module_count; m++)
        if (module < 0 || m == module)
            yl_yao_fill(yao, kind, m, kind >= YL_YAO_OBSERVED ? NAN : 0);
}
