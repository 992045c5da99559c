/* Options, a configuration file, text and binary input, and output inside the time loop. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "grid.h"

static struct {
    int nx, ny, steps;
    double rate;
    char title[32];
} config = {.steps = 4, .rate = 0.1, .title = "untitled"};

static void die(const char *what, int status)
{
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    exit(status);
}

static void say(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
}

static double seconds(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec + 1e-6 * now.tv_usec;
}

static void read_config(const char *path)
{
    char line[128], key[32];
    FILE *file;
    if ((file = fopen(path, "r")) == NULL)
        die(path, 3);
    while (fgets(line, sizeof line, file)) {
        if (line[0] == '#' || isspace(line[0]) || sscanf(line, "%31s", key) != 1)
            continue;
        const char *value = strchr(line, '=') + 1;
        char *end;
        if (!strcmp(key, "size"))
            sscanf(value, "%d %d", &config.ny, &config.nx);
        else if (!strcmp(key, "rate") && (config.rate = strtod(value, &end), end == value))
            exit(4);
        else if (!strcmp(key, "title"))
            sscanf(value, "%31s", config.title);
    }
    fclose(file);
}

static void write_picture(const char *name, double **u, int ny, int nx)
{
    unsigned char *row = malloc(nx);
    FILE *file = fopen(name, "wb");
    fprintf(file, "P5 %d %d 255\n", nx, ny);
    for (int j = 0; j < ny; j++) {
        for (int i = 0; i < nx; i++)
            row[i] = 100 * fabs(u[j][i]);
        fwrite(row, 1, nx, file);
    }
    fclose(file);
    free(row);
}

int main(int argc, char *argv[])
{
    static const char *const words[] = {"even", "odd"};
    for (int option; (option = getopt(argc, argv, "n:")) != -1;)
        switch (option) {
        case 'n':
            config.steps = atoi(optarg);
            break;
        default:
            return 2;
        }
    read_config(optind < argc ? argv[optind] : "missing.cfg");
    const int ny = config.ny, nx = config.nx;
    double start = seconds(), **u = grid_new(ny, nx), **v = grid_new(ny, nx);

    FILE *in = fopen("start.txt", "r");
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            if (fscanf(in, "%lf", &u[j][i]) != 1)
                die("start.txt", 5);
    fclose(in);
    srand(7);
    printf("%s: %d %d\n", __func__, rand() % 10, rand() % 1000);
    for (int i = 0; i < nx; i++)
        u[1][i] += rand() / (double)RAND_MAX;

    for (int t = 0; t < config.steps; t++) {
        grid_step(u, v, ny, nx, config.rate);
        double **held = u;
        u = v;
        v = held;
        say("%s step %d (%s): %.17g\n", config.title, t, words[t % 2], grid_peak(u, ny, nx));
        if (t % 2 == 0) {
            char name[64];
            snprintf(name, sizeof name, "frame%03d.pgm", t);
            write_picture(name, u, ny, nx);
        }
    }

    FILE *out = fopen("final.bin", "wb");
    for (int j = 0; j < ny; j++)
        fwrite(u[j], sizeof(double), nx, out);
    fclose(out);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    puts(seconds() >= start && usage.ru_maxrss > 0 ? "done" : "the clock ran backwards");
    return config.steps % 2;
}
