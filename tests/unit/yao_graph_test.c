/* The description's parser under damage, and the order's analysis against running the order point
 * by point. FUZZ_ROUNDS and FUZZ_SEED give a longer or another run. */
#include "frontend/yao/graph.h"

#include "damage.h"
#include "runner.h"

#include <string.h>

enum { USUAL_ROUNDS = 1000, MODULES = 4, SIDE = 4 };

static const char *const samples[] = {"tests/yao/samples/zoo/zoo.d",
                                      "tests/yao/samples/acoustics/acoustics.d",
                                      "examples/plume/plume.d"};

static const char *const scraps[] = {"..",       "-",        "+",     "\"",         "\r",
                                     "\n",       " ",        "0",     "2147483647", "\x01\xff",
                                     " order ",  " forder ", "|",     "/*",         " YB3 ",
                                     " clonof ", " noward ", "1e400", NULL};

/* NULL if it is refused, which must be with a line. */
static YaoGraph *arranged(Context *context, const GString *text)
{
    if (setjmp(context->on_refusal)) {
        ck_assert_msg(
            g_regex_match_simple("^p\\.d:\\d+:\\d+: error: ", context->refusal, G_REGEX_RAW, 0),
            "%s", context->refusal);
        return NULL;
    }
    YaoGraph *graph = yao_parse(context, "p.d", text->str, text->len, NULL);
    yao_arrange(graph);
    return graph;
}

START_TEST(a_damaged_description_is_read_or_refused)
{
    g_autofree char *original = NULL;
    ck_assert(g_file_get_contents(samples[_i], &original, NULL, NULL));
    long rounds = fuzz_setting("FUZZ_ROUNDS", USUAL_ROUNDS), read = 0;
    for (long round = 0; round < rounds; round++) {
        g_autoptr(GString) text = damaged(original, fuzz_setting("FUZZ_SEED", 1) + round, scraps);
        Context *context = context_new();
        read += arranged(context, text) != NULL;
        context_free(context);
    }
    ck_assert(read > 0 && read < rounds);
}
END_TEST

/* One step, run point by point. */
typedef struct {
    long point[YAO_AXES];
    long task;                       /* the iterations of a parallel loop are tasks of one nest */
    long tasks[MODULES][SIDE][SIDE]; /* that computed each value; 0 before it is */
    long first_task;                 /* of the present nest */
    bool is_coherent;
} Step;

static void run_module(Step *step, const YaoModule *module)
{
    for (int input = 0; input < module->input_count; input++) {
        const YaoConnection *connection = module->inputs[input];
        long at[2];
        for (int a = 0; a < 2; a++) {
            YaoCoordinate own = connection->coordinates[a];
            at[a] = own.offset + (own.axis == YAO_NO_AXIS ? 0 : step->point[own.axis]);
        }
        if (connection->lag || MIN(at[0], at[1]) < 0 || MAX(at[0], at[1]) >= SIDE)
            continue;
        long task = step->tasks[connection->source->number][at[0]][at[1]];
        step->is_coherent &= task && (task == step->task || task < step->first_task);
    }
    step->tasks[module->number][step->point[0]][step->point[1]] = step->task;
}

static void run_order(Step *step, const YaoOrder *order, bool is_parallel)
{
    if (order->module)
        run_module(step, order->module);
    for (long n = 0; !order->module && n < order->extent; n++) {
        step->task += is_parallel;
        step->point[order->axis] = order->is_descending ? order->extent - 1 - n : n;
        FOR_EACH (YaoOrder, inner, order->inner)
            run_order(step, inner, false);
    }
}

static void run_nest(Step *step, const YaoOrder *order, bool is_parallel)
{
    step->first_task = ++step->task;
    run_order(step, order, is_parallel);
}

static const char *pick(GRand *random, const char *const *choices)
{
    return choices[g_rand_int_range(random, 0, (int)g_strv_length((char **)choices))];
}

static GString *random_graph(GRand *random)
{
    GString *text = g_string_new("traj T M 1 1\nspace S M 4 4 T\n");
    for (int m = 0; m < MODULES; m++)
        g_string_append_printf(text, "modul F%d space S input 2 output 1 tempo\n", m);
    for (int k = 0; k < 2 * MODULES; k++) {
        int source = g_rand_int_range(random, 0, MIN(MODULES, k / 2 + 2));
        const char *i = pick(random, (const char *[]){"i", "i", "i", "i-1", "i+1", "1", NULL});
        const char *j = pick(random, (const char *[]){"j", "j", "j-1", "j+2", "4", NULL});
        g_string_append_printf(text, "ctin F%d %d from F%d 1 %s %s %s\n", k / 2, k % 2 + 1, source,
                               i, j, pick(random, (const char *[]){"t", "t", "t-1", NULL}));
    }
    return text;
}

static void add_random_order(GRand *random, GString *text)
{
    bool is_swapped = g_rand_boolean(random);
    g_string_append(text, "order modinspace S\n");
    for (int m = 0; m < MODULES; m++) {
        int depth = m == 0 ? 2 : g_rand_int_range(random, 0, 3);
        for (int d = 0; m > 0 && d < depth; d++)
            g_string_append(text, "forder ");
        for (int d = 2 - depth; d < 2; d++)
            g_string_append_printf(text, "order Y%c%d ", "AB"[g_rand_boolean(random)],
                                   1 + (d != is_swapped));
        g_string_append_printf(text, "F%d ", m);
    }
    g_string_append(text, "forder forder forder\n");
}

static bool runs_as_written(const GString *text)
{
    Context *context = context_new();
    Step step = {.is_coherent = true};
    const YaoSpace *space = yao_parse(context, "p.d", text->str, text->len, NULL)->spaces->pdata[0];
    FOR_EACH (YaoOrder, order, space->orders)
        run_nest(&step, order, false);
    context_free(context);
    return step.is_coherent;
}

/* Returns whether the description is accepted. */
static bool check_nests(const GString *text)
{
    Context *context = context_new();
    const YaoGraph *graph = arranged(context, text);
    Step step = {.is_coherent = true};
    guint count = 0;
    if (graph)
        FOR_EACH (YaoNest, nest, ((YaoTrajectory *)graph->trajectories->pdata[0])->nests) {
            run_nest(&step, nest->order, nest->is_parallel);
            count += nest->modules->len;
        }
    ck_assert_msg(!graph || (step.is_coherent && count == MODULES), "%s", text->str);
    context_free(context);
    return graph != NULL;
}

START_TEST(an_order_is_accepted_if_it_runs_and_so_do_its_nests)
{
    long rounds = fuzz_setting("FUZZ_ROUNDS", USUAL_ROUNDS), coherent = 0;
    for (long round = 0; round < rounds; round++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(fuzz_setting("FUZZ_SEED", 1) + round);
        g_autoptr(GString) text = random_graph(random);
        bool is_derived = check_nests(text);
        add_random_order(random, text);
        bool runs = runs_as_written(text);
        ck_assert_msg(check_nests(text) == runs, "%s", text->str);
        ck_assert_msg(is_derived || !runs, "no order is derived for\n%s", text->str);
        coherent += runs;
    }
    ck_assert_int_gt(coherent, rounds / 100);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 60 + (double)fuzz_setting("FUZZ_ROUNDS", USUAL_ROUNDS) / 100);
    tcase_add_loop_test(tests, a_damaged_description_is_read_or_refused, 0, G_N_ELEMENTS(samples));
    tcase_add_test(tests, an_order_is_accepted_if_it_runs_and_so_do_its_nests);
    return run_tests("YAO graphs", tests);
}
