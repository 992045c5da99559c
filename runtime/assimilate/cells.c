#include "assimilate/cells.h"

#include "assimilate/sort.h"
#include "engine/own_kernels.h"

#include <stdlib.h>

/* What a kernel is launched with. */
typedef struct {
    const YlShape *shape;
    YlType type;
    const long *positions;
    double *numbers;
    long first, end;
} Visit;

/* The cells in one row of a kernel's box. */
typedef struct {
    long position; /* of the row's first element */
    long first, end;
} Run;

static Run next_run(const Visit *visit, const YlRow *row, Run last)
{
    Run run = {0};
    for (int d = 0; d < visit->shape->rank; d++)
        run.position = run.position * visit->shape->extents[d] + row->index[d];
    run.first = yl_first_from(visit->positions, last.end, visit->end, run.position);
    run.end = yl_first_from(visit->positions, run.first, visit->end, run.position + row->size);
    return run;
}

static char *row_in(const Visit *visit, const YlView *view, const YlRow *row)
{
    int last = visit->shape->rank - 1;
    long offset = view->origin + row->index[last];
    for (int d = 0; d < last; d++)
        offset += YL_STEP(*view, d, row->index[d]);
    return (char *)view->data + offset * (long)yl_type_size(visit->type);
}

static void sample_rows(const YlBox *box, const YlView *views, const void *scalars)
{
    const Visit *visit = scalars;
    Run run = {.end = visit->first};
    YL_EACH_ROW (row, visit->shape->rank, box) {
        run = next_run(visit, &row, run);
        const void *in = row_in(visit, &views[0], &row);
        for (long c = run.first; c < run.end; c++) {
            long i = visit->positions[c] - run.position;
            visit->numbers[c] =
                visit->type == YL_FLOAT ? ((const float *)in)[i] : ((const double *)in)[i];
        }
    }
}

/* Tiles that overlap may share `out`, so each element is stored once, with its final value. */
static void force_row(const Visit *visit, Run run, long length, const char *in, char *out)
{
    long size = (long)yl_type_size(visit->type), done = 0;
    for (long c = run.first; c < run.end; c++) {
        long i = visit->positions[c] - run.position;
        if (in != out)
            memcpy(out + done * size, in + done * size, (i - done) * size);
        if (visit->type == YL_FLOAT)
            ((float *)out)[i] = ((const float *)in)[i] + (float)visit->numbers[c];
        else
            ((double *)out)[i] = ((const double *)in)[i] + visit->numbers[c];
        done = i + 1;
    }
    if (in != out)
        memcpy(out + done * size, in + done * size, (length - done) * size);
}

static void force_rows(const YlBox *box, const YlView *views, const void *scalars)
{
    const Visit *visit = scalars;
    Run run = {.end = visit->first};
    YL_EACH_ROW (row, visit->shape->rank, box) {
        run = next_run(visit, &row, run);
        force_row(visit, run, row.size, row_in(visit, &views[1], &row),
                  row_in(visit, &views[0], &row));
    }
}

static const YlPort writing[] = {OWN_PORT(YL_WRITE, 0), OWN_PORT(YL_READ, 0), OWN_PORT(YL_HOME, 0)};
static const YlPort reading[] = {OWN_PORT(YL_READ, 0), OWN_PORT(YL_HOME, 0)};
static const YlKernel kernels[2][YL_MAX_RANK] = {
    OWN_KERNELS(sample_rows, Visit, reading, true, .operations = 0),
    OWN_KERNELS(force_rows, Visit, writing, true, .operations = 0)};

static void launch(const YlCells *cells, long k, YlField **field, YlType type, double *by_cell,
                   bool is_forcing)
{
    const YlProblem *problem = cells->problem;
    const YlShape *shape = &problem->shapes[cells->parameter];
    Visit visit = {shape, type, cells->positions, by_cell, cells->starts[k], cells->starts[k + 1]};
    YlArgument arguments[] = {{.field = field}, {.field = field}, {.field = field}};
    YlBox whole = yl_whole_box(shape);
    yl_field_home(problem->engine, field, problem->model->parameters[cells->parameter].array);
    yl_launch(problem->engine, &kernels[is_forcing][shape->rank - 1], &whole, arguments, &visit);
}

