#include "allowance.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Copies what follows `key` on the first line of the file that has it; false if none does. */
static bool text_after(const char *folder, const char *name, const char *key, char *text)
{
    char line[2 * PATH_MAX];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "r");
    const char *found = NULL;
    while (file && !found && fgets(line, PATH_MAX, file))
        found = strstr(line, key);
    if (found)
        snprintf(text, PATH_MAX, "%.*s", (int)strcspn(found + strlen(key), "\n"),
                 found + strlen(key));
    if (file)
        fclose(file);
    return found;
}

/* NaN if there is none, as where a limit reads "max". */
static double number_after(const char *folder, const char *name, const char *key)
{
    char text[PATH_MAX], *end = text;
    double number = text_after(folder, name, key, text) ? strtod(text, &end) : NAN;
    return end == text ? NAN : number;
}

/* The tightest limit of this process's control group and of those above it. */
static double tightest(const char *key, const char *root, double (*limit_of)(const char *folder))
{
    char group[PATH_MAX], folder[2 * PATH_MAX];
    double least = INFINITY;
    if (!text_after("/proc/self", "cgroup", key, group))
        return least;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(folder, sizeof folder, "%s%s", root, group);
        least = fmin(least, limit_of(folder));
    }
    return least;
}

/* Cached files count against a group too, but give way. Those of a RAM disk do not. */
static double memory_left(const char *folder)
{
    double limit =
        fmin(number_after(folder, "memory.max", ""), number_after(folder, "memory.high", ""));
    return limit - number_after(folder, "memory.stat", "anon ") -
           fmax(0, number_after(folder, "memory.stat", "shmem "));
}

static double memory_left_in_version_1(const char *folder)
{
    return number_after(folder, "memory.limit_in_bytes", "") -
           number_after(folder, "memory.stat", "total_rss ") -
           fmax(0, number_after(folder, "memory.stat", "total_shmem "));
}

double yl_shared_memory_left(void)
{
    double bytes = fmin(tightest("0::", "/sys/fs/cgroup", memory_left),
                        tightest(":memory:", "/sys/fs/cgroup/memory", memory_left_in_version_1));
    return fmax(0, fmin(bytes, 1024 * number_after("/proc", "meminfo", "MemAvailable:")));
}

static double left_under(int resource, const char *key)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * fmax(0, number_after("/proc/self", "status", key));
}

double yl_own_memory_left(void)
{
    return fmax(0, fmin(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:")));
}

double yl_resident_bytes(void)
{
    return 1024 * fmax(0, number_after("/proc/self", "status", "RssAnon:"));
}

static double core_quota(const char *folder)
{
    return number_after(folder, "cpu.max", "") / number_after(folder, "cpu.max", " ");
}

double yl_core_quota(void)
{
    return tightest("0::", "/sys/fs/cgroup", core_quota);
}
