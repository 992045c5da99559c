/* Four ways for threads to add the edges' fluxes into the nodes, on a renumbered mesh of triangles.
 * Prints nanoseconds an edge, and whether the bits are the same on one thread and on several. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 1000, NODES = SIDE * SIDE, COLOURS = 6, REPEATS = 5 };

typedef struct {
    int count, (*edges)[2];
    int colour_starts[COLOURS + 1], (*coloured)[2];
    int *starts, *incident; /* by node: 2 * edge + its end */
    double *q, *fluxes, *sums;
} Mesh;

static inline double flux(const Mesh *mesh, const int *edge)
{
    double a = mesh->q[edge[0]], b = mesh->q[edge[1]];
    return sqrt(a * a + b * b) * (b - a) / (a + b);
}

static void by_atomics(const Mesh *mesh)
{
#pragma omp parallel for
    for (int e = 0; e < mesh->count; e++) {
        double value = flux(mesh, mesh->edges[e]);
#pragma omp atomic
        mesh->sums[mesh->edges[e][0]] -= value;
#pragma omp atomic
        mesh->sums[mesh->edges[e][1]] += value;
    }
}

static void by_colours(const Mesh *mesh)
{
    for (int colour = 0; colour < COLOURS; colour++) {
#pragma omp parallel for
        for (int e = mesh->colour_starts[colour]; e < mesh->colour_starts[colour + 1]; e++) {
            double value = flux(mesh, mesh->coloured[e]);
            mesh->sums[mesh->coloured[e][0]] -= value;
            mesh->sums[mesh->coloured[e][1]] += value;
        }
    }
}

static void gather(const Mesh *mesh, int first, int end)
{
    for (int n = first; n < end; n++)
        for (int k = mesh->starts[n]; k < mesh->starts[n + 1]; k++)
            mesh->sums[n] += (mesh->incident[k] % 2 * 2 - 1) * mesh->fluxes[mesh->incident[k] / 2];
}

static void by_gathering(const Mesh *mesh)
{
#pragma omp parallel for
    for (int e = 0; e < mesh->count; e++)
        mesh->fluxes[e] = flux(mesh, mesh->edges[e]);
#pragma omp parallel for
    for (int row = 0; row < SIDE; row++)
        gather(mesh, row * SIDE, (row + 1) * SIDE);
}

/* A thread adds at once to the nodes that only it reaches. Its first row gathers afterwards. */
static void by_tiles(const Mesh *mesh)
{
#pragma omp parallel
    {
        int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        int first = SIDE * thread / threads * SIDE, end = SIDE * (thread + 1) / threads * SIDE;
        for (int e = first / SIDE * (3 * SIDE - 2); e < mesh->count && mesh->edges[e][0] < end;
             e++) {
            double value = flux(mesh, mesh->edges[e]);
            for (int k = 0; k < 2; k++)
                if (mesh->edges[e][k] >= first + SIDE && mesh->edges[e][k] < end)
                    mesh->sums[mesh->edges[e][k]] += k ? value : -value;
                else
                    mesh->fluxes[e] = value;
        }
#pragma omp barrier
        gather(mesh, first, first + SIDE);
    }
}

static void add_edge(Mesh *mesh, int *colours, int a, int b, int colour)
{
    mesh->edges[mesh->count][0] = a;
    mesh->edges[mesh->count][1] = b;
    colours[mesh->count++] = colour;
    mesh->starts[a + 2]++;
    mesh->starts[b + 2]++;
}

static void fill(Mesh *mesh, int *colours)
{
    for (int n = 0; n < NODES; n++) {
        int row = n / SIDE, column = n % SIDE;
        mesh->q[n] = 2 + sin(n);
        if (column + 1 < SIDE)
            add_edge(mesh, colours, n, n + 1, column % 2);
        if (row + 1 < SIDE)
            add_edge(mesh, colours, n, n + SIDE, 2 + row % 2);
        if (row + 1 < SIDE && column + 1 < SIDE)
            add_edge(mesh, colours, n, n + SIDE + 1, 4 + row % 2);
    }
    for (int n = 0; n < NODES; n++)
        mesh->starts[n + 2] += mesh->starts[n + 1];
    for (int k = 0; k < 2 * mesh->count; k++)
        mesh->incident[mesh->starts[mesh->edges[k / 2][k % 2] + 1]++] = k;
    for (int colour = 0, next = 0; colour < COLOURS; mesh->colour_starts[++colour] = next)
        for (int e = 0; e < mesh->count; e++)
            if (colours[e] == colour)
                memcpy(mesh->coloured[next++], mesh->edges[e], sizeof *mesh->edges);
}

static double nanoseconds(const Mesh *mesh, void (*way)(const Mesh *), int threads)
{
    double best = INFINITY;
    omp_set_num_threads(threads);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        memset(mesh->sums, 0, NODES * sizeof(double));
        double start = omp_get_wtime();
        way(mesh);
        best = fmin(best, omp_get_wtime() - start);
    }
    return 1e9 * best / mesh->count;
}

int main(void)
{
    static int edges[3 * NODES][2], coloured[3 * NODES][2], colours[3 * NODES];
    static int starts[NODES + 2], incident[6 * NODES];
    static double q[NODES], fluxes[3 * NODES], sums[NODES], alone[NODES];
    static const char *const names[] = {"atomics", "colouring", "gathering", "tiles"};
    void (*const ways[])(const Mesh *) = {by_atomics, by_colours, by_gathering, by_tiles};
    Mesh mesh = {0, edges, {0}, coloured, starts, incident, q, fluxes, sums};
    fill(&mesh, colours);
    printf("%-10s %9s %9s  %s\n", "ns an edge", "1 thread", "2 threads", "same bits");
    for (int w = 0; w < 4; w++) {
        double one = nanoseconds(&mesh, ways[w], 1);
        memcpy(alone, sums, sizeof alone);
        double two = nanoseconds(&mesh, ways[w], 2);
        int differences = 0;
        for (int n = 0; n < NODES; n++)
            differences += alone[n] != sums[n];
        printf("%-10s %9.2f %9.2f  %s\n", names[w], one, two, differences ? "no" : "yes");
    }
    return EXIT_SUCCESS;
}
