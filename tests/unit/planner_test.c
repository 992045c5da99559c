#include "layout/selection.h"
#include "yaolayout/cost.h"

#include "runner.h"

#include <math.h>

static int count_distributions(int ranks, int axis_count)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    YlGrid grid = yl_first_grid(ranks);
    do {
        int product = 1;
        for (int axis = 0; axis < axis_count; axis++)
            product *= grid.ranks[axis];
        ck_assert_int_eq(product, ranks);
        ck_assert(g_hash_table_add(seen, g_bytes_new(&grid, sizeof grid)));
    } while (yl_next_grid(&grid, axis_count));
    return (int)g_hash_table_size(seen);
}

START_TEST(distributions_are_those_of_kennedy_and_kremers_table)
{
    static const int rows[][1 + YL_MAX_RANK] = {
        {1, 1, 1, 1, 1, 1, 1, 1},
        {8, 1, 4, 10, 20, 35, 56, 84},
        {24, 1, 8, 30, 80, 175, 336, 588},
        {64, 1, 7, 28, 84, 210, 462, 924},
        {768, 1, 18, 135, 660, 2475, 7722, 21021},
        {1024, 1, 11, 66, 286, 1001, 3003, 8008},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++)
        for (int axes = 1; axes <= YL_MAX_RANK; axes++)
            ck_assert_int_eq(count_distributions(rows[row][0], axes), rows[row][axes]);
    ck_assert_int_eq(count_distributions(576, 2), 21); /* they leave its 9 unfactored */
    ck_assert_int_eq(count_distributions(1000003, 3), 3);
}
END_TEST

typedef struct {
    int count, *sizes;
    Selection *selection;
    double **costs; /* [low * count + high], NULL for most pairs */
} Puzzle;

static Puzzle random_puzzle(Context *context, GRand *random, int count, int size, double density)
{
    Puzzle puzzle = {count, NEW_ARRAY(context, int, count), NULL,
                     NEW_ARRAY(context, double *, count *count)};
    for (int k = 0; k < count; k++)
        puzzle.sizes[k] = g_rand_int_range(random, (size + 1) / 2 - (size == 4), size + 1);
    puzzle.selection = selection_new(context, count, puzzle.sizes);
    for (int low = 0; low < count; low++)
        for (int high = low; high < count; high++) {
            if (high > low + 1 && g_rand_double(random) > density)
                continue;
            double *costs = low == high ? selection_costs(puzzle.selection, low)
                                        : selection_pair_costs(puzzle.selection, low, high);
            for (int k = 0; k < puzzle.sizes[low] * (low == high ? 1 : puzzle.sizes[high]); k++)
                costs[k] = g_rand_double(random);
            puzzle.costs[low * count + high] = costs;
        }
    return puzzle;
}

static double cost_of(const Puzzle *puzzle, const int *values)
{
    double sum = 0;
    for (int low = 0; low < puzzle->count; low++)
        for (int high = low; high < puzzle->count; high++) {
            const double *costs = puzzle->costs[low * puzzle->count + high];
            if (costs)
                sum += costs[(low == high ? 0 : values[low] * puzzle->sizes[high]) + values[high]];
        }
    return sum;
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static GArray *every_cost(const Puzzle *puzzle)
{
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree int *values = g_new0(int, puzzle->count);
    for (int k = 0; k < puzzle->count;) {
        double cost = cost_of(puzzle, values);
        g_array_append_val(costs, cost);
        for (k = 0; k < puzzle->count && ++values[k] == puzzle->sizes[k]; k++)
            values[k] = 0;
    }
    g_array_sort(costs, compare_reals);
    return costs;
}

/* Few small domains are eliminated exactly; large ones in a dense graph must be split. */
START_TEST(selection_finds_what_trying_everything_finds)
{
    Context *context = context_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    Puzzle puzzle = _i < 3 ? random_puzzle(context, random, 4, 56, 1)
                           : random_puzzle(context, random, 1 + _i % 9, 4, 0.5);
    bool is_exact = false;
    const GPtrArray *found = selection_solve(puzzle.selection, 8, INFINITY, &is_exact);
    g_autoptr(GArray) costs = every_cost(&puzzle);
    ck_assert(is_exact);
    ck_assert_int_eq(found->len, MIN(costs->len, 8));
    FOR_EACH (int, values, found)
        ck_assert_double_eq_tol(cost_of(&puzzle, values), g_array_index(costs, double, values_at),
                                1e-9);
    context_free(context);
}
END_TEST

START_TEST(a_search_too_large_to_finish_says_so)
{
    Context *context = context_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Puzzle puzzle = random_puzzle(context, random, 30, 12, 0.6);
    bool is_exact = true;
    const GPtrArray *found = selection_solve(puzzle.selection, 8, INFINITY, &is_exact);
    ck_assert(!is_exact);
    ck_assert_int_eq(found->len, 8);
    ck_assert_double_lt(cost_of(&puzzle, found->pdata[0]), 0.85 * cost_of(&puzzle, (int[30]){0}));
    context_free(context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, distributions_are_those_of_kennedy_and_kremers_table);
    tcase_add_loop_test(tests, selection_finds_what_trying_everything_finds, 1, 60);
    tcase_add_test(tests, a_search_too_large_to_finish_says_so);
    return run_tests("planner", tests);
}
