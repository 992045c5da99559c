#define _GNU_SOURCE /* NOLINT: for sched_getaffinity */
#include "jobs/resources.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* Cached files count against a group too, but give way. */
static double memory_left(const char *folder)
{
    return number_after(folder, "memory.max", "") - number_after(folder, "memory.stat", "anon ");
}

static double memory_left_in_version_1(const char *folder)
{
    return number_after(folder, "memory.limit_in_bytes", "") -
           number_after(folder, "memory.stat", "total_rss ");
}

static MPI_Comm node_of(const YlSession *session, int *ranks)
{
    MPI_Comm node = MPI_COMM_NULL;
    yl_require_mpi(
        MPI_Comm_split_type(session->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    yl_require_mpi(MPI_Comm_size(node, ranks));
    return node;
}

double yl_free_memory(const YlSession *session)
{
    int neighbours = 0;
    MPI_Comm node = node_of(session, &neighbours);
    yl_require_mpi(MPI_Comm_free(&node));
    double bytes = fmin(tightest("0::", "/sys/fs/cgroup", memory_left),
                        tightest(":memory:", "/sys/fs/cgroup/memory", memory_left_in_version_1));
    bytes = fmin(bytes, 1024 * number_after("/proc", "meminfo", "MemAvailable:")) / neighbours;
    yl_combine(session, MPI_MIN, &bytes, 1);
    return bytes;
}

#ifdef _OPENMP
#include <omp.h>

/* The cores' worth of time that a container grants, which no affinity mask shows. */
static double core_quota(const char *folder)
{
    return number_after(folder, "cpu.max", "") / number_after(folder, "cpu.max", " ");
}

/* With OMP_PROC_BIND, this thread is already bound to one of the rank's places. */
static cpu_set_t allowed_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    return cores;
}

static double share_of_cores(const YlSession *session)
{
    int neighbours = 0;
    MPI_Comm node = node_of(session, &neighbours);
    cpu_set_t mine = allowed_cores();
    cpu_set_t *theirs = yl_zeroed(neighbours, sizeof mine);
    yl_require_mpi(
        MPI_Allgather(&mine, sizeof mine, MPI_BYTE, theirs, sizeof mine, MPI_BYTE, node));
    int rivals = 0;
    for (int n = 0; n < neighbours; n++) {
        CPU_AND(&theirs[n], &theirs[n], &mine);
        rivals += CPU_COUNT(&theirs[n]) > 0;
    }
    free(theirs);
    yl_require_mpi(MPI_Comm_free(&node));
    double share = (double)omp_get_num_procs() / (rivals ? rivals : neighbours);
    return fmax(1, fmin(share, tightest("0::", "/sys/fs/cgroup", core_quota) / neighbours));
}

int yl_choose_threads(const YlSession *session)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    double threads = share_of_cores(session);
    if (setting && strtol(setting, NULL, 10) > 0)
        threads = omp_get_max_threads();
    threads = fmin(threads, omp_get_thread_limit());
    yl_combine(session, MPI_MIN, &threads, 1);
    omp_set_num_threads((int)threads);
    return (int)threads;
}
#else
int yl_choose_threads(const YlSession *session)
{
    (void)session;
    return 1;
}
#endif
