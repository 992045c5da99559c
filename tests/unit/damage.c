#include "damage.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

long fuzz_setting(const char *name, long usual)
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

static void mutate(GRand *random, GString *text, const char *const *scraps)
{
    int place = below(random, text->len), length = 1 + below(random, 6);
    switch (below(random, 8)) {
    case 0:
        g_string_insert(text, place, scraps[below(random, g_strv_length((char **)scraps))]);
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

GString *damaged(const char *original, long seed, const char *const *scraps)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    GString *text = g_string_new(original);
    for (int count = 1 + below(random, 3); count; count--)
        mutate(random, text, scraps);
    return text;
}
