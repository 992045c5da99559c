#include "jobs/session.h"

#include "jobs/resources.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct YlAllocation {
    YlAllocation *next;
    max_align_t data[];
};

static _Noreturn void abort_all(const char *cause)
{
    fprintf(stderr, "error: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, YL_REFUSED);
    abort();
}

void yl_require_mpi(int code)
{
    if (code != MPI_SUCCESS)
        abort_all("an MPI call failed");
}

void yl_combine(const YlSession *session, MPI_Op operation, double *values, int count)
{
    yl_require_mpi(
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, operation, session->comm));
}

void *yl_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort_all("out of memory");
    return memory;
}

void *yl_keep(YlSession *session, size_t count, size_t size)
{
    if (count > LONG_MAX / size)
        abort_all("out of memory");
    YlAllocation *allocation = yl_zeroed(1, sizeof(YlAllocation) + count * size);
    allocation->next = session->allocations;
    session->allocations = allocation;
    return allocation->data;
}

char *yl_text(YlSession *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = yl_keep(session, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

YlSession yl_session_open(MPI_Comm comm, const char *name)
{
    YlSession session = {.name = name, .started = MPI_Wtime()};
    int support = MPI_THREAD_SINGLE;
    yl_require_mpi(MPI_Query_thread(&support));
    yl_require_mpi(MPI_Comm_dup(comm, &session.comm));
    yl_require_mpi(MPI_Comm_rank(session.comm, &session.rank));
    yl_require_mpi(MPI_Comm_size(session.comm, &session.ranks));
    session.threads = support >= MPI_THREAD_FUNNELED ? yl_choose_threads(&session) : 1;
    return session;
}

YlSession yl_session_begin(int *argc, char ***argv, const char *name)
{
    yl_require_mpi(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &(int){0}));
    return yl_session_open(MPI_COMM_WORLD, name);
}

void yl_session_close(YlSession *session)
{
    while (session->allocations) {
        YlAllocation *next = session->allocations->next;
        free(session->allocations);
        session->allocations = next;
    }
    yl_require_mpi(MPI_Comm_free(&session->comm));
}

void yl_session_end(YlSession *session)
{
    yl_session_close(session);
    yl_require_mpi(MPI_Finalize());
}

typedef struct {
    int rank, status;
} Failure;

static Failure first_failure(const YlSession *session, int status)
{
    Failure failure = {status ? session->rank : session->ranks, status};
    yl_require_mpi(MPI_Allreduce(MPI_IN_PLACE, &failure, 1, MPI_2INT, MPI_MINLOC, session->comm));
    return failure;
}

/* What the run still holds goes with the process: exit handlers would only find it half made. */
static _Noreturn void leave(const YlSession *session, int status)
{
    if (session->partial_file)
        remove(session->partial_file);
    fflush(NULL);
    yl_require_mpi(MPI_Finalize());
    _Exit(status);
}

void yl_stop(YlSession *session, int status, const char *format, ...)
{
    Failure failure = first_failure(session, status);
    if (failure.rank == session->rank) {
        char message[4096];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        fprintf(stderr, "%s: error: %s\n", session->name, message);
    }
    leave(session, failure.status);
}

void yl_agree(YlSession *session)
{
    Failure failure = first_failure(session, 0);
    if (failure.status)
        leave(session, failure.status);
}

void yl_say(const YlSession *session, const char *format, ...)
{
    if (session->rank != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

void *yl_with_room(void *items, long count, long more, long *capacity, size_t size)
{
    if (count + more <= *capacity)
        return items;
    *capacity = 2 * (count + more);
    void *larger = yl_zeroed(*capacity, size);
    if (items)
        memcpy(larger, items, count * size);
    free(items);
    return larger;
}
