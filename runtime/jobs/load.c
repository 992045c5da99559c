#include "jobs/load.h"

#include "jobs/extents.h"

#include <math.h>
#include <stdlib.h>

/* What was read, before filling. */
typedef struct {
    double least, most, missing, infinite;
} Census;

static void count_and_fill(Census *census, double fill, double *values, long count)
{
    double least = census->least, most = census->most;
    long missing = 0, infinite = 0;
    for (long i = 0; i < count; i++) {
        double value = values[i];
        least = value < least ? value : least;
        most = value > most ? value : most;
        missing += isnan(value) != 0;
    }
    if (missing || isinf(least) || isinf(most))
        for (long i = 0; i < count; i++) {
            infinite += isinf(values[i]) != 0;
            values[i] = isnan(values[i]) ? fill : values[i];
        }
    *census = (Census){least, most, census->missing + (double)missing,
                       census->infinite + (double)infinite};
}

static void check_integers(YlSession *session, const YlSource *source, YlType type,
                           const double *values, long count)
{
    for (long i = 0; i < count; i++) {
        if (isnan(values[i]))
            yl_refuse(session,
                      "%s has missing values, and %s is an integer; say what they become "
                      "with --fill %s=VALUE",
                      yl_variable_place(source->variable), source->name, source->name);
        if (!yl_is_integer_of(type, values[i]))
            yl_refuse(session, "%s gives %.17g, which the integer %s cannot hold",
                      yl_variable_place(source->variable), values[i], source->name);
    }
}

static void describe(YlSession *session, YlSource *source, Census census)
{
    const YlVariable *variable = source->variable;
    source->unfilled = isnan(source->fill) ? (long)census.missing : 0;
    source->infinite = (long)census.infinite;
    if (source->is_quiet)
        return;
    const char *units = yl_text_attribute(&variable->dataset->file, variable->id, "units");
    const char *range = census.least > census.most ? "no values"
                        : census.least == census.most
                            ? yl_text(session, "%.10g", census.least)
                            : yl_text(session, "%g to %g", census.least, census.most);
    const char *missing = yl_text(session, ", %.0f missing", census.missing);
    if (census.missing > 0)
        missing = yl_text(session, "%s (now %g)", missing, source->fill);
    bool is_array = variable->shape.rank > 0;
    yl_say(session, "%s: %s%s%s, %s%s%s%s", source->name, yl_variable_place(variable),
           is_array ? " " : "", is_array ? yl_variable_dimensions(variable) : "", range,
           units ? " " : "", units ? units : "", is_array || census.missing > 0 ? missing : "");
}

static YlValue parse_setting(YlSession *session, const YlSource *source, YlType type)
{
    const char *what = yl_text(session, "--set %s", source->name);
    if (!yl_is_real(type))
        return (YlValue){.integer = yl_parse_integer(session, what, source->setting, type)};
    return (YlValue){.real = yl_parse_real(session, what, source->setting)};
}

static YlValue load_scalar(const YlInputs *inputs, YlSource *source, YlType type)
{
    YlSession *session = inputs->problem->session;
    YlValue value = {0};
    if (source->setting)
        return parse_setting(session, source, type);
    if (!source->variable)
        return value;
    yl_check_shape(inputs, source);
    Census census = {INFINITY, -INFINITY, 0, 0};
    yl_variable_read(source->variable, &(YlShape){0}, &(YlBox){0}, &value.real);
    count_and_fill(&census, source->fill, &value.real, 1);
    describe(session, source, census);
    bool may_be_wide = type == YL_LONG || (type == YL_ULONG && value.real >= 0);
    if (yl_is_real(type) || (may_be_wide && census.missing == 0 &&
                             yl_variable_read_wide(source->variable, &value.integer)))
        return value;
    check_integers(session, source, type, &value.real, 1);
    return (YlValue){.integer = (long)value.real};
}

