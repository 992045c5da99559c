/* Complex numbers, as pairs of reals. */
#include "frontend/fortran/lower.h"

#include <string.h>

typedef struct {
    Expr *re, *im;
} Pair;

static Value *from_pair(Lowering *l, Pair z, Shape shape)
{
    DataType part = f_type_of_expr(z.re);
    Value *value = f_like(l, (DataType){F_COMPLEX, part.kind, NULL}, shape, NULL);
    value->parts = list_new(l->context);
    g_ptr_array_add(value->parts, f_like(l, part, shape, z.re));
    g_ptr_array_add(value->parts, f_like(l, part, shape, z.im));
    return value;
}

/* With no `kind`, the parts decide it. */
Value *f_complex(Lowering *l, const Value *real, const Value *imaginary, int kind)
{
    Expr *re = f_number(l, real), *im = f_number(l, imaginary);
    Type type = kind ? f_stored_type((DataType){F_REAL, kind, NULL})
                     : MAX(MAX(re->type, im->type), TYPE_FLOAT);
    return from_pair(l, (Pair){expr_cast(type, re), expr_cast(type, im)},
                     f_common_shape(l, real, imaginary));
}

/* Products use each part twice, so a scalar formula is computed once beforehand. */
static Pair pair_of(Lowering *l, const Value *z)
{
    Expr *parts[2];
    for (int k = 0; k < 2; k++) {
        parts[k] = f_number(l, z->parts->pdata[k]);
        if (!z->shape.rank && parts[k]->kind > EXPR_LOAD)
            parts[k] = expr_var(f_new_scalar(l, k ? "im" : "re", parts[k]));
    }
    return (Pair){parts[0], parts[1]};
}

static Expr *times(Expr *a, Expr *b)
{
    return f_fold(EXPR_MUL, a, b);
}

static Expr *call(const char *function, Expr *x)
{
    return f_math(function, 1, &x);
}

static Pair multiply(Pair a, Pair b)
{
    return (Pair){f_fold(EXPR_SUB, times(a.re, b.re), times(a.im, b.im)),
                  f_fold(EXPR_ADD, times(a.re, b.im), times(a.im, b.re))};
}

static Pair select_pair(Expr *condition, Pair a, Pair b)
{
    return (Pair){expr_select(condition, a.re, b.re), expr_select(condition, a.im, b.im)};
}

static Pair scale(ExprKind kind, Pair z, Expr *factor)
{
    return (Pair){f_fold(kind, z.re, factor), f_fold(kind, z.im, factor)};
}

/* Smith's division, for a divisor whose real part is the larger. */
static Pair divide_flat(Pair a, Pair b)
{
    Expr *ratio = f_fold(EXPR_DIV, b.im, b.re);
    Pair numerator = {f_fold(EXPR_ADD, times(a.im, ratio), a.re),
                      f_fold(EXPR_SUB, a.im, times(a.re, ratio))};
    return scale(EXPR_DIV, numerator, f_fold(EXPR_ADD, times(b.im, ratio), b.re));
}

static Pair divide(Pair a, Pair b)
{
    Pair steep = divide_flat((Pair){a.im, a.re}, (Pair){b.im, b.re});
    steep.im = expr_unary(EXPR_NEG, steep.im);
    return select_pair(f_fold(EXPR_LT, call("fabs", b.re), call("fabs", b.im)), steep,
                       divide_flat(a, b));
}

static Value *power_of(Lowering *l, Value *base, Value *power)
{
    enum { LARGEST_PRODUCT = 16 };
    const Expr *count = power->element;
    if (!count || count->kind != EXPR_INTEGER || count->integer < 1 ||
        count->integer > LARGEST_PRODUCT) {
        Value *logarithm = f_complex_function(l, "log", base);
        return f_complex_function(l, "exp", f_complex_binary(l, "*", power, logarithm));
    }
    if (count->integer == 1)
        return base;
    bool is_odd = count->integer % 2;
    Value *rest =
        power_of(l, base, f_scalar(l, f_int(l, is_odd ? count->integer - 1 : count->integer / 2)));
    return f_complex_binary(l, "*", rest, is_odd ? base : rest);
}

