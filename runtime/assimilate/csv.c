/* Tables as spreadsheets and people save them. */
#include "assimilate/table.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TITLE_LINES = 200, LONGEST_ROW = 1 << 16 };

typedef struct {
    const char *at;
    long line;
} Cursor;

typedef struct {
    YlTable table;
    char *contents;
    size_t size;
    Cursor next;
    char delimiter;
    long line; /* where this row begins */
    int count, header_count;
    const char **header;
    /* The first places of each decimal mark, and of a comma that might mark thousands. */
    const char *point, *comma, *doubtful_comma;
    char *cells[LONGEST_ROW];
    char row[LONGEST_ROW];
} Csv;

static bool is_at_end(const Csv *csv)
{
    return csv->next.at == csv->contents + csv->size;
}

static char peek(const Csv *csv)
{
    return is_at_end(csv) ? '\n' : *csv->next.at;
}

/* Every kind of line end comes back as one '\n'. */
static char take(Csv *csv)
{
    if (is_at_end(csv))
        return '\n';
    char c = *csv->next.at++;
    if (c == '\r' && !is_at_end(csv) && peek(csv) == '\n')
        csv->next.at++;
    csv->next.line += c == '\r' || c == '\n';
    return c == '\r' ? '\n' : c ? c : '?';
}

static bool is_blank(const Csv *csv, char c)
{
    return c == ' ' || (c == '\t' && csv->delimiter != '\t');
}

/* Copies up to the closing quote; NULL if there is none. */
static char *take_quoted(Csv *csv, char *out, const char *limit)
{
    take(csv);
    while (!is_at_end(csv) && out < limit) {
        char c = take(csv);
        if (c == '"' && peek(csv) != '"')
            return out;
        *out++ = c == '"' ? take(csv) : c;
    }
    return NULL;
}

/* Splits the next row into `cells`; false if it is too long or a quote stays open. */
static bool split_row(Csv *csv)
{
    char *out = csv->row, *limit = csv->row + LONGEST_ROW - 1;
    csv->line = csv->next.line;
    csv->count = 0;
    for (char c = 0; c != '\n';) {
        char *cell = csv->cells[csv->count++] = out;
        while (is_blank(csv, peek(csv)))
            take(csv);
        if (peek(csv) == '"')
            out = take_quoted(csv, out, limit);
        while (out && out < limit && (c = take(csv)) != '\n' && c != csv->delimiter)
            *out++ = c;
        if (!out || out >= limit)
            return false;
        while (out > cell && is_blank(csv, out[-1]))
            out--;
        *out++ = '\0';
    }
    while (csv->delimiter == ' ' && csv->count > 1 && !*csv->cells[csv->count - 1])
        csv->count--;
    return true;
}

static void skip_line(Csv *csv)
{
    while (take(csv) != '\n')
        continue;
}

static const char *place(YlTable *table, int column)
{
    const Csv *csv = (Csv *)table;
    return yl_text(table->session, "%s:%ld: column %d (%s)", table->path, csv->line, column + 1,
                   csv->header[column]);
}

static bool next_row(YlTable *table)
{
    Csv *csv = (Csv *)table;
    while (!is_at_end(csv)) {
        if (peek(csv) == '#') {
            skip_line(csv);
            continue;
        }
        if (!split_row(csv))
            yl_refuse(table->session,
                      "%s:%ld: a quote is not closed, or the row is longer than %d "
                      "bytes",
                      table->path, csv->line, LONGEST_ROW);
        int used = csv->count;
        while (used > 0 && !*csv->cells[used - 1])
            used--;
        if (used > csv->header_count)
            yl_refuse(table->session,
                      "%s:%ld: column %d: the row has more cells than the header's "
                      "%d%s",
                      table->path, csv->line, used, csv->header_count,
                      csv->delimiter == ',' ? "; are there decimal commas?" : "");
        if (used > 0)
            return true;
    }
    if (csv->doubtful_comma && !csv->comma)
        yl_refuse(table->session,
                  "%s: the comma may mark decimals or thousands; save the file "
                  "with decimal points",
                  csv->doubtful_comma);
    return false;
}

static const char *text(YlTable *table, int column)
{
    const Csv *csv = (Csv *)table;
    if (column >= csv->count)
        yl_refuse(table->session, "%s: the row ends before it", place(table, column));
    return csv->cells[column];
}