static void set_block(YlSession *session, const YlSource *source, YlType type, int rank,
                      const YlBlock *block, double *values)
{
    YlValue setting = parse_setting(session, source, type);
    double value = yl_is_real(type) ? setting.real : (double)setting.integer;
    if (!yl_is_real(type) && !yl_is_integer_of(type, value))
        yl_misuse(session, "--set %s: an array's integers must lie below 2^53", source->name);
    for (long i = 0; i < YL_SLAB; i++)
        values[i] = value;
    YL_EACH_SLAB (slab, rank, &block->box)
        yl_block_store(block, type, rank, &slab.box, values);
    yl_agree(session);
}

static void read_block(YlSession *session, YlSource *source, YlType type, const YlShape *shape,
                       const YlBlock *block, double *values)
{
    Census census = {INFINITY, -INFINITY, 0, 0};
    YL_EACH_SLAB (slab, shape->rank, &block->box) {
        yl_variable_read(source->variable, shape, &slab.box, values);
        count_and_fill(&census, source->fill, values, slab.size);
        if (!yl_is_real(type))
            check_integers(session, source, type, values, slab.size);
        yl_block_store(block, type, shape->rank, &slab.box, values);
    }
    yl_variable_rest(source->variable);
    yl_agree(session);
    double range[] = {-census.least, census.most};
    double counts[] = {block->is_first_copy * census.missing,
                       block->is_first_copy * census.infinite};
    yl_combine(session, MPI_MAX, range, 2);
    yl_combine(session, MPI_SUM, counts, 2);
    describe(session, source, (Census){-range[0], range[1], counts[0], counts[1]});
}

YlValue yl_load(const YlInputs *inputs, YlSource *source, YlType type)
{
    const YlProblem *problem = inputs->problem;
    const YlShape *shape = &problem->shapes[source->parameter];
    if (problem->model->parameters[source->parameter].rank == 0) {
        YlValue value = load_scalar(inputs, source, type);
        value.real = type == YL_FLOAT ? (float)value.real : value.real;
        return value;
    }
    yl_agree(problem->session);
    YlValue value = {.field = yl_new_field(problem, source->parameter, type)};
    if (!yl_is_given(source))
        return value;
    YlBlock block = yl_field_write(problem->engine, &value.field);
    double *values = yl_zeroed(YL_SLAB, sizeof(double));
    if (source->setting)
        set_block(problem->session, source, type, shape->rank, &block, values);
    else
        read_block(problem->session, source, type, shape, &block, values);
    free(values);
    return value;
}

void yl_load_inputs(YlInputs *inputs)
{
    YlProblem *problem = inputs->problem;
    const YlOptions *options = inputs->options;
    const YlParameter *parameters = problem->model->parameters;
    for (int p = 0; p < problem->model->parameter_count; p++)
        if (parameters[p].rank == 0)
            problem->inputs[p] = yl_load(inputs, &inputs->sources[p], parameters[p].type);
    yl_settle_extents(inputs);
    yl_agree(problem->session);
    const char *fault = yl_problem_start(problem, options->grid, options->memory);
    if (fault)
        yl_refuse(problem->session, "%s", fault);
    for (int p = 0; p < problem->model->parameter_count; p++)
        if (parameters[p].rank > 0 && !problem->inputs[p].field) /* or it is borrowed */
            problem->inputs[p] = yl_load(inputs, &inputs->sources[p], parameters[p].type);
    yl_agree(problem->session);
}

YlValue *yl_load_seeds(const YlInputs *inputs)
{
    const YlProblem *problem = inputs->problem;
    YlValue *seeds = yl_values_new(problem);
    for (int p = 0; p < problem->model->parameter_count; p++) {
        YlSource *source = &inputs->seeds[p];
        if (yl_is_given(source))
            seeds[p] = yl_load(inputs, source, problem->model->parameters[p].type);
        else if (source->name)
            yl_say(problem->session, "%s: not given, so zero", source->name);
    }
    yl_agree(problem->session);
    return seeds;
}
