/* Each case in tests/c/samples must give the bits that gcc gives, as lowered and once normalised.
 */
#include "frontend/frontend.h"
#include "interpreter.h"
#include "ir/verify.h"
#include "normal/normal.h"

#include "runner.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

enum { NY = 6, NX = 7, MOST_STEPS = 4 };

typedef double Case(int nt, int ny, int nx, double *a, double *b);

static const char *const samples[] = {"tests/c/samples/control.c", "tests/c/samples/memory.c",
                                      "tests/c/samples/swaps.c"};

static void *compile(const char *file)
{
    g_autofree char *library = NULL;
    g_close(g_file_open_tmp("caseXXXXXX.so", &library, NULL), NULL);
    const char *command[] = {"gcc", "-w", "-shared", "-fPIC", file, "-o", library, "-lm", NULL};
    int status = -1;
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    void *handle = dlopen(library, RTLD_NOW);
    g_unlink(library);
    ck_assert_int_eq(status, 0);
    ck_assert_ptr_nonnull(handle);
    return handle;
}

static Program *read_case(Context *context, const char *file, const char *entry)
{
    return read_model(context, &(Sources){(char *[]){(char *)file, NULL}, .entry = entry});
}

static bool holds(Outcome outcome, const char *name, const double *expected, guint count)
{
    GArray *actual = g_hash_table_lookup(outcome.results, name);
    return actual && actual->len == count &&
           memcmp(actual->data, expected, count * sizeof *expected) == 0;
}

static const char *difference(const Program *program, Outcome inputs, Case *compiled, Form form)
{
    const char *fault = program_fault(program, form);
    for (int nt = 0; nt <= MOST_STEPS && !fault; nt++) {
        double a[NY * NX], b[NY * NX];
        memcpy(a, ((GArray *)g_hash_table_lookup(inputs.results, "a"))->data, sizeof a);
        memcpy(b, ((GArray *)g_hash_table_lookup(inputs.results, "b"))->data, sizeof b);
        double cost = compiled(nt, NY, NX, a, b);
        Outcome outcome =
            interpret(program, context_printf(program->context, "nt=%d,ny=%d,nx=%d", nt, NY, NX));
        fault = outcome.failure;
        if (!fault && !(holds(outcome, "return", &cost, 1) && holds(outcome, "a", a, NY * NX) &&
                        holds(outcome, "b", b, NY * NX)))
            fault = context_printf(program->context, "other results with nt=%d", nt);
    }
    return fault;
}

static const char *case_fault(Context *context, const char *file, const char *name, Outcome inputs,
                              Case *compiled)
{
    if (setjmp(context->on_refusal))
        return context->refusal;
    Program *program = read_case(context, file, name);
    const char *fault = difference(program, inputs, compiled, FORM_SOURCE);
    if (fault)
        return fault;
    normalise(program, &(Roles){0});
    fault = difference(program, inputs, compiled, FORM_NORMAL);
    return fault ? context_printf(context, "in normal form, %s", fault) : NULL;
}

START_TEST(cases_match_gcc)
{
    const char *file = samples[_i];
    Context *context = context_new();
    void *library = compile(file);
    if (setjmp(context->on_refusal))
        ck_abort_msg("%s", context->refusal);
    Outcome inputs = interpret(read_case(context, file, "untouched"),
                               context_printf(context, "nt=0,ny=%d,nx=%d", NY, NX));
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:FLAT_)?CASE\\((\\w+)\\)", text, G_REGEX_MULTILINE, 0);
    ck_assert_uint_gt(g_strv_length(parts), 2);
    GString *faults = context_string(context);
    for (guint k = 1; k < g_strv_length(parts); k += 2) {
        const char *fault = case_fault(context, file, parts[k], inputs, dlsym(library, parts[k]));
        if (fault)
            g_string_append_printf(faults, "\n%s: %s", parts[k], fault);
    }
    ck_assert_msg(faults->len == 0, "%.1900s", faults->str);
    context_free(context);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("cases");
    tcase_set_timeout(cases, 120);
    tcase_add_loop_test(cases, cases_match_gcc, 0, G_N_ELEMENTS(samples));
    return run_tests("C front end", cases);
}
