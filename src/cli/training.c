#include "cli/training.h"

#include <stddef.h>

const char training_source[] =
    "#include <math.h>\n"
    "#define EACH(edge) for (int j = edge; j < ny - edge; j++) for (int i = edge; i < nx - edge; "
    "i++)\n"
    "#define TIMES(count) for (int t = 0; t < count; t++)\n"
    "double training(int ny, int nx, double k, int adds, int products, int quotients, int calls,\n"
    "                int sums, int dots, int stencils, int downs, int acrosses, int turns, int "
    "systems)\n"
    "{\n"
    "    double a[ny][nx], b[ny][nx], c[ny][nx], cost = 0, step = 0;\n"
    "    EACH(0) { a[j][i] = k + 1e-6 * i; b[j][i] = k + 1e-6 * j; c[j][i] = k - 1e-9 * i; }\n"
    "    TIMES(adds) EACH(0) a[j][i] += b[j][i] - c[j][i];\n"
    "    TIMES(products) EACH(0) {\n"
    "        double x = k * a[j][i], y = k - x, z = x * y + 0.1;\n"
    "        a[j][i] = (x * x + y * y) * (z * z + 0.2) + (x - z) * (y + z) * 0.3 + (z + k) * (x + "
    "k) * 0.1;\n"
    "    }\n"
    "    TIMES(quotients) EACH(0) a[j][i] = k / (k + a[j][i]) + k / (2 + a[j][i]);\n"
    "    TIMES(calls) EACH(0) a[j][i] = exp(-a[j][i]);\n"
    "    TIMES(sums) EACH(0) cost += a[j][i] * t;\n"
    "    TIMES(dots) {\n"
    "        double dot = 0;\n"
    "        EACH(0) { a[j][i] += step * (b[j][i] - a[j][i]); dot += a[j][i]; }\n"
    "        step = 1e-3 / (1 + dot * dot);\n"
    "    }\n"
    "    TIMES(stencils) {\n"
    "        EACH(1) b[j][i] = 0.25 * (a[j - 1][i] + a[j + 1][i] + a[j][i - 1] + a[j][i + 1]);\n"
    "        EACH(1) a[j][i] += c[j][i] * (b[j][i] - a[j][i]);\n"
    "    }\n"
    "    TIMES(systems) {\n"
    "        double p[ny][nx], q[ny][nx], r[ny][nx];\n"
    "        EACH(1) {\n"
    "            p[j][i] = k * (a[j][i] + a[j][i + 1]) * (b[j][i + 1] - c[j][i]);\n"
    "            q[j][i] = k * (a[j][i] + a[j + 1][i]) * (c[j + 1][i] - b[j][i]);\n"
    "            r[j][i] = (b[j - 1][i] - c[j][i - 1]) / (2 + a[j - 1][i - 1] * a[j][i]);\n"
    "        }\n"
    "        EACH(2) {\n"
    "            a[j][i] += 1e-6 * (p[j][i] - p[j][i - 1] + q[j][i] - q[j - 1][i]);\n"
    "            b[j][i] += 1e-6 * (r[j + 1][i] - r[j][i]) * (q[j][i - 1] + q[j + 1][i]);\n"
    "            c[j][i] += 1e-6 * (r[j][i + 1] - r[j][i]) * (p[j - 1][i] + p[j][i + 1]);\n"
    "        }\n"
    "    }\n"
    "    TIMES(downs) EACH(1) a[j][i] = k * (a[j - 1][i] + a[j][i]) + (b[j][i] - c[j][i]);\n"
    "    TIMES(acrosses) EACH(1) a[j][i] = (a[j][i - 1] + a[j][i]) / (2 + a[j][i - 1]) + b[j][i];\n"
    "    TIMES(turns) {\n"
    "        EACH(0) b[j][i] = k * (a[i][j] + a[j][i]);\n"
    "        EACH(0) a[j][i] = k * (b[j][i] + c[j][i]);\n"
    "    }\n"
    "    EACH(0) cost += a[j][i] + b[j][i];\n"
    "    return cost;\n"
    "}\n";

const char *const training_loops[] = {"adds",     "products", "quotients", "calls",
                                      "sums",     "dots",     "stencils",  "downs",
                                      "acrosses", "turns",    "systems",   NULL};

const TrainingCase training_cases[] = {
    /* Arithmetic, in the core's own cache. */
    {"adds", 8, 2500, ONE_RANK},
    {"products", 40, 500, ONE_RANK},
    {"quotients", 40, 500, ONE_RANK},
    {"calls", 40, 500, ONE_RANK},
    {"sums", 40, 500, ONE_RANK},
    {"stencils", 40, 500, ONE_RANK},
    {"acrosses", 40, 500, ONE_RANK},
    /* Launches and short rows. */
    {"stencils", 6, 18, ONE_RANK},
    {"stencils", 1000, 18, ONE_RANK},
    /* Further levels of memory. */
    {"downs", 100, 1000, ONE_RANK},
    {"downs", 500, 1000, ONE_RANK},
    {"downs", 5000, 1500, ONE_RANK},
    {"stencils", 1500, 1500, ONE_RANK},
    {"systems", 300, 700, ONE_RANK},
    {"systems", 1200, 1400, ONE_RANK},
    {"turns", 700, 700, ONE_RANK},
    /* Threads. */
    {"dots", 40, 500, TWO_THREADS},
    /* Within a node. */
    {"dots", 4, 16, TWO_ROWS},
    {"stencils", 8, 64, TWO_ROWS},
    {"stencils", 6, 20000, TWO_ROWS},
    {"systems", 600, 400, TWO_COLUMNS},
    {"systems", 500, 1000, TWO_ROWS},
    {"acrosses", 500, 250, TWO_COLUMNS},
    {"downs", 5000, 1500, TWO_COLUMNS},
    {"turns", 500, 1000, TWO_ROWS},
    /* On all the ranks that were asked for, if that is more. */
    {"dots", 4, 16, ALL_ROWS},
    {"stencils", 8, 64, ALL_ROWS},
    {"stencils", 6, 20000, ALL_ROWS},
    {"stencils", 100, 2000, ALL_ROWS},
    {"downs", 1000, 1000, ALL_COLUMNS},
    {0},
};
