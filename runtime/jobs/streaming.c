#include "jobs/streaming.h"

#include "jobs/stream.h"

#include <math.h>
#include <stdlib.h>

/* A job that would read an array again and again holds a larger one. */
enum { WINDOW_BYTES = 128 << 10, HELD_FOR_ONE_SWEEP = 4 << 20, HELD_FOR_MANY = 64 << 20 };

/* A bit for each sweep that the job runs. */
static unsigned sweeps_of(YlJob job)
{
    return job == YL_JOB_FORWARD                             ? 1U << YL_FORWARD
           : job == YL_JOB_TANGENT                           ? 1U << YL_TANGENT
           : job == YL_JOB_GRADIENT || job == YL_JOB_ADJOINT ? 1U << YL_ADJOINT
                                                             : ~0U;
}

/* Whether the results of one sweep are the job's. */
static bool is_one_sweep(const YlOptions *options)
{
    return sweeps_of(options->job) != ~0U && options->each.count == 0;
}

/* NULL, or why the job needs the array whole. */
static const char *obstacle(const YlInputs *inputs, const YlParameter *parameter)
{
    const YlOptions *options = inputs->options;
    YlSession *session = inputs->problem->session;
    for (YlSweep sweep = YL_FORWARD; sweep <= YL_ADJOINT; sweep++)
        if (sweeps_of(options->job) >> sweep & 1 && parameter->records.obstacles[sweep])
            return yl_text(session, "%s needs all its records at once",
                           parameter->records.obstacles[sweep]);
    if ((parameter->is_output || parameter->is_control) && !is_one_sweep(options))
        return "this job keeps its controls and outputs in memory";
    if (options->obs.count > 0 &&
        (parameter->is_observable || (parameter->feeds_only_cost && options->model_cost == 0)))
        return "--obs needs it so";
    if (yl_list_value(&options->hold, parameter->name))
        return "--hold names it";
    return yl_list_value(&options->save, parameter->name) ? "--save names it" : NULL;
}

/* A restart must find the same windows, so they depend on neither the ranks nor, then, --memory. */
static long records_a_window(const YlInputs *inputs, int p)
{
    const YlOptions *options = inputs->options;
    const YlParameter *parameter = &inputs->problem->model->parameters[p];
    const YlShape *shape = &inputs->problem->shapes[p];
    double bytes = (double)yl_shape_size(shape) * (double)yl_type_size(parameter->type);
    double allowed = options->memory > 0 && !options->restart ? options->memory / 16 : INFINITY;
    bool is_once = is_one_sweep(options) && options->repeat == 1;
    if (!parameter->records.is_indexed ||
        bytes <= fmin(allowed, is_once ? HELD_FOR_ONE_SWEEP : HELD_FOR_MANY))
        return 0;
    /* Unless time comes first, a window is scattered over the whole file. */
    double extent = (double)shape->extents[parameter->records.dimension];
    double wanted = fmin(allowed / 4, parameter->records.dimension ? HELD_FOR_MANY : WINDOW_BYTES);
    double records = fmax(1, floor(wanted / (bytes / extent)));
    return records * parameter->records.most_at_once < extent && records < extent ? (long)records
                                                                                  : 0;
}

void yl_choose_streams(const YlInputs *inputs)
{
    YlProblem *problem = inputs->problem;
    for (int p = 0; p < problem->model->parameter_count; p++) {
        const YlParameter *parameter = &problem->model->parameters[p];
        long records = records_a_window(inputs, p);
        const char *why = records ? obstacle(inputs, parameter) : NULL;
        problem->window_records[p] = why ? 0 : records;
        if (why)
            yl_say(problem->session, "%s: held whole, since %s", parameter->name, why);
        else if (records)
            yl_say(problem->session, "%s: streamed, %ld record%s at a time", parameter->name,
                   records, records == 1 ? "" : "s");
    }
}

YlValue yl_streamed_value(YlInputs *inputs, YlSource *source)
{
    YlProblem *problem = inputs->problem;
    const YlOptions *options = inputs->options;
    int p = source->parameter;
    const YlParameter *parameter = &problem->model->parameters[p];
    const char *folder = getenv("TMPDIR");
    const char *path =
        options->restart
            ? yl_text(problem->session, "%s.records-%s", options->restart, parameter->name)
        : options->out
            ? options->out
            : yl_text(problem->session, "%s/yaolayout", folder && *folder ? folder : "/tmp");
    YlRecordStream *stream =
        yl_stream_new(problem, source, problem->window_records[p], path, options->restart != NULL);
    stream->forgets = sweeps_of(options->job) == 1U << YL_ADJOINT &&
                      source == &inputs->sources[p] && !parameter->records.adjoint_reads;
    stream->next = inputs->streams;
    inputs->streams = stream;
    return (YlValue){.field = yl_new_field(problem, p, parameter->type), .stream = &stream->stream};
}

void yl_describe_streams(const YlInputs *inputs)
{
    for (YlRecordStream *stream = inputs->streams; stream; stream = stream->next)
        yl_describe_stream(stream);
}

void yl_close_streams(YlInputs *inputs)
{
    for (; inputs->streams; inputs->streams = inputs->streams->next)
        yl_stream_free(inputs->streams);
}
