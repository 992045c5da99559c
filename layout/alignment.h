/* Candidate alignments, by Kennedy and Kremer's section 2.3: conflicts are resolved within each
 * phase, phases are merged into groups for as long as none arises, and each group's alignment is
 * then imported into the rest of the program. */
#pragma once

#include "layout/affinity.h"

enum { MOST_ALIGNMENTS = 32 };

typedef struct {
    int axis_count;
    const Array *anchor; /* the template's axes follow its dimensions; NULL if there is no array */
    GPtrArray *affinities;
    GPtrArray *list;   /* each an array of Axes, by array; all differ */
    GPtrArray *planes; /* for each of those, what find_planes() suggests */
    long candidates;   /* those that differ on a phase's arrays, summed over the phases */
} Alignments;

Alignments *find_alignments(const Program *program, const Arrays *arrays, const Workload *workload);
/* A bit for each alignment that places `arrays`, a list of Array, as the given one does. */
guint32 alike_alignments(const Alignments *alignments, const GPtrArray *arrays, guint alignment);
