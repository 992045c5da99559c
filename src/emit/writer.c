#include "emit/writer.h"

#include "emit/layout_table.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

static const char reserved[] =
    "alignas alignof asm auto bool break case char const constexpr continue default do double else "
    "enum extern false float for goto if inline int linux long nullptr register restrict return "
    "short signed sizeof static struct switch true typedef typeof union unix unsigned void "
    "volatile "
    "while size_t errno offsetof math_errhandling memset "
    "checkpoints box views scalars engine values partners tape fields failure done arguments "
    "bounds lane "
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 "
    "expm1 fabs fdim floor fma fmod hypot ilogb isfinite isinf isnan isnormal fpclassify signbit "
    "j0 j1 jn y0 y1 yn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround "
    "nearbyint "
    "nextafter nexttoward pow remainder rint round scalbln scalbn sin sinh sqrt tan tanh tgamma "
    "trunc abs labs llabs";

Writer writer_new(const Plan *plan)
{
    Context *context = plan->context;
    return (Writer){context,
                    plan,
                    context_string(context),
                    0,
                    table_new(context),
                    .taken = name_table_new(context)};
}

void line(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *whole = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    writer->depth -= whole[0] == '}';
    const char *text = whole;
    int indent = text[0] && text[0] != '#' ? 4 * writer->depth : 0;
    bool can_break = text[0] != '#' && !strchr(text, '"');
    for (int more = 0; can_break && indent + more + (int)strlen(text) > LINE_WIDTH; more = 4) {
        const char *space = g_strrstr_len(text, MAX(20, LINE_WIDTH - indent - more), " ");
        if (!space && !(space = strchr(text, ' ')))
            break;
        g_string_append_printf(writer->text, "%*s%.*s\n", indent + more, "", (int)(space - text),
                               text);
        text = space + 1;
    }
    g_string_append_printf(writer->text, "%*s%s\n", indent + 4 * (text != whole), "", text);
    writer->depth += g_str_has_suffix(whole, "{");
}

static bool is_reserved(Context *context, const char *name)
{
    g_autofree char *padded = g_strdup_printf(" %s ", reserved);
    size_t length = strlen(name);
    bool is_float_form = name[length - 1] == 'f' &&
                         strstr(padded, context_printf(context, " %.*s ", (int)length - 1, name));
    bool has_lower_case = false;
    for (const char *c = name; *c; c++)
        has_lower_case |= g_ascii_islower(*c);
    /* Longer names in capitals may be the headers' macros. */
    return is_float_form || strstr(padded, context_printf(context, " %s ", name)) ||
           (!has_lower_case && length > 2);
}

const char *fresh_name(Writer *writer, const char *wish)
{
    Context *context = writer->context;
    bool is_ours = g_ascii_strncasecmp(wish, "yl", 2) == 0 || g_str_has_prefix(wish, "MPI_") ||
                   g_str_has_prefix(wish, "Sleef");
    char *base =
        context_printf(context, "%s%s", is_ours || !g_ascii_isalpha(wish[0]) ? "v" : "", wish);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    if (is_reserved(context, base))
        base = context_printf(context, "%s_", base);
    char *name = base;
    int count = GPOINTER_TO_INT(g_hash_table_lookup(writer->taken, base));
    while (g_hash_table_contains(writer->taken, name))
        name = context_printf(context, "%s_%d", base, ++count);
    g_hash_table_insert(writer->taken, name, GINT_TO_POINTER(1));
    g_hash_table_insert(writer->taken, base, GINT_TO_POINTER(MAX(count, 1)));
    return name;
}

const char *name_of(Writer *writer, const Var *var)
{
    const char *name = g_hash_table_lookup(writer->names, var);
    if (!name)
        g_hash_table_insert(writer->names, (void *)var,
                            (void *)(name = fresh_name(writer, var->name)));
    return name;
}

/* SLEEF's name for the accuracy of its form of this call, if that is worth using. */
static const char *vector_accuracy(const Expr *call)
{
    static const char *const within_one_ulp[] = {"exp",  "exp2",  "expm1", "log",  "log10", "log1p",
                                                 "log2", "sin",   "cos",   "tan",  "asin",  "acos",
                                                 "atan", "atan2", "tanh",  "cbrt", "pow",   NULL};
    const Expr *last = call->operands[call->count - 1];
    bool is_square = call->count == 2 && last->kind == EXPR_REAL && last->real == 2;
    if (g_str_equal(call->function, "hypot"))
        return "u05";
    return g_strv_contains(within_one_ulp, call->function) && !is_square ? "u10" : NULL;
}

