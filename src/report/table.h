/* Rows of text, set in columns for a terminal or as an HTML table. */
#pragma once

#include "ir/context.h"

typedef struct {
    Context *context;
    const char *sides; /* a letter a column: l or r */
    GPtrArray *cells;  /* row by row, the headings first */
} TextTable;

/* Both take one text for each column. */
TextTable *text_table_new(Context *context, const char *sides, ...);
void text_table_add(TextTable *table, ...);
const char *text_table_plain(const TextTable *table);
const char *text_table_html(const TextTable *table);

const char *html_escaped(Context *context, const char *text);
