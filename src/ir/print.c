#include "ir/print.h"

#include "ir/kernel.h"

#include <math.h>
#include <string.h>

enum { TERNARY = 1, UNARY = 12, PRIMARY = 13 };

static const struct {
    const char *text;
    int precedence;
} operators[] = {
    [EXPR_SELECT] = {"?", TERNARY},
    [EXPR_CAST] = {"", UNARY},
    [EXPR_NEG] = {"-", UNARY},
    [EXPR_NOT] = {"!", UNARY},
    [EXPR_BIT_NOT] = {"~", UNARY},
    [EXPR_MUL] = {"*", 11},
    [EXPR_DIV] = {"/", 11},
    [EXPR_REM] = {"%", 11},
    [EXPR_ADD] = {"+", 10},
    [EXPR_SUB] = {"-", 10},
    [EXPR_SHIFT_LEFT] = {"<<", 9},
    [EXPR_SHIFT_RIGHT] = {">>", 9},
    [EXPR_LT] = {"<", 8},
    [EXPR_LE] = {"<=", 8},
    [EXPR_GT] = {">", 8},
    [EXPR_GE] = {">=", 8},
    [EXPR_EQ] = {"==", 7},
    [EXPR_NE] = {"!=", 7},
    [EXPR_BIT_AND] = {"&", 6},
    [EXPR_BIT_XOR] = {"^", 5},
    [EXPR_BIT_OR] = {"|", 4},
    [EXPR_AND] = {"&&", 3},
    [EXPR_OR] = {"||", 2},
    [EXPR_MIN] = {"yl_min", PRIMARY},
    [EXPR_MAX] = {"yl_max", PRIMARY},
    [EXPR_WRAP] = {"yl_wrap", PRIMARY},
};

typedef struct {
    GString *out;
    ExprSpelling *spelling;
    void *data;
} Printer;

static int precedence(const Expr *expr)
{
    if (expr->integer < 0 || signbit(expr->real))
        return UNARY;
    return operators[expr->kind].text ? operators[expr->kind].precedence : PRIMARY;
}

