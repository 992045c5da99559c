/* Interprets each sample before and after `normalise`, at several sizes, and checks its shape.
 *
 * A sample is a line of a file in tests/normal/samples, or of a file named on the command line:
 *     //! ENTRY [SETTINGS] | CLAIM | CLAIM ...
 * A claim is a regular expression that the summary of the normal form matches or, after "no ",
 * does not. A file without such lines is one sample with no claims. */
#include "interpreter.h"

#include "frontend/frontend.h"
#include "ir/print.h"
#include "normal/normal.h"

#include "runner.h"

#include <glob.h>
#include <string.h>

typedef struct {
    char *file;
    char **words; /* the entry and its settings; may be empty */
    char **claims;
} Sample;

static const char *const sizes[] = {"nt=5,nz=6,ny=9,nx=13,n=11", "nt=0,nz=7,ny=6,nx=5,n=6",
                                    "nt=4,nz=5,ny=7,nx=6,n=8"};

static Context *shared;
static GPtrArray *samples;

static char **split(const char *text, const char *separator)
{
    return context_own(shared, g_strsplit(text, separator, 0), (GDestroyNotify)g_strfreev);
}

static void add_sample(const char *file, const char *line)
{
    char **fields = split(line, " | ");
    Sample *sample = NEW(shared, Sample);
    *sample = (Sample){context_printf(shared, "%s", file), split(*line ? fields[0] : "", " "),
                       fields + (*line != 0)};
    g_ptr_array_add(samples, sample);
}

static void add_samples(const char *file)
{
    g_autofree char *text = NULL;
    g_assert(g_file_get_contents(file, &text, NULL, NULL));
    guint before = samples->len;
    for (char **line = split(text, "\n"); *line; line++)
        if (strstr(*line, "//! "))
            add_sample(file, strstr(*line, "//! ") + 4);
    if (samples->len == before)
        add_sample(file, "");
}

static void add_time_loop(Stmt *stmt, void *summary)
{
    if (stmt->is_time_loop)
        g_string_append_printf(summary, "time loop %s\n", stmt->var ? stmt->var->name : "while");
}

static const char *summary_of(const Program *program)
{
    GString *summary = context_string(program->context);
    FOR_EACH (Parameter, parameter, program->parameters)
        g_string_append_printf(
            summary, "%s:%s%s%s%s%s.\n", parameter->name, parameter->is_input ? " input" : "",
            parameter->is_optional ? " optional" : "", parameter->is_output ? " output" : "",
            parameter->is_control ? " control" : "", parameter->is_cost ? " cost" : "");
    block_walk(program->body, add_time_loop, summary);
    return g_string_append(summary, program_text(program))->str;
}

static void check_claims(const Sample *sample, const char *name, const char *summary)
{
    for (char **claim = sample->claims; *claim; claim++) {
        bool is_denial = g_str_has_prefix(*claim, "no ");
        if (g_regex_match_simple(*claim + 3 * is_denial, summary, 0, 0) == is_denial)
            ck_abort_msg("%s: not true: %s\n%.3000s", name, *claim, summary);
    }
}

START_TEST(normalising_keeps_behaviour)
{
    const Sample *sample = samples->pdata[_i];
    Context *context = context_new();
    const char *entry = sample->words[0], *own = entry ? sample->words[1] : NULL;
    const char *name = context_printf(context, "%s %s", sample->file, entry ? entry : "");
    if (setjmp(context->on_refusal))
        ck_abort_msg("%s: %s", name, context->refusal);
    Sources sources = {.files = (char *[]){sample->file, NULL}, .entry = entry};
    Program *source = read_model(context, &sources), *normal = read_model(context, &sources);
    normalise(normal, &(Roles){0});
    for (size_t k = 0; k < G_N_ELEMENTS(sizes); k++) {
        const char *settings = context_printf(context, "%s,%s", own ? own : "", sizes[k]);
        Outcome expected = interpret(source, settings), actual = interpret(normal, settings);
        if (expected.failure)
            ck_abort_msg("%s: with %s, the source fails: %s", name, settings, expected.failure);
        const char *difference = outcome_difference(context, &expected, &actual);
        if (difference)
            ck_abort_msg("%s: with %s, %s", name, settings, difference);
    }
    check_claims(sample, name, summary_of(normal));
    context_free(context);
}
END_TEST

int main(int count, char **arguments)
{
    shared = context_new();
    samples = list_new(shared);
    glob_t files;
    g_assert(glob("tests/normal/samples/*", 0, NULL, &files) == 0);
    for (char **file = count > 1 ? arguments + 1 : files.gl_pathv; *file; file++)
        add_samples(*file);
    globfree(&files);

    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, normalising_keeps_behaviour, 0, (int)samples->len);
    int status = run_tests("normal", tests);
    context_free(shared);
    return status;
}