void yl_cells_sample(const YlCells *cells, long k, YlField *field, YlType type, double *by_cell)
{
    launch(cells, k, &field, type, by_cell, false);
}

void yl_cells_force(const YlCells *cells, long k, YlField **field, YlType type, double *by_cell)
{
    launch(cells, k, field, type, by_cell, true);
}

void yl_cells_complete(const YlCells *cells, double *by_cell)
{
    const YlSession *session = cells->problem->session;
    yl_engine_finish(cells->problem->engine);
    YlBuffer *outboxes = yl_zeroed(session->ranks, sizeof *outboxes), inbox = {0};
    const long *lent = cells->lent.data, *borrowed = cells->borrowed.data;
    for (int r = 0; r < session->ranks; r++)
        for (long i = 0; i < cells->lent_counts[r]; i++)
            *(double *)yl_append(&outboxes[r], 1, sizeof(double)) = by_cell[*lent++];
    yl_post(session, outboxes, sizeof(double), &inbox, NULL);
    for (size_t i = 0; i < inbox.count; i++)
        by_cell[borrowed[i]] = ((const double *)inbox.data)[i];
    free(inbox.data);
    free(outboxes);
}

typedef struct {
    long k, position;
} Request;

/* Sorts the cells that are not here by their owners. */
static void list_requests(YlCells *cells, const YlOwner *owners, YlBuffer *outboxes)
{
    const YlSession *session = cells->problem->session;
    const YlShape *shape = &cells->problem->shapes[cells->parameter];
    YlBuffer *by_owner = yl_zeroed(session->ranks, sizeof *by_owner);
    int owner = 0;
    for (long k = 0; session->ranks > 1 && k < cells->step_count; k++)
        for (long c = cells->starts[k]; c < cells->starts[k + 1]; c++) {
            YlBox cell = yl_box_of_position(shape, cells->positions[c]);
            if (yl_boxes_meet(shape->rank, &cell, &owners[session->rank].box))
                continue;
            while (!owners[owner].is_first_copy ||
                   !yl_boxes_meet(shape->rank, &cell, &owners[owner].box))
                owner = (owner + 1) % session->ranks;
            *(long *)yl_append(&by_owner[owner], 1, sizeof c) = c;
            *(Request *)yl_append(&outboxes[owner], 1, sizeof(Request)) =
                (Request){k, cells->positions[c]};
        }
    for (const YlBuffer *list = by_owner; list < by_owner + session->ranks; list++) {
        if (list->count > 0)
            memcpy(yl_append(&cells->borrowed, list->count, sizeof(long)), list->data,
                   list->count * sizeof(long));
        free(list->data);
    }
    free(by_owner);
}

void yl_cells_connect(YlCells *cells, const YlOwner *owners)
{
    const YlSession *session = cells->problem->session;
    YlBuffer *outboxes = yl_zeroed(session->ranks, sizeof *outboxes), inbox = {0};
    list_requests(cells, owners, outboxes);
    cells->lent_counts = yl_zeroed(session->ranks, sizeof(long));
    yl_post(session, outboxes, sizeof(Request), &inbox, cells->lent_counts);
    long *lent = yl_append(&cells->lent, inbox.count, sizeof(long));
    for (size_t i = 0; i < inbox.count; i++) {
        const Request *request = (const Request *)inbox.data + i;
        lent[i] = yl_first_from(cells->positions, cells->starts[request->k],
                                cells->starts[request->k + 1], request->position);
    }
    free(inbox.data);
    free(outboxes);
}

void yl_cells_end(YlCells *cells)
{
    free(cells->steps);
    free(cells->starts);
    free(cells->positions);
    free(cells->borrowed.data);
    free(cells->lent.data);
    free(cells->lent_counts);
}