static bool is_missing(const char *cell)
{
    static const char *const words[] = {"nan", "na", "n/a", "#n/a", "null"};
    for (size_t i = 0; !isdigit((unsigned char)*cell) && i < sizeof words / sizeof *words; i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return !*cell;
}

static bool may_mark_thousands(const char *cell, const char *comma)
{
    cell += strspn(cell, "+-");
    return *cell != '0' && comma > cell && comma - cell <= 3 && strlen(comma + 1) == 3;
}

static void note_mark(Csv *csv, int column, const char *cell, const char *comma)
{
    const char **first = !comma ? &csv->point
                         : csv->delimiter != ';' && may_mark_thousands(cell, comma)
                             ? &csv->doubtful_comma
                             : &csv->comma;
    if (*first)
        return;
    *first = place(&csv->table, column);
    const char *other = comma ? csv->point : csv->comma ? csv->comma : csv->doubtful_comma;
    if (other)
        yl_refuse(csv->table.session,
                  "%s: '%s' has a %s, but %s has a %s; use one decimal mark, "
                  "and none for thousands",
                  *first, cell, comma ? "comma" : "point", other, comma ? "point" : "comma");
}

static double number(YlTable *table, int column)
{
    const char *cell = text(table, column);
    if (is_missing(cell))
        return NAN;
    char digits[128], *end = digits;
    size_t length = 0;
    const char *comma = NULL;
    bool has_mark = false;
    for (; cell[length] && length < sizeof digits - 1; length++) {
        char c = cell[length];
        comma = c == ',' ? cell + length : comma;
        has_mark |= c == ',' || c == '.';
        digits[length] = c == ','               ? '.'
                         : c == 'D' || c == 'd' ? 'e'
                         : c == 'x' || c == 'X' ? '?'
                                                : c;
    }
    digits[length] = '\0';
    double value = strtod(digits, &end);
    if (cell[end - digits] || !isfinite(value))
        yl_refuse(table->session, "%s: '%s' is not a number", place(table, column), cell);
    if (has_mark)
        note_mark((Csv *)table, column, cell, comma);
    return value;
}

static double seconds(YlTable *table, int column)
{
    const char *cell = text(table, column);
    double date = yl_parse_date(cell);
    if (isnan(date) && !is_missing(cell))
        yl_refuse(table->session, "%s: '%s' is not a date such as 2011-03-11T05:46:24",
                  place(table, column), cell);
    return date;
}

static int find(YlTable *table, const char *name, YlAxisKind kind)
{
    const Csv *csv = (Csv *)table;
    int found = YL_NO_COLUMN;
    for (int c = 0; c < csv->header_count; c++) {
        if (strcasecmp(csv->header[c], name) != 0)
            continue;
        if (found != YL_NO_COLUMN)
            yl_refuse(table->session, "%s: columns %d and %d are both named %s", table->path,
                      found + 1, c + 1, name);
        found = c;
    }
    for (int c = 0; kind && found == YL_NO_COLUMN && c < csv->header_count; c++)
        if (yl_kind_of_word(csv->header[c]) == kind)
            found = find(table, csv->header[c], YL_OTHER_AXIS);
    return found;
}

static void close_csv(YlTable *table)
{
    Csv *csv = (Csv *)table;
    munmap(csv->contents, csv->size);
    free(csv);
}

static int count_names(const Csv *csv, const char *const *names)
{
    int found = 0;
    for (int n = 0; names[n] && (n == 0 || found > 0); n++)
        for (int c = 0; c < csv->count; c++)
            if (strcasecmp(csv->cells[c], names[n]) == 0) {
                found++;
                break;
            }
    return csv->count > 1 ? found : 0;
}

static void find_header(Csv *csv, const char *const *names)
{
    Cursor line = csv->next, best_line = line;
    int best = 0;
    char best_delimiter = 0;
    for (; line.line <= MOST_TITLE_LINES && !is_at_end(csv); line = csv->next) {
        for (const char *delimiter = ",;\t "; *delimiter; delimiter++) {
            csv->delimiter = *delimiter;
            /* Words of a title are no header, unless nothing else is. */
            int score =
                split_row(csv) ? count_names(csv, names) * (*delimiter == ' ' ? 1 : 100) : 0;
            if (score > best) {
                best = score;
                best_line = line;
                best_delimiter = *delimiter;
            }
            csv->next = line;
        }
        skip_line(csv);
    }
    if (best == 0)
        yl_refuse(csv->table.session,
                  "%s: no line is a header with a column %s; name the column "
                  "of values as in --obs %s:value=NAME",
                  csv->table.path, names[0], csv->table.path);
    csv->next = best_line;
    csv->delimiter = best_delimiter;
    split_row(csv);
    csv->header_count = csv->count;
    csv->header = yl_keep(csv->table.session, csv->count, sizeof(char *));
    for (int c = 0; c < csv->count; c++)
        csv->header[c] = yl_text(csv->table.session, "%s", csv->cells[c]);
}

/* Mapped, so that the ranks of a node share one copy. */
static void map_file(Csv *csv)
{
    const YlTable *table = &csv->table;
    struct stat status;
    int descriptor = open(table->path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        yl_refuse(table->session, "cannot read %s: %s", table->path, strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        yl_refuse(table->session, "%s is empty, or not a regular file", table->path);
    csv->size = status.st_size;
    csv->contents = mmap(NULL, csv->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (csv->contents == MAP_FAILED || close(descriptor) != 0)
        yl_refuse(table->session, "cannot read %s: %s", table->path, strerror(errno));
    if (memchr(csv->contents, '\0', csv->size < 64 ? csv->size : 64))
        yl_refuse(table->session, "%s is neither NetCDF nor plain text; save it as CSV in UTF-8",
                  table->path);
}

YlTable *yl_csv_open(YlSession *session, const char *path, const char *const *names)
{
    Csv *csv = yl_zeroed(1, sizeof *csv);
    csv->table = (YlTable){session, path, find, next_row, number, seconds, text, place, close_csv};
    map_file(csv);
    bool has_byte_order_mark = csv->size >= 3 && memcmp(csv->contents, "\xEF\xBB\xBF", 3) == 0;
    csv->next = (Cursor){csv->contents + 3 * has_byte_order_mark, 1};
    find_header(csv, names);
    return &csv->table;
}