Value *f_complex_binary(Lowering *l, const char *symbol, Value *left, Value *right)
{
    int kind = MAX(left->type.category == F_INTEGER ? 4 : left->type.kind,
                   right->type.category == F_INTEGER ? 4 : right->type.kind);
    DataType type = {F_COMPLEX, kind, NULL};
    ExprKind operation = EXPR_CALL;
    f_operator_kind(symbol, &operation);
    if (operation == EXPR_CALL)
        return power_of(l, f_convert(l, left, type), right);
    Shape shape = f_common_shape(l, left, right);
    Pair a = pair_of(l, f_convert(l, left, type)), b = pair_of(l, f_convert(l, right, type));
    if (operation == EXPR_MUL && !left->parts)
        return from_pair(l, scale(EXPR_MUL, b, a.re), shape);
    if ((operation == EXPR_MUL || operation == EXPR_DIV) && !right->parts)
        return from_pair(l, scale(operation, a, b.re), shape);
    if (operation == EXPR_MUL || operation == EXPR_DIV)
        return from_pair(l, operation == EXPR_MUL ? multiply(a, b) : divide(a, b), shape);
    Pair z = {f_fold(operation, a.re, b.re), f_fold(operation, a.im, b.im)};
    if (operation < EXPR_LT)
        return from_pair(l, z, shape);
    return f_like(l, f_default_type(F_LOGICAL), shape,
                  expr_binary(operation == EXPR_EQ ? EXPR_AND : EXPR_OR, z.re, z.im));
}

static Pair square_root(Lowering *l, Pair z, Expr *modulus)
{
    Expr *zero = f_int(l, 0), *two = f_int(l, 2);
    Expr *large =
        call("sqrt", f_fold(EXPR_DIV, f_fold(EXPR_ADD, modulus, call("fabs", z.re)), two));
    Expr *small =
        expr_select(f_fold(EXPR_EQ, large, zero), zero, f_fold(EXPR_DIV, z.im, times(two, large)));
    Pair turned = {call("fabs", small), f_math("copysign", 2, (Expr *[]){large, z.im})};
    return select_pair(f_fold(EXPR_GE, z.re, zero), (Pair){large, small}, turned);
}

Value *f_complex_function(Lowering *l, const char *name, Value *z)
{
    if (strcmp(name, "aimag") == 0)
        return f_convert(l, z->parts->pdata[1], (DataType){F_REAL, z->type.kind, NULL});
    Pair p = pair_of(l, z), result;
    Expr *modulus = f_math("hypot", 2, (Expr *[]){p.re, p.im});
    if (strcmp(name, "abs") == 0)
        return f_like(l, f_type_of_expr(modulus), z->shape, modulus);
    if (strcmp(name, "conjg") == 0)
        result = (Pair){p.re, expr_unary(EXPR_NEG, p.im)};
    else if (strcmp(name, "exp") == 0)
        result = scale(EXPR_MUL, (Pair){call("cos", p.im), call("sin", p.im)}, call("exp", p.re));
    else if (strcmp(name, "log") == 0)
        result = (Pair){call("log", modulus), f_math("atan2", 2, (Expr *[]){p.im, p.re})};
    else if (strcmp(name, "sqrt") == 0)
        result = square_root(l, p, modulus);
    else if (strcmp(name, "sin") == 0)
        result = (Pair){times(call("sin", p.re), call("cosh", p.im)),
                        times(call("cos", p.re), call("sinh", p.im))};
    else if (strcmp(name, "cos") == 0)
        result = (Pair){times(call("cos", p.re), call("cosh", p.im)),
                        expr_unary(EXPR_NEG, times(call("sin", p.re), call("sinh", p.im)))};
    else
        REFUSE(l, "write it in real arithmetic", "`%s` of a complex number is not supported", name);
    return from_pair(l, result, z->shape);
}
