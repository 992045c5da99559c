/* The user's files as one text. Edits keep every line in its place, so messages point at them. */
#include "frontend/yao/headers.h"

#include <string.h>

typedef struct {
    const YaoHeaders *headers;
    const YaoExtract *extract; /* NULL for C++ */
    GPtrArray *done, *open;
} Flattening;

typedef struct {
    Context *context;
    const YaoFile *file;
    char *bytes;           /* blanked in place */
    GPtrArray *insertions; /* YaoEdit */
} Draft;

static void blank(const Draft *draft, unsigned start, unsigned end)
{
    for (; start < MIN(end, draft->file->length); start++)
        if (!g_ascii_isspace(draft->bytes[start]))
            draft->bytes[start] = ' ';
}

/* Two uses of a macro ask for the same edit of its text, which is made once. */
static void replace(const Draft *draft, unsigned start, unsigned end, const char *text)
{
    FOR_EACH (YaoEdit, other, draft->insertions)
        if (other->start == start && other->end == end && g_str_equal(other->text, text))
            return;
    YaoEdit *edit = NEW(draft->context, YaoEdit);
    *edit = (YaoEdit){NULL, start, end, text};
    g_ptr_array_add(draft->insertions, edit);
}

static YaoToken nth_token(const Draft *draft, guint place)
{
    const GPtrArray *tokens = draft->file->tokens;
    unsigned end = draft->file->length;
    return place < tokens->len ? *(YaoToken *)tokens->pdata[place] : (YaoToken){end, end, false};
}

static bool is_token(const Draft *draft, guint place, const char *text)
{
    YaoToken token = nth_token(draft, place);
    return token.end - token.start == strlen(text) &&
           g_str_has_prefix(draft->bytes + token.start, text);
}

static bool is_type_name(const Draft *draft, guint place)
{
    static const char *const names[] = {"double", "float", "YREAL", "int", "long", "unsigned"};
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
        if (is_token(draft, place, names[k]))
            return true;
    return false;
}

/* std::sqrt, double(n) and static_cast<double>(n). */
static void respell_token(const Draft *draft, guint place)
{
    YaoToken token = nth_token(draft, place), before = nth_token(draft, place - 1);
    if (is_token(draft, place, "::")) {
        bool has_scope = before.end == token.start && g_ascii_isalnum(draft->bytes[before.end - 1]);
        blank(draft, has_scope ? before.start : token.start, token.end);
    } else if (is_type_name(draft, place) && is_token(draft, place + 1, "(") &&
               !is_token(draft, place + 2, "*") && !is_type_name(draft, place - 1) &&
               !is_token(draft, place - 1, "define")) {
        replace(draft, token.start, token.start, "(");
        replace(draft, token.end, token.end, ")");
    } else if (is_token(draft, place, "static_cast")) {
        guint last = place;
        while (last < draft->file->tokens->len && !is_token(draft, last, ">"))
            last++;
        replace(draft, token.start, nth_token(draft, place + 1).end, "(");
        replace(draft, nth_token(draft, last).start, nth_token(draft, last).end, ")");
    }
}

static void remove_initialiser(const Draft *draft, const YaoDeclaration *declaration)
{
    unsigned name = 0;
    clang_getExpansionLocation(clang_getCursorLocation(declaration->cursor), NULL, NULL, NULL,
                               &name);
    bool has_started = false;
    int depth = 0;
    FOR_EACH (YaoToken, token, draft->file->tokens) {
        if (token->start <= name || token->start >= declaration->end || token->is_directive)
            continue;
        char first = draft->bytes[token->start];
        depth += (first == '[') - (first == ']');
        has_started |= depth == 0 && strchr("=({", first);
        if (has_started)
            blank(draft, token->start, token->end);
        else if (first == '[' && is_token(draft, token_at + 1, "]"))
            replace(draft, token->end, token->end,
                    context_printf(draft->context, "%lld",
                                   clang_getArraySize(clang_getCursorType(declaration->cursor))));
    }
}

static void edit_variable(const Draft *draft, const YaoExtract *extract,
                          const YaoDeclaration *declaration)
{
    bool has_value = !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(declaration->cursor));
    if (!list_has(extract->kept, declaration->entity) ||
        list_has(extract->inputs, declaration->entity))
        remove_initialiser(draft, declaration);
    else if (!has_value && clang_isCursorDefinition(declaration->cursor))
        replace(draft, declaration->end, declaration->end, " = {0}");
}

/* A std::vector is read as a pointer to its elements. Returns whether it is one. */
static bool declare_container(const Draft *draft, const YaoDeclaration *declaration, unsigned at)
{
    Context *context = draft->context;
    CXType type = clang_getCursorType(declaration->cursor), inner;
    GString *stars = context_string(context);
    for (; (inner = yao_container_element(context, type)).kind != CXType_Invalid; type = inner)
        g_string_append_c(stars, '*');
    if (!declaration->entity->is_variable || !stars->len)
        return false;
    replace(draft, at, at,
            context_printf(context, "%s %s%s;", yao_string(context, clang_getTypeSpelling(type)),
                           stars->str, declaration->entity->name));
    return true;
}

