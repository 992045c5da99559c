#include "report/table.h"

#include <string.h>

static void add_row(TextTable *table, va_list cells)
{
    for (const char *side = table->sides; *side; side++)
        g_ptr_array_add(table->cells, va_arg(cells, char *));
}

TextTable *text_table_new(Context *context, const char *sides, ...)
{
    TextTable *table = NEW(context, TextTable);
    *table = (TextTable){context, sides, list_new(context)};
    va_list cells;
    va_start(cells, sides);
    add_row(table, cells);
    va_end(cells);
    return table;
}

void text_table_add(TextTable *table, ...)
{
    va_list cells;
    va_start(cells, table);
    add_row(table, cells);
    va_end(cells);
}

const char *text_table_plain(const TextTable *table)
{
    size_t columns = strlen(table->sides);
    g_autofree int *widths = g_new0(int, columns);
    FOR_EACH (char, cell, table->cells)
        widths[cell_at % columns] = MAX(widths[cell_at % columns], (int)strlen(cell));
    GString *out = context_string(table->context);
    FOR_EACH (char, cell, table->cells) {
        size_t column = cell_at % columns;
        g_string_append_printf(out, "  %*s",
                               widths[column] * (table->sides[column] == 'l' ? -1 : 1), cell);
        if (column + 1 < columns)
            continue;
        while (out->len && out->str[out->len - 1] == ' ')
            g_string_truncate(out, out->len - 1);
        g_string_append_c(out, '\n');
    }
    return out->str;
}

const char *html_escaped(Context *context, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return context_own(context, g_markup_escape_text(valid, -1), g_free);
}

const char *text_table_html(const TextTable *table)
{
    size_t columns = strlen(table->sides);
    GString *out = g_string_assign(context_string(table->context), "<div class=wide><table>\n");
    FOR_EACH (char, cell, table->cells) {
        size_t column = cell_at % columns;
        const char *tag = cell_at < columns ? "th" : "td";
        g_string_append_printf(out, "%s<%s class=%c>%s</%s>%s", column ? "" : "<tr>", tag,
                               table->sides[column], html_escaped(table->context, cell), tag,
                               column + 1 < columns ? "" : "</tr>\n");
    }
    return g_string_append(out, "</table></div>\n")->str;
}
