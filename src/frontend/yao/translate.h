/* Writes a graph's nests as C. Each model says where the values are. */
#pragma once

#include "frontend/yao/project.h"

/* An array of a model, and the subscript that picks a level of it, or "". */
typedef struct {
    const char *name, *level;
    const char *declaration; /* with %s for the name */
} YaoArray;

typedef struct YaoWriter YaoWriter;
struct YaoWriter {
    YaoProject *project;
    Context *context;
    GString *body;
    bool is_job;
    const char *point_form; /* of an element, with %s for an array over a space of one point */
    const YaoTrajectory *trajectory; /* whose step is being written */
    /* What `reader` finds at that lag, as in YlYaoSlot. The reader of an accessor is NULL. */
    YaoArray (*read)(YaoWriter *writer, const YaoModule *reader, const YaoModule *source,
                     int output, long lag);
    /* The array in that role; its name is NULL if the model has none. */
    YaoArray (*own)(YaoWriter *writer, const YaoModule *module, int output, YlYaoRole role);
    void (*before_nest)(YaoWriter *writer, const GPtrArray *modules); /* may be NULL */
    void *data;
};

/* Adds a line of code that stands for that place in the user's files. */
void yao_put(const YaoWriter *writer, Position at, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Sets YAO's variables for a step of writer->trajectory; `time` is C. */
void yao_put_clock(const YaoWriter *writer, const char *time);
void yao_put_nests(YaoWriter *writer);
/* `from` may have no name, which means zeros. */
void yao_put_copy(const YaoWriter *writer, const YaoModule *module, YaoArray to, YaoArray from);
/* Sets YAO's variables and calls the forward, on the arrays Yin and Yout. */
void yao_put_call(const YaoWriter *writer, const YaoModule *module, Position at,
                  const char *const *point);

bool yao_is_at_own_point(const YaoConnection *connection);
const char *yao_dimensions(Context *context, const YaoSpace *space); /* "" for one point */
const char *yao_output_name(Context *context, const YaoModule *module, int output);
const char *yao_filled_in(Context *context, const char *form, const char *name); /* for %s */

/* Returns the accessors' definitions, and puts what the entry must do for them. */
const char *yao_accessor_text(YaoWriter *writer);

/* Reads the whole C text, which `sources` then holds: what is kept of the headers, then
 * `accessors`, then the entry with writer->body. */
typedef struct {
    const GPtrArray *kept; /* YaoEntity */
    const char *accessors, *parameters;
} YaoEntry;
Program *yao_read_model(const YaoWriter *writer, YaoEntry entry, Sources *sources);

Program *yao_jobs_model(YaoProject *project);
