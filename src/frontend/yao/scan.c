/* What one declaration uses and changes, and the edits that say its C++ in C. */
#include "frontend/yao/headers.h"

#include <string.h>

typedef struct {
    YaoHeaders *headers;
    YaoEntity *entity;
    bool is_read; /* the expression's value is all that is taken */
    bool is_first;
} Scan;

static void scan(Scan own, CXCursor cursor);

static bool is_number(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_Enum || (kind >= CXType_Bool && kind <= CXType_LongDouble);
}

CXType yao_container_element(Context *context, CXType type)
{
    CXType plain = clang_getUnqualifiedType(clang_getCanonicalType(type));
    const char *name = yao_string(context, clang_getTypeSpelling(plain));
    if (!g_str_has_prefix(name, "std::vector<") && !g_str_has_prefix(name, "std::array<"))
        return (CXType){.kind = CXType_Invalid};
    return clang_Type_getTemplateArgumentAsType(plain, 0);
}

static bool is_open_reference(CXCursor parameter)
{
    CXType type = clang_getCursorType(parameter);
    return parameter.kind == CXCursor_ParmDecl && type.kind == CXType_LValueReference &&
           !clang_isConstQualifiedType(clang_getPointeeType(type));
}

typedef void Locate(CXSourceLocation location, CXFile *file, unsigned *line, unsigned *column,
                    unsigned *offset);

/* An edit of no bytes at a location; its file is NULL if that is not the user's. */
static YaoEdit edit_at(const Scan *own, Locate *locate, CXSourceLocation location)
{
    CXFile file = NULL;
    unsigned offset = 0;
    locate(location, &file, NULL, NULL, &offset);
    return (YaoEdit){yao_file_of(own->headers, file), offset, offset, ""};
}

static void add_edit(const Scan *own, YaoEdit edit, const char *text)
{
    YaoEdit *kept = NEW(own->headers->context, YaoEdit);
    *kept = edit;
    kept->text = text;
    if (edit.file)
        g_ptr_array_add(own->entity->edits, kept);
}

static const char *name_of(const Scan *own, CXCursor cursor)
{
    return yao_name(own->headers->context, cursor);
}

/* Rewrites the name where it is spelt, which may be in a macro. */
static void respell(const Scan *own, CXCursor cursor, const char *before, const char *after)
{
    const char *name = name_of(own, cursor);
    YaoEdit edit = edit_at(own, clang_getSpellingLocation, clang_getCursorLocation(cursor));
    edit.end += strlen(name);
    add_edit(own, edit, context_printf(own->headers->context, "%s%s%s", before, name, after));
}

/* A reference becomes a pointer, or, if it is const, a value. */
static void scan_parameter(const Scan *own, CXCursor cursor)
{
    if (clang_getCursorType(cursor).kind != CXType_LValueReference)
        return;
    CXSourceRange range = clang_getCursorExtent(cursor);
    YaoEdit edit = edit_at(own, clang_getFileLocation, clang_getRangeStart(range));
    const char *mark = edit.file ? strchr(edit.file->text + edit.start, '&') : NULL;
    if (!mark)
        return;
    edit.start = mark - edit.file->text;
    edit.end = edit.start + 1;
    add_edit(own, edit, is_open_reference(cursor) ? "*" : " ");
}

static void pass_addresses(const Scan *own, CXCursor call, CXCursor function)
{
    for (int k = 0; k < clang_Cursor_getNumArguments(call); k++) {
        if (!is_open_reference(clang_Cursor_getArgument(function, k)))
            continue;
        CXSourceRange range = clang_getCursorExtent(clang_Cursor_getArgument(call, k));
        add_edit(own, edit_at(own, clang_getFileLocation, clang_getRangeStart(range)), "&(");
        add_edit(own, edit_at(own, clang_getFileLocation, clang_getRangeEnd(range)), ")");
    }
}

static bool is_below(CXCursor expression, long limit)
{
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result)
        return false;
    bool holds = clang_EvalResult_getKind(result) == CXEval_Int &&
                 clang_EvalResult_getAsLongLong(result) < limit;
    clang_EvalResult_dispose(result);
    return holds;
}

static void note_access(const Scan *own, CXCursor call, const char *name)
{
    Context *context = own->headers->context;
    FOR_EACH (YaoModule, module, own->headers->graph->modules) {
        if (!g_str_equal(name + 3, module->name))
            continue;
        YaoAccess *access = NEW(context, YaoAccess);
        *access = (YaoAccess){module, name[1], !own->is_read,
                              module->is_tempo &&
                                  is_below(clang_Cursor_getArgument(call, module->space->rank + 1),
                                           module->space->trajectory->uptime),
                              yao_position(context, clang_getCursorLocation(call))};
        g_ptr_array_add(own->entity->accesses, access);
    }
}

