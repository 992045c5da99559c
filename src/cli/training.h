/* Fox and Balasundaram's training set: small kernels and exchanges, each of which leans on a few of
 * the machine's constants. They are loops of one model, so they time the code that users get. */
#pragma once

typedef enum { ONE_RANK, TWO_THREADS, TWO_ROWS, TWO_COLUMNS, ALL_ROWS, ALL_COLUMNS } TrainingGrid;

typedef struct {
    const char *loop; /* the argument that counts its trips */
    int ny, nx;       /* on each rank */
    TrainingGrid grid;
} TrainingCase;

extern const char training_source[];
extern const char *const training_loops[];  /* ends with NULL */
extern const TrainingCase training_cases[]; /* ends with a NULL loop */