static const char *function_of(const Writer *writer, const Expr *expr)
{
    static const char *const type_names[] = {"int", "long", "unsigned", "ulong", "float", "double"};
    static const char *const generic[] = {"isnan",   "isinf",      "isfinite", "isnormal",
                                          "signbit", "fpclassify", NULL};
    Context *context = writer->context;
    if (expr->kind == EXPR_MIN || expr->kind == EXPR_MAX)
        return context_printf(context, "yl_%s_%s", expr->kind == EXPR_MIN ? "min" : "max",
                              type_names[expr->type]);
    if (expr->kind == EXPR_DIV || expr->kind == EXPR_REM) {
        const Expr *divisor = expr->operands[1];
        bool may_trap =
            !type_is_real(expr->type) && (divisor->kind != EXPR_INTEGER || divisor->integer <= 0);
        return !writer->is_speculative || !may_trap ? NULL
               : expr->kind == EXPR_DIV             ? "yl_divide"
                                                    : "yl_remainder";
    }
    if (expr->kind != EXPR_CALL)
        return NULL;
    bool is_float = false;
    for (int k = 0; k < expr->count; k++)
        is_float |= expr->operands[k]->type == TYPE_FLOAT;
    bool keeps_libm = !writer->maths || (is_float && writer->plan->normal->spares_floats);
    const char *ulps = keeps_libm ? NULL : vector_accuracy(expr);
    if (ulps)
        list_add_once(writer->maths, (void *)g_intern_string(context_printf(
                                         context, "YL_MATH_%s(%d, %s, %s)", type_name(expr->type),
                                         expr->count, expr->function, ulps)));
    bool is_extreme = g_str_equal(expr->function, "fmin") || g_str_equal(expr->function, "fmax");
    return context_printf(context, "%s%s%s", is_extreme || ulps ? "yl_" : "", expr->function,
                          is_float && !g_strv_contains(generic, expr->function) ? "f" : "");
}

static bool spell(GString *out, const Expr *expr, void *data)
{
    Writer *writer = data;
    if (expr->kind == EXPR_LOAD) {
        if (!writer->spell_load || !writer->spell_load(out, expr, writer))
            g_string_append(out, name_of(writer, expr->var));
        return true;
    }
    const char *function = function_of(writer, expr);
    if (function)
        g_string_append_printf(out, "%s(%s)", function,
                               codes_of(writer, expr->operands, expr->count));
    return function != NULL;
}

const char *code_of(Writer *writer, const Expr *expr)
{
    GString *out = context_string(writer->context);
    print_expr(out, expr, spell, writer);
    return out->str;
}

const char *codes_of(Writer *writer, Expr *const *exprs, int count)
{
    GString *out = context_string(writer->context);
    for (int k = 0; k < count; k++)
        g_string_append_printf(out, "%s%s", k ? ", " : "", code_of(writer, exprs[k]));
    return out->str;
}

const char *string_literal(Context *context, const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    return context_printf(context, "\"%s\"", escaped);
}

const char *lines_in_comment(Context *context, const Stmt *stmt)
{
    g_autofree char *file = g_path_get_basename(stmt->at.file ? stmt->at.file : "model");
    g_strcanon(file, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-+", '_');
    if (stmt->last_line > stmt->at.line)
        return context_printf(context, "%s:%d-%d", file, stmt->at.line, stmt->last_line);
    return context_printf(context, "%s:%d", file, stmt->at.line);
}

int array_number(const Writer *writer, const Var *array)
{
    return arrays_layout_number(writer->plan->space.arrays, array);
}

void write_block(Writer *writer, const Block *block, StmtWriter *write)
{
    FOR_EACH (Stmt, stmt, block)
        write(writer, stmt);
}

void open_control(Writer *writer, const Stmt *stmt)
{
    if (stmt->kind != STMT_FOR) {
        line(writer, "%s (%s) {", stmt->kind == STMT_IF ? "if" : "while",
             code_of(writer, stmt->value));
        return;
    }
    const char *index = name_of(writer, stmt->var), *last = code_of(writer, stmt->last), *kept = "";
    if (stmt->last->kind != EXPR_INTEGER) {
        const char *name = fresh_name(writer, context_printf(writer->context, "last_%s", index));
        kept = context_printf(writer->context, ", %s = %s", name, last);
        last = name;
    }
    const char *advance = ABS(stmt->step) == 1
                              ? (stmt->step > 0 ? "++" : "--")
                              : context_printf(writer->context, " += %ld", stmt->step);
    line(writer, "for (%s %s = %s%s; %s %s %s; %s%s) {", type_name(stmt->var->type), index,
         code_of(writer, stmt->first), kept, index, stmt->step > 0 ? "<=" : ">=", last, index,
         advance);
}

bool write_plain(Writer *writer, const Stmt *stmt, StmtWriter *write)
{
    switch (stmt->kind) {
    case STMT_ASSIGN:
        line(writer, "%s = %s;", code_of(writer, stmt->target), code_of(writer, stmt->value));
        return true;
    case STMT_PUSH:
    case STMT_POP:
        line(writer, "yl_%s(&tape, &%s, sizeof %s);", stmt->kind == STMT_PUSH ? "push" : "pop",
             name_of(writer, stmt->var), name_of(writer, stmt->var));
        return true;
    case STMT_IF:
    case STMT_WHILE:
    case STMT_FOR:
        break;
    default:
        return false;
    }
    open_control(writer, stmt);
    finish_control(writer, stmt, write);
    return true;
}

void finish_control(Writer *writer, const Stmt *stmt, StmtWriter *write)
{
    write_block(writer, stmt->body, write);
    if (stmt->otherwise && stmt->otherwise->len) {
        line(writer, "} else {");
        write_block(writer, stmt->otherwise, write);
    }
    if (stmt->kind != STMT_IF && stmt_contains((Stmt *)stmt, 1U << STMT_KERNEL))
        line(writer, "yl_end_pass(engine);");
    line(writer, "}");
}
