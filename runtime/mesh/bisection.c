/* Each group of parts is halved across its widest direction. The median is found a byte at a time,
 * from counts, so no rank sees the coordinates of another. */
#include "mesh/points.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { DIGITS = 256, BOUNDS = 2 * YL_MOST_COORDINATES };

/* Known by its first part. */
typedef struct {
    int parts;
    uint64_t median;
    double below; /* how many more points belong below it */
} Group;

typedef struct {
    const YlPoints *points;
    int parts, *owners;
    Group *groups;
    uint64_t *keys;
    YlCombiner *combine;
    void *context;
} Bisection;

/* A point's place along its group's widest direction, and then its number, to break ties. */
static void find_keys(const Bisection *b)
{
    const YlPoints *points = b->points;
    double(*bounds)[BOUNDS] = yl_list_of(b->parts, sizeof *bounds);
    for (long k = 0; k < (long)b->parts * BOUNDS; k++)
        bounds[k / BOUNDS][k % BOUNDS] = -INFINITY;
    for (long e = 0; e < points->count; e++)
        for (int k = 0; k < 2 * points->dimensions; k++) {
            double x = k % 2 ? points->along[k / 2][e] : -points->along[k / 2][e];
            if (x > bounds[b->owners[e]][k])
                bounds[b->owners[e]][k] = x;
        }
    if (b->combine)
        b->combine(bounds[0], (long)b->parts * BOUNDS, false, b->context);
    for (long e = 0; e < points->count; e++) {
        const double *own = bounds[b->owners[e]];
        int widest = 0;
        for (int k = 2; k < 2 * points->dimensions; k += 2)
            widest = own[k] + own[k + 1] > own[widest] + own[widest + 1] ? k : widest;
        double share =
            (points->along[widest / 2][e] + own[widest]) / (own[widest] + own[widest + 1]);
        b->keys[e] = (share > 0 ? (uint64_t)(share * UINT32_MAX) << 32 : 0) | (points->first + e);
    }
    free(bounds);
}

static void find_digit(const Bisection *b, int shift)
{
    double(*counts)[DIGITS] = yl_list_of(b->parts, sizeof *counts);
    for (long e = 0; e < b->points->count; e++)
        if ((b->keys[e] ^ b->groups[b->owners[e]].median) >> shift < DIGITS)
            counts[b->owners[e]][b->keys[e] >> shift & (DIGITS - 1)]++;
    if (b->combine)
        b->combine(counts[0], (long)b->parts * DIGITS, true, b->context);
    for (int g = 0; g < b->parts; g += b->groups[g].parts) {
        Group *group = &b->groups[g];
        int lower_parts = group->parts / 2;
        if (shift == 56) {
            double total = 0;
            for (int digit = 0; digit < DIGITS; digit++)
                total += counts[g][digit];
            group->below = floor(total * lower_parts / group->parts);
        }
        uint64_t digit = 0;
        for (; digit < DIGITS - 1 && counts[g][digit] <= group->below; digit++)
            group->below -= counts[g][digit];
        group->median |= digit << shift;
    }
    free(counts);
}

int *yl_bisect(const YlPoints *points, int parts, YlCombiner *combine, void *context)
{
    Bisection b = {points,
                   parts,
                   YL_LIST(int, points->count),
                   YL_LIST(Group, parts),
                   YL_LIST(uint64_t, points->count),
                   combine,
                   context};
    b.groups[0].parts = parts;
    for (int largest = parts; largest > 1; largest -= largest / 2) {
        find_keys(&b);
        for (int shift = 56; shift >= 0; shift -= 8)
            find_digit(&b, shift);
        for (long e = 0; e < points->count; e++)
            if (b.keys[e] >= b.groups[b.owners[e]].median)
                b.owners[e] += b.groups[b.owners[e]].parts / 2;
        for (int g = 0, whole; g < parts; g += whole) {
            whole = b.groups[g].parts;
            b.groups[g] = (Group){.parts = whole / 2};
            b.groups[g + whole / 2] = (Group){.parts = whole - whole / 2};
        }
    }
    free(b.groups);
    free(b.keys);
    return b.owners;
}
