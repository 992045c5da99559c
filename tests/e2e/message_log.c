/* Preloaded into a rank, appends "FROM TO BYTES" to $MESSAGE_LOG for each nonblocking send. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    int from, size;
    FILE *log = fopen(getenv("MESSAGE_LOG"), "a");
    if (!log || MPI_Comm_rank(comm, &from) != MPI_SUCCESS ||
        MPI_Type_size(type, &size) != MPI_SUCCESS)
        abort();
    fprintf(log, "%d %d %ld\n", from, to, (long)count * size);
    fclose(log);
    return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}