/* In C++, `abs` of a real is `fabs`. */
static void scan_abs(const Scan *own, CXCursor cursor, CXCursor function)
{
    YaoHeaders *headers = own->headers;
    CXSourceLocation location = clang_getCursorLocation(cursor);
    YaoEdit edit = edit_at(own, clang_getSpellingLocation, location);
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorResultType(function)).kind;
    bool is_real = kind >= CXType_Float && kind <= CXType_LongDouble;
    char *key = context_printf(headers->context, "%p %u", (void *)edit.file, edit.start);
    const char *type = is_real ? "real" : "integer";
    const char *other = g_hash_table_lookup(headers->abs_types, key);
    if (other && !g_str_equal(other, type))
        own->entity->ambiguous_abs = yao_position(headers->context, location);
    g_hash_table_insert(headers->abs_types, key, (void *)type);
    if (is_real)
        respell(own, cursor, "f", "");
}

static void scan_reference(const Scan *own, CXCursor cursor)
{
    CXCursor target = clang_getCursorReferenced(cursor);
    if (target.kind == CXCursor_EnumConstantDecl)
        target = clang_getCursorSemanticParent(target);
    if (is_open_reference(target))
        respell(own, cursor, "(*", ")");
    YaoEntity *used = yao_entity_of(own->headers, target);
    if (!used && target.kind == CXCursor_FunctionDecl) {
        const char *name = name_of(own, target);
        own->entity->calls_extremes |= g_str_equal(name, "min") || g_str_equal(name, "max");
        if (g_str_equal(name, "abs"))
            scan_abs(own, cursor, target);
    }
    CXType type = clang_getCanonicalType(clang_getCursorType(target));
    bool is_changed =
        target.kind == CXCursor_VarDecl && !own->is_read && !clang_isConstQualifiedType(type);
    if (!used && is_changed && clang_Cursor_getStorageClass(target) == CX_SC_Static &&
        clang_getCursorLinkage(target) == CXLinkage_NoLinkage)
        own->entity->static_local =
            yao_position(own->headers->context, clang_getCursorLocation(target));
    if (!used)
        return;
    list_add_once(own->entity->uses, used);
    if (*used->suffix)
        respell(own, cursor, "", used->suffix);
    if (is_changed)
        list_add_once(own->entity->changes, used);
}

static void scan_call(const Scan *own, CXCursor cursor)
{
    CXCursor function = clang_getCursorReferenced(cursor);
    const char *name = name_of(own, function);
    if (yao_entity_of(own->headers, function))
        pass_addresses(own, cursor, function);
    else if (name[0] == 'Y' && name[1] && strchr("SGD", name[1]) && name[2] == '_')
        note_access(own, cursor, name);
}

/* Whether the cursor's first child is only read. */
static bool reads_first(const Scan *own, CXCursor cursor)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    switch (cursor.kind) {
    case CXCursor_UnexposedExpr: /* an implicit conversion */
        return own->is_read || is_number(type) || clang_isConstQualifiedType(type) ||
               (type.kind == CXType_Pointer &&
                clang_isConstQualifiedType(clang_getPointeeType(type)));
    case CXCursor_UnaryExpr: /* sizeof */
        return true;
    case CXCursor_CallExpr:
        return own->is_read && g_str_equal(name_of(own, cursor), "operator[]");
    default:
        return own->is_read &&
               (cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_ParenExpr ||
                cursor.kind == CXCursor_MemberRefExpr);
    }
}

static enum CXChildVisitResult scan_child(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                          void *data)
{
    Scan *around = data, own = *around;
    own.is_read &= around->is_first;
    around->is_first = false;
    scan(own, cursor);
    return CXChildVisit_Continue;
}

static void scan(Scan own, CXCursor cursor)
{
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr ||
        cursor.kind == CXCursor_TypeRef)
        scan_reference(&own, cursor);
    else if (cursor.kind == CXCursor_CallExpr)
        scan_call(&own, cursor);
    else if (cursor.kind == CXCursor_ParmDecl)
        scan_parameter(&own, cursor);
    own.is_read = reads_first(&own, cursor);
    own.is_first = true;
    clang_visitChildren(cursor, scan_child, &own);
}

void yao_scan(YaoHeaders *headers, YaoEntity *entity, CXCursor declaration)
{
    Scan own = {.headers = headers, .entity = entity};
    if (*entity->suffix)
        respell(&own, declaration, "", entity->suffix);
    scan(own, declaration);
}