/* The shortest digits that read back as the same number. */
static void print_real(GString *out, const Expr *expr)
{
    bool is_float = expr->type == TYPE_FLOAT;
    if (!isfinite(expr->real)) {
        g_string_append_printf(out, "%s%s%s", expr->real < 0 ? "-" : "", is_float ? "" : "(double)",
                               isnan(expr->real) ? "NAN" : "INFINITY");
        return;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (int count = 6; count <= 17; count++) {
        g_snprintf(digits, sizeof digits, "%.*g", count, expr->real);
        if ((is_float ? strtof(digits, NULL) : strtod(digits, NULL)) == expr->real)
            break;
    }
    g_string_append_printf(out, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                           is_float ? "f" : "");
}

static void print(const Printer *printer, const Expr *expr, int least);

static void print_list(const Printer *printer, const Expr *expr, const char *open,
                       const char *between, const char *close)
{
    for (int k = 0; k < expr->count; k++) {
        g_string_append(printer->out, k ? between : open);
        print(printer, expr->operands[k], 0);
    }
    if (expr->count)
        g_string_append(printer->out, close);
}

static void print_operation(const Printer *printer, const Expr *expr)
{
    GString *out = printer->out;
    int own = precedence(expr);
    const char *text = operators[expr->kind].text;
    if (own == PRIMARY) {
        g_string_append(out, text);
        print_list(printer, expr, "(", ", ", ")");
    } else if (own == UNARY) {
        if (expr->kind == EXPR_CAST)
            g_string_append_printf(out, "(%s)", type_name(expr->type));
        g_string_append(out, text);
        print(printer, expr->operands[0], PRIMARY);
    } else {
        /* Bit operations get more brackets than C needs, as its readers expect. */
        bool is_bitwise = expr->kind >= EXPR_BIT_AND && expr->kind <= EXPR_SHIFT_RIGHT;
        print(printer, expr->operands[0], is_bitwise ? UNARY : own + (own == TERNARY));
        g_string_append_printf(out, " %s ", text);
        print(printer, expr->operands[1], is_bitwise ? UNARY : own + 1);
        if (own == TERNARY) {
            g_string_append(out, " : ");
            print(printer, expr->operands[2], TERNARY);
        }
    }
}

static void print(const Printer *printer, const Expr *expr, int least)
{
    static const char *const suffixes[] = {"", "L", "U", "UL"};
    GString *out = printer->out;
    bool is_bracketed = precedence(expr) < least;
    if (is_bracketed)
        g_string_append_c(out, '(');
    if (printer->spelling && printer->spelling(out, expr, printer->data)) {
        /* The caller has written it. */
    } else if (expr->kind == EXPR_INTEGER) {
        g_string_append_printf(out, "%ld%s", expr->integer, suffixes[expr->type]);
    } else if (expr->kind == EXPR_REAL) {
        print_real(out, expr);
    } else if (expr->kind == EXPR_LOAD) {
        g_string_append_printf(out, "%s%s", expr->var->name, expr->is_carried ? "'" : "");
        print_list(printer, expr, "[", "][", "]");
    } else if (expr->kind == EXPR_CALL) {
        g_string_append(out, expr->function);
        print_list(printer, expr, "(", ", ", ")");
    } else {
        print_operation(printer, expr);
    }
    if (is_bracketed)
        g_string_append_c(out, ')');
}

void print_expr(GString *out, const Expr *expr, ExprSpelling *spelling, void *data)
{
    print(&(Printer){out, spelling, data}, expr, 0);
}

const char *expr_text(const Expr *expr)
{
    GString *out = context_string(expr->context);
    print_expr(out, expr, NULL, NULL);
    return out->str;
}

static void print_shape(GString *out, const Var *var)
{
    g_string_append_printf(out, "%s %s", type_name(var->type), var->name);
    for (int d = 0; d < var->rank; d++)
        g_string_append_printf(out, "[%s]", var->extents[d] ? expr_text(var->extents[d]) : "");
}

static void print_kernel(GString *out, const Kernel *kernel)
{
    static const char *const kinds[] = {"parallel", "reduction", "serial"};
    for (int l = 0; l < kernel->loop_count; l++) {
        const KernelLoop *loop = &kernel->loops[l];
        g_string_append_printf(out, " (%s %s = %s .. %s by %ld)", kinds[loop->kind],
                               loop->index->name, expr_text(loop->first), expr_text(loop->last),
                               loop->is_descending ? -loop->step : loop->step);
    }
    if (kernel->home)
        g_string_append_printf(out, " on %s", expr_text(kernel->home));
}

static void print_head(GString *out, const Stmt *stmt)
{
    static const char *const keywords[] = {
        [STMT_ASSIGN] = "",          [STMT_IF] = "if ",
        [STMT_FOR] = "for ",         [STMT_WHILE] = "while ",
        [STMT_DECLARE] = "",         [STMT_SWAP] = "swap ",
        [STMT_HOST] = "host ",       [STMT_FAIL] = "fail ",
        [STMT_LABEL] = "label ",     [STMT_GOTO] = "goto ",
        [STMT_KERNEL] = "kernel",    [STMT_REDUCE] = "reduce ",
        [STMT_SETTLE] = "settle ",   [STMT_WHOLE] = "whole ",
        [STMT_SHARE] = "share ",     [STMT_RELEASE] = "release ",
        [STMT_PUSH] = "push ",       [STMT_POP] = "pop ",
        [STMT_REPLAY] = "replay ",   [STMT_INDIRECT] = "indirect ",
        [STMT_OBSERVE] = "observe ", [STMT_MESH] = "mesh "};
    g_string_append(out, keywords[stmt->kind]);
    if (stmt->target)
        g_string_append_printf(out, "%s = ", expr_text(stmt->target));
    if (stmt->value)
        g_string_append(out, expr_text(stmt->value));
    if (stmt->kind == STMT_DECLARE)
        print_shape(out, stmt->var);
    else if (stmt->var)
        g_string_append(out, stmt->var->name);
    if (stmt->other)
        g_string_append_printf(out, ", %s", stmt->other->name);
    if (stmt->kind == STMT_FOR)
        g_string_append_printf(out, " = %s .. %s by %ld", expr_text(stmt->first),
                               expr_text(stmt->last), stmt->step);
    if (stmt->kind == STMT_LABEL || stmt->kind == STMT_GOTO)
        g_string_append_printf(out, "%d", stmt->label);
    if (stmt->text)
        g_string_append(out, stmt->text);
    if (stmt->kernel)
        print_kernel(out, stmt->kernel);
    if (stmt->host) {
        g_string_append(out, stmt->host->callee);
        FOR_EACH (HostArgument, argument, stmt->host->arguments)
            g_string_append_printf(out, " %s%s", argument->is_written ? "&" : "",
                                   argument->array ? argument->array->name
                                                   : expr_text(argument->value));
    }
}

static void print_block(GString *out, const Block *block, int depth)
{
    FOR_EACH (Stmt, stmt, block) {
        g_string_append_printf(out, "%*s", 2 * depth, "");
        print_head(out, stmt);
        g_string_append_c(out, '\n');
        if (stmt->body)
            print_block(out, stmt->body, depth + 1);
        if (stmt->otherwise && stmt->otherwise->len) {
            g_string_append_printf(out, "%*selse\n", 2 * depth, "");
            print_block(out, stmt->otherwise, depth + 1);
        }
    }
}

const char *block_text(Context *context, const Block *block)
{
    GString *out = context_string(context);
    print_block(out, block, 0);
    return out->str;
}

const char *program_text(const Program *program)
{
    GString *out = context_string(program->context);
    g_string_append_printf(out, "%s(", program->name);
    FOR_EACH (Parameter, parameter, program->parameters) {
        g_string_append(out, parameter_at ? ", " : "");
        print_shape(out, parameter->var);
    }
    g_string_append(out, ")\n");
    print_block(out, program->body, 1);
    return out->str;
}
