/* The BLOCK distributions of a rank count, and the choice among them at start-up. */
#include "yaolayout/cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

YlGrid yl_first_grid(int ranks)
{
    YlGrid grid = {0};
    for (int axis = 0; axis < YL_MAX_RANK; axis++)
        grid.ranks[axis] = axis ? 1 : ranks;
    return grid;
}

static int next_lower_divisor(int number, int divisor)
{
    int cofactor = number / divisor + 1;
    while (number % cofactor)
        cofactor++;
    return number / cofactor;
}

bool yl_next_grid(YlGrid *grid, int axis_count)
{
    for (int axis = axis_count - 2; axis >= 0; axis--) {
        if (grid->ranks[axis] == 1)
            continue;
        int rest = grid->ranks[axis] * grid->ranks[axis_count - 1];
        grid->ranks[axis_count - 1] = 1;
        grid->ranks[axis] = next_lower_divisor(rest, grid->ranks[axis]);
        grid->ranks[axis + 1] = rest / grid->ranks[axis];
        return true;
    }
    return false;
}

double yl_formula_apply(YlFormulaKind kind, double left, double right)
{
    switch (kind) {
    case YL_FORMULA_SUM:
        return left + right;
    case YL_FORMULA_DIFFERENCE:
        return left - right;
    case YL_FORMULA_PRODUCT:
        return left * right;
    case YL_FORMULA_QUOTIENT:
        return right == 0 ? 0 : floor(left / right);
    case YL_FORMULA_LEAST:
        return fmin(left, right);
    case YL_FORMULA_LOGARITHM:
        return ceil(log2(fmax(1, left)) / log2(right));
    case YL_FORMULA_INDEX:
        return left;
    default:
        return fmax(left, right);
    }
}

void yl_evaluate_formulas(const YlWorkload *workload, const long *integers, double *sizes)
{
    for (int k = 0; k < workload->formula_count; k++) {
        const YlFormula *formula = &workload->formulas[k];
        if (!integers || formula->kind == YL_FORMULA_CONSTANT)
            sizes[k] = formula->planned;
        else if (formula->kind == YL_FORMULA_PARAMETER)
            sizes[k] = (double)integers[formula->left];
        else
            sizes[k] = yl_formula_apply(formula->kind, sizes[formula->left], sizes[formula->right]);
    }
}

enum { MOST_EFFORT = 1000000 };

typedef struct {
    const YlLayout *layout;
    YlProblem problem;
    YlStage *stages;
    YlCost *costs;
    double effort;
    YlGrid *best; /* by stage */
    double least;
} Choice;

static int broken_pins(const YlLayout *layout, int stage, const YlGrid *grid)
{
    int count = 0;
    for (int axis = 0; axis < layout->axis_count; axis++)
        count += (layout->whole_axes[stage] >> axis & 1) && grid->ranks[axis] > 1;
    return count;
}

/* Keeps the best so far. Grids that overflow memory or break a pin come after all others. */
static double score(Choice *choice)
{
    const double penalty = 1e6;
    const YlLayout *layout = choice->layout;
    const YlProblem *problem = &choice->problem;
    YlEstimate estimate = yl_price(problem, choice->stages, layout->stage_of_phase, choice->costs);
    double seconds = estimate.seconds, bytes = estimate.bytes;
    if (bytes > yl_memory_per_rank(problem))
        seconds *= penalty * bytes / yl_memory_per_rank(problem);
    for (int stage = 0; stage < layout->stage_count; stage++)
        if (broken_pins(layout, stage, &choice->stages[stage].grid))
            seconds = (seconds + 1) * penalty * penalty;
    choice->effort += estimate.effort;
    for (int stage = 0; stage < layout->stage_count && seconds < choice->least; stage++)
        choice->best[stage] = choice->stages[stage].grid;
    choice->least = fmin(choice->least, seconds);
    return seconds;
}

static void set_grids(Choice *choice, int first, int end, YlGrid grid)
{
    for (int stage = first; stage < end; stage++)
        choice->stages[stage].grid = grid;
}

