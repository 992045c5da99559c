/* Damaged Fortran, which gfortran has not vouched for, must be lowered or refused, and nothing
 * worse. FUZZ_ROUNDS and FUZZ_SEED give a longer or another run. */
#include "frontend/fortran/lower.h"

#include "runner.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_ROUNDS = 300 };

static const char *const samples[] = {
    "tests/fortran/samples/legacy.f", "tests/fortran/samples/arrays.f90",
    "tests/fortran/samples/modern.f90", "tests/fortran/samples/files.F90",
    "tests/fortran/samples/habits.f90"};

static long setting(const char *name, long usual)
{
    return g_getenv(name) ? strtol(g_getenv(name), NULL, 10) : usual;
}

static int below(GRand *random, size_t limit)
{
    return g_rand_int_range(random, 0, (int)MAX(limit, 1));
}

/* A stretch of the text made of characters in `set` or, with `is_inverted`, of the others. */
static int pick_span(GRand *random, const GString *text, const char *set, bool is_inverted,
                     int *length)
{
    int start = below(random, text->len);
    const char *at = text->str + start;
    at += is_inverted ? strspn(at, set) : strcspn(at, set);
    while (at > text->str && (strchr(set, at[-1]) != NULL) != is_inverted)
        at--;
    *length = (int)(is_inverted ? strcspn(at, set) : strspn(at, set));
    return (int)(at - text->str);
}

static void replace_span(GRand *random, GString *text, const char *set, bool is_inverted)
{
    int length, other_length;
    int other = pick_span(random, text, set, is_inverted, &other_length);
    g_autofree char *replacement = g_strndup(text->str + other, other_length);
    int start = pick_span(random, text, set, is_inverted, &length);
    g_string_insert(g_string_erase(text, start, length), start, replacement);
}

static void mutate(GRand *random, GString *text)
{
    static const char *const scraps[] = {
        "(",  ")",  ",", ":",        "*",          "'",  "&",  "\n",     ";",
        "=",  "%",  "/", "[",        "]",          "::", "=>", ".",      "(:)",
        "()", "\t", "-", "\x01\xff", "2147483647", "0",  "**", "!hpf$ ", "\n!yao$ derivative "};
    int place = below(random, text->len), length = 1 + below(random, 6);
    switch (below(random, 8)) {
    case 0:
        g_string_insert(text, place, scraps[below(random, G_N_ELEMENTS(scraps))]);
        break;
    case 1:
        g_string_erase(text, place, MIN(length, (int)text->len - place));
        break;
    case 2:
        replace_span(random, text, "\n", true);
        break;
    case 3:
        replace_span(random, text, " ,()\n", true);
        break;
    default:
        replace_span(random, text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", false);
    }
}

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

    long rounds = setting("FUZZ_ROUNDS", USUAL_ROUNDS), seed = setting("FUZZ_SEED", 1), lowered = 0;
    for (long round = 0; round < rounds; round++) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(seed + round));
        g_autoptr(GString) text = g_string_new(original);
        for (int count = 1 + below(random, 3); count; count--)
            mutate(random, text);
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
    tcase_set_timeout(tests, 30 + (double)setting("FUZZ_ROUNDS", USUAL_ROUNDS) / 10);
    tcase_add_loop_test(tests, damaged_source_is_lowered_or_refused, 0, G_N_ELEMENTS(samples));
    return run_tests("fortran fuzz", tests);
}
