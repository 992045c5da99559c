#include "ir/context.h"

#include <string.h>

enum { CHUNK_BYTES = 1 << 18, ALIGNMENT = 16 };

typedef struct {
    void *object;
    GDestroyNotify release;
} Cleanup;

Context *context_new(void)
{
    Context *context = g_new0(Context, 1);
    context->cleanups = g_array_new(FALSE, FALSE, sizeof(Cleanup));
    context->chunks = g_ptr_array_new_with_free_func(g_free);
    context->chunk_used = CHUNK_BYTES;
    return context;
}

void context_free(Context *context)
{
    for (guint k = context->cleanups->len; k--;) {
        Cleanup cleanup = g_array_index(context->cleanups, Cleanup, k);
        cleanup.release(cleanup.object);
    }
    g_array_unref(context->cleanups);
    g_ptr_array_unref(context->chunks);
    g_free(context);
}

void *context_own(Context *context, void *object, GDestroyNotify release)
{
    Cleanup cleanup = {object, release};
    g_array_append_val(context->cleanups, cleanup);
    return object;
}

void *context_alloc(Context *context, size_t bytes)
{
    bytes = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    if (bytes > CHUNK_BYTES / 4)
        return context_own(context, g_malloc0(bytes), g_free);
    if (context->chunk_used + bytes > CHUNK_BYTES) {
        g_ptr_array_add(context->chunks, g_malloc0(CHUNK_BYTES));
        context->chunk_used = 0;
    }
    char *chunk = context->chunks->pdata[context->chunks->len - 1];
    context->chunk_used += bytes;
    return chunk + context->chunk_used - bytes;
}

char *context_printf(Context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return context_own(context, text, g_free);
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

GString *context_string(Context *context)
{
    return context_own(context, g_string_new(""), free_string);
}

GPtrArray *list_new(Context *context)
{
    return context_own(context, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *table_new(Context *context)
{
    return context_own(context, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

GHashTable *name_table_new(Context *context)
{
    return context_own(context, g_hash_table_new(g_str_hash, g_str_equal),
                       (GDestroyNotify)g_hash_table_unref);
}

bool list_has(const GPtrArray *list, const void *item)
{
    for (guint k = 0; k < list->len; k++)
        if (list->pdata[k] == item)
            return true;
    return false;
}

bool list_add_once(GPtrArray *list, void *item)
{
    if (list_has(list, item))
        return false;
    g_ptr_array_add(list, item);
    return true;
}

static void append_source_line(GString *message, Position at)
{
    g_autofree char *text = NULL;
    if (at.line < 1 || !g_file_get_contents(at.file, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", at.line + 1);
    if (g_strv_length(lines) < (guint)at.line)
        return;
    const char *line = g_strchomp(lines[at.line - 1]);
    g_string_append_printf(message, "%5d | %s\n      | ", at.line, line);
    for (int k = 0; k < at.column - 1 && line[k]; k++)
        g_string_append_c(message, line[k] == '\t' ? '\t' : ' ');
    g_string_append(message, "^\n");
}

void refuse(Context *context, Position at, const char *advice, const char *cause, ...)
{
    GString *message = context_string(context);
    if (at.file)
        g_string_printf(message, "%s:%d:%d: error: ", at.file, MAX(at.line, 1), MAX(at.column, 1));
    else
        g_string_assign(message, "yaolayout: error: ");
    va_list arguments;
    va_start(arguments, cause);
    g_string_append_vprintf(message, cause, arguments);
    va_end(arguments);
    g_string_append_c(message, '\n');
    if (at.file)
        append_source_line(message, at);
    if (advice)
        g_string_append_printf(message, "help: %s\n", advice);
    context->refusal = message->str;
    longjmp(context->on_refusal, 1);
}

GPtrArray *list_copy(Context *context, const GPtrArray *list)
{
    GPtrArray *copy = list_new(context);
    g_ptr_array_extend(copy, (GPtrArray *)list, NULL, NULL);
    return copy;
}
