#include "cli/check/printed.h"

#include <math.h>
#include <string.h>

static const double ROUNDING = 1e-10;

/* The worth of the last digit of the real number from `text` to `end`; 0 if it is an integer. */
static double last_place(const char *text, const char *end)
{
    const char *point = memchr(text, '.', end - text);
    if (!point)
        return 0;
    size_t decimals = strspn(point + 1, "0123456789");
    const char *mark = point + 1 + decimals;
    return pow(10, (mark < end ? g_ascii_strtod(mark + 1, NULL) : 0) - (double)decimals);
}

/* Steps over a number in each text, if they are there and agree. */
static bool skip_close_numbers(const char **got, const char **want)
{
    char *got_end = NULL, *want_end = NULL;
    if (!strchr("+-.0123456789", **got) || !strchr("+-.0123456789", **want))
        return false;
    double a = g_ascii_strtod(*got, &got_end), b = g_ascii_strtod(*want, &want_end);
    double place = fmin(last_place(*got, got_end), last_place(*want, want_end));
    if (got_end == *got || want_end == *want ||
        (a != b && !(place > 0 && fabs(a - b) <= fmax(1.01 * place, ROUNDING * fabs(b)))))
        return false;
    *got = got_end;
    *want = want_end;
    return true;
}

static const char *line_at(Context *context, const char *text, const char *place)
{
    enum { SHOWN = 60 };
    const char *start = place;
    while (start > text && start[-1] != '\n' && place - start < SHOWN)
        start--;
    if (!*start)
        return "(nothing)";
    return context_printf(context, "%.*s", (int)MIN(strcspn(start, "\n"), 2 * SHOWN), start);
}

const char *printed_difference(Context *context, const char *got, const char *want, bool is_exact)
{
    const char *a = got, *b = want;
    int line = 1;
    while (*a || *b) {
        if (!is_exact && skip_close_numbers(&a, &b))
            continue;
        if (*a != *b)
            return context_printf(context, "line %d reads: %s\nand should read: %s", line,
                                  line_at(context, got, a), line_at(context, want, b));
        line += *a == '\n';
        a++;
        b++;
    }
    return NULL;
}
