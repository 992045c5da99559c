#include "report/messages.h"

#include "report/facts.h"
#include "report/table.h"
#include "schedule/schedule.h"

#include <string.h>

typedef struct {
    const Plan *plan;
    const Arrays *arrays;
    GPtrArray *messages;
    bool is_adjoint;
    guint forward_count; /* arrays from this number on belong to the adjoint */
} Lister;

static Message *find_message(const GPtrArray *messages, Message like)
{
    FOR_EACH (Message, message, messages)
        if (message->phase == like.phase && message->is_adjoint == like.is_adjoint &&
            message->axis == like.axis && message->side == like.side &&
            g_str_equal(message->kind, like.kind))
            return message;
    return NULL;
}

static void add_message(Lister *lister, Message like, const Array *array)
{
    Context *context = lister->plan->context;
    Message *message = find_message(lister->messages, like);
    if (!message) {
        message = NEW(context, Message);
        *message = like;
        message->arrays = list_new(context);
        g_ptr_array_add(lister->messages, message);
    }
    message->cells = MAX(message->cells, like.cells);
    if (!g_ptr_array_find_with_equal_func(message->arrays, array->var->name, g_str_equal, NULL))
        g_ptr_array_add(message->arrays, (void *)array->var->name);
}

static int axis_of(const Lister *lister, const WorkStep *step, int array, int d)
{
    int node = arrays_at(lister->arrays, array)->nodes[d];
    const Array *leader = arrays_at(lister->arrays, node / MAX_RANK);
    const YlStage *stage = scheme_stage(lister->plan->chosen, step->phase);
    int axis = array_leads(leader) ? (int)stage->axes[leader->number][node % MAX_RANK] : YL_NO_AXIS;
    bool is_split = axis != YL_NO_AXIS &&
                    (stage->grid.ranks[axis] > 1 || lister->plan->chosen->problem.ranks == 1);
    return is_split ? axis : YL_NO_AXIS;
}

static int axis_of_loop(const Lister *lister, const WorkStep *step, int loop)
{
    int home = step->home.array;
    for (int d = 0;
         loop >= 0 && home != YL_NO_ARRAY && d < arrays_at(lister->arrays, home)->var->rank; d++)
        if (step->home.loops[d] == loop && !step->loops[loop].is_whole)
            return axis_of(lister, step, home, d);
    return YL_NO_AXIS;
}

static void add_use(Lister *lister, const WorkStep *step, const WorkUse *use)
{
    const Array *array = arrays_at(lister->arrays, use->array);
    if (use->mode == PORT_WRITE ||
        (lister->is_adjoint && (guint)use->array < lister->forward_count))
        return;
    for (int d = 0; d < array->var->rank; d++) {
        Message message = {step->phase, lister->is_adjoint, "fetch",
                           .axis = axis_of(lister, step, use->array, d)};
        if (message.axis == YL_NO_AXIS)
            continue;
        if (axis_of_loop(lister, step, use->loops[d]) != message.axis) {
            add_message(lister, message, array);
            continue;
        }
        message.kind = use->mode == PORT_CARRIED ? "pipeline" : "halo";
        for (message.side = -1; message.side <= 1; message.side += 2) {
            message.cells = message.side < 0 ? -use->low[d] : use->high[d];
            if (message.cells > 0)
                add_message(lister, message, array);
        }
    }
}

static void add_sweep(Lister *lister, Program *sweep)
{
    const Plan *plan = lister->plan;
    schedule_sweep(sweep);
    lister->arrays = arrays_new(plan->normal, plan->kernels, sweep);
    const Workload *workload =
        workload_new(sweep, (int)plan->phases->len, lister->arrays, plan->sizes);
    for (const WorkStep *step = workload->steps; step < workload->steps + workload->step_count;
         step++)
        for (int u = 0; u < step->use_count && !step->is_replicated && step->phase; u++)
            add_use(lister, step, &workload->uses[step->first_use + u]);
}

static int compare_phases(const void *a, const void *b)
{
    return (*(Message *const *)a)->phase - (*(Message *const *)b)->phase;
}

GPtrArray *list_messages(const Plan *plan)
{
    Lister lister = {plan, .messages = list_new(plan->context)};
    add_sweep(&lister, schedule_primal(plan->kernels));
    lister.is_adjoint = true;
    lister.forward_count = lister.arrays->list->len;
    add_sweep(&lister, plan_adjoint(plan).program);
    g_ptr_array_sort(lister.messages, compare_phases);
    return lister.messages;
}

static const char *message_text(Context *context, const Message *message)
{
    if (!message)
        return "-";
    const char *arrays = joined(context, message->arrays, " ");
    if (!message->side)
        return context_printf(context, "across %c: %s", 'I' + message->axis, arrays);
    return context_printf(context, "from %c%+d, %d deep: %s", 'I' + message->axis, message->side,
                          message->cells, arrays);
}

const char *messages_text(const Plan *plan, const GPtrArray *messages)
{
    Context *context = plan->context;
    TextTable *table = text_table_new(context, "rlll", "phase", "kind", "forward", "adjoint");
    FOR_EACH (Message, message, messages) {
        Message like = *message;
        like.is_adjoint = !like.is_adjoint;
        like.side = -like.side;
        const Message *mirror = find_message(messages, like);
        if (!message->is_adjoint || !mirror)
            text_table_add(table, context_printf(context, "%d", message->phase), message->kind,
                           message_text(context, message->is_adjoint ? NULL : message),
                           message_text(context, message->is_adjoint ? message : mirror));
    }
    return context_printf(context,
                          "\nWhat a rank receives, and from which neighbour\n%s"
                          "  The adjoint's column has its derivatives only. A chain of kernels "
                          "merges their halos into one message a neighbour.\n",
                          text_table_plain(table));
}
