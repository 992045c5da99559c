#define _GNU_SOURCE /* NOLINT: for sched_getaffinity */
#include "jobs/threads.h"

#ifdef _OPENMP
#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* The cores' worth of time that a container grants, which no affinity mask shows. */
static double core_quota(void)
{
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "r");
    if (!file)
        return INFINITY;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    double quota = rest ? strtod(line, &rest) : 0;
    return quota > 0 ? quota / strtod(rest, NULL) : INFINITY;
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
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    yl_require_mpi(
        MPI_Comm_split_type(session->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    yl_require_mpi(MPI_Comm_size(node, &neighbours));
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
    return fmax(1, fmin(share, core_quota() / neighbours));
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
