/* What one compilation owns: an arena, and the way out when a model is refused. */
#pragma once

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>

typedef struct {
    const char *file; /* as the user named it */
    int line, column; /* from 1; 0 if unknown */
} Position;

typedef struct {
    GArray *cleanups;
    GPtrArray *chunks;
    size_t chunk_used;
    int next_id;
    jmp_buf on_refusal; /* the caller of the pipeline sets this */
    char *refusal;      /* the whole message, once `refuse` has jumped */
} Context;

Context *context_new(void);
void context_free(Context *context);

/* All of these live until context_free. */
void *context_alloc(Context *context, size_t bytes); /* zeroed */
#define NEW(context, Type) ((Type *)context_alloc(context, sizeof(Type)))
#define NEW_ARRAY(context, Type, count) ((Type *)context_alloc(context, sizeof(Type) * (count)))
char *context_printf(Context *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
GString *context_string(Context *context);
GPtrArray *list_new(Context *context);
GPtrArray *list_copy(Context *context, const GPtrArray *list);
GHashTable *table_new(Context *context); /* keyed by address; never iterate it, its order varies */
GHashTable *name_table_new(Context *context);
/* Calls `release(object)` at context_free, latest first, so a refusal leaks nothing. */
void *context_own(Context *context, void *object, GDestroyNotify release);

/* Adds `item` unless it is there; returns whether it was added. */
bool list_add_once(GPtrArray *list, void *item);
bool list_has(const GPtrArray *list, const void *item);

/* `list` is evaluated once. The body sees the item's place as ITEM_at. */
#define FOR_EACH(Type, item, list)                                                                 \
    WITH_LIST(Type, item, list)                                                                    \
    for (guint item##_at = 0;                                                                      \
         item##_at < item##_of_loop->len && (item = item##_of_loop->pdata[item##_at], 1);          \
         item##_at++)
#define FOR_EACH_REVERSED(Type, item, list)                                                        \
    WITH_LIST(Type, item, list)                                                                    \
    for (guint item##_at = item##_of_loop->len;                                                    \
         item##_at-- && (item = item##_of_loop->pdata[item##_at], 1);)
#define WITH_LIST(Type, item, list)                                                                \
    for (const GPtrArray *item##_of_loop = (list), *item##_once = item##_of_loop; item##_once;)    \
        for (Type * item; item##_once; item##_once = NULL)

/* Stores "file:line:column: error: cause", the source line and `advice` (what to do; may be
 * NULL) in context->refusal, and jumps to context->on_refusal. */
G_NORETURN void refuse(Context *context, Position at, const char *advice, const char *cause, ...)
    G_GNUC_PRINTF(4, 5);
