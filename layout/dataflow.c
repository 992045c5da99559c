#include "layout/dataflow.h"

#include <math.h>

/* The instructions that a usual processor lets wait for their inputs, and those of the loop. */
enum { WINDOW = 48, LOOP_INSTRUCTIONS = 2 };

typedef struct {
    const Operation *operations;
    int *order, count; /* as the emitter writes them: each as late as it can be */
    bool *is_listed;
} Flow;

static void list(Flow *flow, int operation)
{
    if (!operation || flow->is_listed[operation])
        return;
    flow->is_listed[operation] = true;
    for (int k = 0; k < MOST_INPUTS; k++)
        list(flow, flow->operations[operation].inputs[k]);
    flow->order[flow->count++] = operation;
}

static double latest_input(const Operation *operation, const double *ends)
{
    double latest = ends[0];
    for (int k = 0; k < MOST_INPUTS; k++)
        latest = MAX(latest, ends[operation->inputs[k]]);
    return latest;
}

static double carried_chain(const Flow *flow, double *ends)
{
    double longest = 0;
    ends[0] = -INFINITY;
    for (const int *at = flow->order; at < flow->order + flow->count; at++) {
        const Operation *operation = &flow->operations[*at];
        ends[*at] = operation->is_carried ? 0 : latest_input(operation, ends) + operation->latency;
        longest = MAX(longest, ends[*at]);
    }
    return longest;
}

typedef struct {
    double starts[WINDOW]; /* of the instructions in it */
    double now;
} Window;

/* An instruction enters once another has started. */
static double start_instruction(Window *window, double ready)
{
    double *first = window->starts;
    for (double *start = first; start < window->starts + WINDOW; start++)
        first = *start < *first ? start : first;
    window->now = MAX(window->now, *first);
    return *first = MAX(window->now, ready);
}

static void play_iterations(const Flow *flow, int iterations, Window *window, double *ends)
{
    ends[0] = 0;
    for (int iteration = 0; iteration < iterations; iteration++) {
        for (const int *at = flow->order; at < flow->order + flow->count; at++) {
            const Operation *operation = &flow->operations[*at];
            ends[*at] = latest_input(operation, ends);
            for (int k = 0; k < operation->instructions; k++)
                ends[*at] = start_instruction(window, ends[*at]) +
                            operation->latency / operation->instructions;
        }
        for (int k = 0; k < LOOP_INSTRUCTIONS; k++)
            start_instruction(window, 0);
    }
}

/* The steady time of independent iterations, if only the window held them back. */
static double stalls(const Flow *flow, double *ends)
{
    int iterations = 2 + 8 * WINDOW / (flow->count + LOOP_INSTRUCTIONS);
    Window window = {0};
    play_iterations(flow, iterations, &window, ends);
    double warm = window.now;
    play_iterations(flow, iterations, &window, ends);
    return (window.now - warm) / iterations;
}

static int most_live_values(const Flow *flow, guint operation_count)
{
    g_autofree bool *is_live = g_new0(bool, operation_count);
    int live = 0, most = 0;
    for (int at = flow->count - 1; at >= 0; at--) {
        const int *inputs = flow->operations[flow->order[at]].inputs;
        live -= is_live[flow->order[at]];
        for (int k = 0; k < MOST_INPUTS; k++) {
            live += inputs[k] && !is_live[inputs[k]];
            is_live[inputs[k]] = true;
        }
        most = MAX(most, live);
    }
    return most;
}

void measure_dataflow(const GArray *operations, YlWork *work)
{
    g_autofree int *order = g_new(int, operations->len);
    g_autofree bool *is_listed = g_new0(bool, operations->len);
    g_autofree double *ends = g_new0(double, operations->len);
    Flow flow = {(const Operation *)operations->data, order, 0, is_listed};
    for (guint k = 1; k < operations->len; k++)
        if (flow.operations[k].is_store)
            list(&flow, (int)k);
    work->carried_operations = carried_chain(&flow, ends);
    work->stalls = stalls(&flow, ends);
    work->registers = most_live_values(&flow, operations->len);
}