/* Declarations that overlap, as those of `double dx, dy;` do, stay or go together. */
static void keep_group(const Draft *draft, const YaoExtract *extract, const GPtrArray *group,
                       bool *is_kept)
{
    unsigned start = G_MAXUINT, end = 0;
    bool is_wanted = false;
    FOR_EACH (YaoDeclaration, declaration, group) {
        start = MIN(start, declaration->start);
        end = MAX(end, declaration->end);
    }
    FOR_EACH (YaoDeclaration, declaration, group)
        is_wanted |= list_has(extract->kept, declaration->entity) &&
                     !declare_container(draft, declaration, start);
    if (!is_wanted)
        return;
    FOR_EACH (YaoDeclaration, declaration, group)
        if (declaration->entity->is_variable)
            edit_variable(draft, extract, declaration);
    memset(is_kept + start, true, end - start);
    replace(draft, end, end, ";");
}

static void keep_declarations(const Draft *draft, const YaoExtract *extract)
{
    const YaoFile *file = draft->file;
    bool *is_kept = NEW_ARRAY(draft->context, bool, file->length + 1);
    GPtrArray *group = list_new(draft->context);
    unsigned end = 0;
    FOR_EACH (YaoDeclaration, declaration, file->declarations) {
        if (declaration->start >= end) {
            keep_group(draft, extract, group, is_kept);
            g_ptr_array_set_size(group, 0);
        }
        g_ptr_array_add(group, declaration);
        end = MAX(end, declaration->end);
    }
    keep_group(draft, extract, group, is_kept);
    FOR_EACH (YaoToken, token, file->tokens)
        if (!token->is_directive && !is_kept[token->start])
            blank(draft, token->start, token->end);
    for (guint place = 0; place < file->tokens->len; place++)
        respell_token(draft, place);
    FOR_EACH (YaoEntity, entity, extract->kept)
        FOR_EACH (YaoEdit, edit, entity->edits)
            if (edit->file == file &&
                (edit->start == edit->end || draft->bytes[edit->start] != ' '))
                replace(draft, edit->start, edit->end, edit->text);
}

/* An insertion comes before a replacement that starts where it does. */
static int by_place(const void *a, const void *b)
{
    const YaoEdit *first = *(YaoEdit *const *)a, *second = *(YaoEdit *const *)b;
    return first->start != second->start ? (int)(first->start - second->start)
                                         : (int)(first->end - second->end);
}

static const char *flatten(const Flattening *flattening, const YaoFile *file);

static int line_of(const YaoFile *file, unsigned offset)
{
    int line = 1;
    for (unsigned k = 0; k < offset; k++)
        line += file->text[k] == '\n';
    return line;
}

static void include(const Flattening *flattening, const Draft *draft, const YaoInclusion *inclusion)
{
    Context *context = draft->context;
    const YaoFile *file = draft->file;
    if (inclusion->file) {
        const char *text = flatten(flattening, inclusion->file);
        Position after = {file->name, line_of(file, inclusion->end), 1};
        replace(
            draft, inclusion->start, inclusion->end,
            context_printf(context, "%s%s", text,
                           file == flattening->headers->root ? "" : yao_line_mark(context, after)));
    } else if (flattening->extract && strncmp(file->text + inclusion->end - 3, ".h", 2) != 0) {
        blank(draft, inclusion->start, inclusion->end); /* a header of C++'s own */
    }
}

static const char *flatten(const Flattening *flattening, const YaoFile *file)
{
    Context *context = flattening->headers->context;
    bool is_repeated = !list_add_once(flattening->done, (void *)file);
    if ((is_repeated && file->is_guarded) || !list_add_once(flattening->open, (void *)file))
        return "";
    Draft draft = {context, file, context_printf(context, "%s", file->text), list_new(context)};
    if (g_str_has_prefix(file->text, "\xEF\xBB\xBF"))
        blank(&draft, 0, 3);
    if (flattening->extract)
        keep_declarations(&draft, flattening->extract);
    FOR_EACH (YaoInclusion, inclusion, file->inclusions)
        include(flattening, &draft, inclusion);
    g_ptr_array_remove(flattening->open, (void *)file);
    g_ptr_array_sort(draft.insertions, by_place);

    GString *out = context_string(context);
    if (file != flattening->headers->root)
        g_string_assign(out, yao_line_mark(context, (Position){file->name, 1, 1}));
    unsigned next = 0;
    FOR_EACH (YaoEdit, edit, draft.insertions) {
        if (edit->start < next)
            continue;
        g_string_append_len(out, draft.bytes + next, edit->start - next);
        g_string_append(out, edit->text);
        next = edit->end;
    }
    return g_string_append(g_string_append(out, draft.bytes + next), "\n")->str;
}

const char *yao_flat_text(const YaoHeaders *headers, const YaoFile *file)
{
    Context *context = headers->context;
    return flatten(&(Flattening){headers, NULL, list_new(context), list_new(context)}, file);
}

const char *yao_c_text(const YaoExtract *extract, const YaoFile *file)
{
    const YaoHeaders *headers = extract->headers;
    return flatten(&(Flattening){headers, extract, extract->done, list_new(headers->context)},
                   file);
}