/* Gives the stages from `first` up to `end` the one grid that suits them best. */
static double choose_for(Choice *choice, int first, int end, int aligned_as)
{
    YlGrid grid = yl_first_grid(choice->problem.ranks);
    grid.aligned_as = aligned_as;
    YlGrid best = grid;
    double least = INFINITY;
    do {
        set_grids(choice, first, end, grid);
        double seconds = score(choice);
        if (seconds < least) {
            least = seconds;
            best = grid;
        }
    } while (yl_next_grid(&grid, choice->layout->axis_count));
    set_grids(choice, first, end, best);
    return least;
}

static bool is_new_alignment(const YlLayout *layout, int stage)
{
    long count = layout->array_count;
    for (int earlier = 0; earlier < stage; earlier++)
        if (!memcmp(layout->axes + earlier * count, layout->axes + stage * count,
                    count * sizeof *layout->axes))
            return false;
    return true;
}

/* Each stage that was planned as strips gets strips again. */
static void follow_plan(Choice *choice)
{
    for (int stage = 0; stage < choice->layout->stage_count; stage++) {
        YlGrid grid = choice->layout->fixed_grids[stage];
        int split = 0, ranks = 1;
        for (int axis = 0; axis < YL_MAX_RANK; axis++) {
            split += grid.ranks[axis] > 1;
            ranks *= grid.ranks[axis];
        }
        for (int axis = 0; axis < YL_MAX_RANK && split == 1; axis++)
            grid.ranks[axis] = grid.ranks[axis] > 1 ? choice->problem.ranks : 1;
        if (split == 1 || ranks == choice->problem.ranks)
            choice->stages[stage].grid = grid;
    }
}

/* Static layouts come first. Then, from the plan's grids, each stage in turn may change its own. */
static void choose(Choice *choice)
{
    const YlLayout *layout = choice->layout;
    int count = layout->stage_count;
    for (int stage = 0; stage < count && choice->effort < MOST_EFFORT; stage++)
        if (is_new_alignment(layout, stage))
            choose_for(choice, 0, count, stage + 1);
    if (count == 1)
        return;
    choose_for(choice, 0, count, 0);
    follow_plan(choice);
    double least = score(choice), before = INFINITY;
    while (least < before) {
        before = least;
        for (int stage = 0; stage < count && choice->effort < MOST_EFFORT; stage++)
            least = choose_for(choice, stage, stage + 1, 0);
    }
}

/* Deeper halos save messages, and repeat more of the neighbours' work. */
static void choose_depth(Choice *choice)
{
    static const int candidates[] = {16, 4, 2};
    choice->least *= 0.97; /* the usual depth wins a near tie */
    for (int stage = 0; stage < choice->layout->stage_count; stage++)
        choice->stages[stage].grid = choice->best[stage];
    for (size_t k = 0; k < sizeof candidates / sizeof *candidates; k++) {
        choice->stages[0].grid.block_per_depth = candidates[k];
        score(choice);
    }
}

bool yl_choose_grids(const YlLayout *layout, const long *integers, int ranks, int threads,
                     YlGrid *grids)
{
    for (int stage = 0; stage < layout->stage_count; stage++)
        grids[stage] =
            ranks == layout->fixed_ranks ? layout->fixed_grids[stage] : yl_first_grid(ranks);
    if (ranks == layout->fixed_ranks || (layout->stage_count == 1 && ranks == 1))
        return true;
    const YlWorkload *workload = layout->workload;
    double *sizes = calloc(workload->formula_count, sizeof *sizes);
    Choice choice = {layout,
                     {workload, layout->machine, sizes, layout->axis_count, ranks, threads},
                     calloc(layout->stage_count, sizeof(YlStage)),
                     calloc(workload->phase_count + 1, sizeof(YlCost)),
                     .best = grids,
                     .least = INFINITY};
    bool has_memory = sizes && choice.stages && choice.costs;
    if (has_memory) {
        yl_evaluate_formulas(workload, integers, sizes);
        for (int stage = 0; stage < layout->stage_count; stage++) {
            long row = (long)stage * layout->array_count;
            choice.stages[stage].axes = layout->axes + row;
            choice.stages[stage].planes = layout->planes ? layout->planes + row : NULL;
        }
        choose(&choice);
        if (ranks > 1 && choice.effort < MOST_EFFORT)
            choose_depth(&choice);
    }
    free(sizes);
    free(choice.stages);
    free(choice.costs);
    return has_memory;
}
