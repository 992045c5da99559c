/* Damaged Fortran, which gfortran has not vouched for, must be lowered or refused, and nothing
 * worse. FUZZ_ROUNDS and FUZZ_SEED give a longer or another run. */
#include "frontend/fortran/lower.h"

#include "damage.h"
#include "runner.h"

#include <string.h>

enum { USUAL_ROUNDS = 300 };

static const char *const samples[] = {
    "tests/fortran/samples/legacy.f", "tests/fortran/samples/arrays.f90",
    "tests/fortran/samples/modern.f90", "tests/fortran/samples/files.F90",
    "tests/fortran/samples/habits.f90"};

static const char *const scraps[] = {
    "(",  ")",  ",", ":",        "*",          "'",  "&",  "\n",     ";",
    "=",  "%",  "/", "[",        "]",          "::", "=>", ".",      "(:)",
    "()", "\t", "-", "\x01\xff", "2147483647", "0",  "**", "!hpf$ ", "\n!yao$ derivative ",
    NULL};

static bool is_lowered(Context *context, const char *file, const char *text)
{
    if (setjmp(context->on_refusal)) {
        ck_assert_ptr_nonnull(strstr(context->refusal, ": error: "));
        return false;
    }
    Sources sources = {.files = (char *[]){(char *)file, NULL}};
    GPtrArray *units = list_new(context);
    f_parse(context, f_split_lines(context, &sources, file, text), units);
    return f_lower(context, &sources, units)->program->body != NULL;
}

START_TEST(damaged_source_is_lowered_or_refused)
{
    const char *file = samples[_i];
    Context *reader = context_new();
    ck_assert_msg(!setjmp(reader->on_refusal), "cannot read %s", file);
    const char *original = f_read_text(reader, &(Sources){0}, file);
    ck_assert(is_lowered(reader, file, original));

    long rounds = fuzz_setting("FUZZ_ROUNDS", USUAL_ROUNDS), seed = fuzz_setting("FUZZ_SEED", 1),
         lowered = 0;
    for (long round = 0; round < rounds; round++) {
        g_autoptr(GString) text = damaged(original, seed + round, scraps);
        Context *context = context_new();
        lowered += is_lowered(context, file, text->str);
        context_free(context);
    }
    context_free(reader);
    ck_assert_msg(rounds < USUAL_ROUNDS || (lowered > 0 && lowered < rounds),
                  "the damage never, or always, reaches the end of lowering");
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 30 + (double)fuzz_setting("FUZZ_ROUNDS", USUAL_ROUNDS) / 10);
    tcase_add_loop_test(tests, damaged_source_is_lowered_or_refused, 0, G_N_ELEMENTS(samples));
    return run_tests("fortran fuzz", tests);
}
