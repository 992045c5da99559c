#include "ir/kernel.h"
#include "ir/linear.h"
#include "ir/print.h"

#include "runner.h"

#include <math.h>

static Context *context;
static Var *i, *j, *n, *x, *a, *b;

static Expr *number(long value)
{
    return expr_integer(context, value);
}

static Expr *shifted(Var *index, long offset)
{
    return expr_plus(expr_var(index), offset);
}

static Expr *element(Var *array, Expr *row, Expr *column)
{
    return expr_load(array, (Expr *[]){row, column});
}

static Expr *add(Expr *left, Expr *right)
{
    return expr_binary(EXPR_ADD, left, right);
}

static void set_up(void)
{
    context = context_new();
    n = var_new(context, "n", TYPE_INT, (Position){0});
    j = var_like(n, "j");
    i = var_like(n, "i");
    x = var_new(context, "x", TYPE_DOUBLE, (Position){0});
    a = var_like(x, "a");
    a->rank = 2;
    a->extents[0] = a->extents[1] = expr_var(n);
    b = var_like(a, "b");
}

static void tear_down(void)
{
    context_free(context);
}

START_TEST(integers_fold_as_in_c)
{
    ck_assert(expr_is_integer(expr_binary(EXPR_DIV, number(-7), number(2)), -3));
    ck_assert(expr_is_integer(expr_binary(EXPR_REM, number(-7), number(2)), -1));
    ck_assert(expr_is_integer(expr_binary(EXPR_WRAP, number(-7), number(5)), 3));
    ck_assert(expr_is_integer(add(number(G_MAXINT), number(1)), G_MININT));
    Expr *unsigned_one = expr_cast(TYPE_UINT, number(1));
    ck_assert(expr_is_integer(expr_binary(EXPR_LT, number(-1), unsigned_one), 0));
    ck_assert_int_eq(expr_binary(EXPR_DIV, number(1), number(0))->kind, EXPR_DIV);
}
END_TEST

START_TEST(real_arithmetic_stays_as_written)
{
    ck_assert_str_eq(expr_text(add(expr_var(x), number(0))), "x + 0.0");
    ck_assert_str_eq(expr_text(add(expr_var(x), add(expr_var(x), expr_var(i)))),
                     "x + (x + (double)i)");
    ck_assert(
        !expr_equal(expr_real(context, TYPE_DOUBLE, 0.0), expr_real(context, TYPE_DOUBLE, -0.0)));
}
END_TEST

START_TEST(printed_reals_read_back_exactly)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int k = 0; k < 500; k++) {
        double value = ldexp(g_rand_double(random) - 0.5, g_rand_int_range(random, -120, 120));
        ck_assert(strtod(expr_text(expr_real(context, TYPE_DOUBLE, value)), NULL) == value);
        ck_assert(strtof(expr_text(expr_real(context, TYPE_FLOAT, value)), NULL) == (float)value);
    }
}
END_TEST

/* A random expression of i, j and n; `value` gets what it is worth where they are 3, -5 and 11. */
static Expr *random_integer(GRand *random, int depth, long *value)
{
    int choice = g_rand_int_range(random, 0, depth ? 12 : 4);
    if (choice < 4) {
        *value = (long[]){3, -5, 11, g_rand_int_range(random, -4, 5)}[choice];
        return choice == 3 ? number(*value) : expr_var((Var *[]){i, j, n}[choice]);
    }
    long p, q;
    Expr *left = random_integer(random, depth - 1, &p);
    Expr *right = random_integer(random, depth - 1, &q);
    *value = (long[]){p + q, p - q, p * q, MIN(p, q)}[choice % 4];
    return expr_binary((ExprKind[]){EXPR_ADD, EXPR_SUB, EXPR_MUL, EXPR_MIN}[choice % 4], left,
                       right);
}

START_TEST(simplifying_keeps_the_value)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int k = 0; k < 2000; k++) {
        long value, difference;
        Expr *expr = random_integer(random, 3, &value), *simple = expr_simplify(expr);
        ck_assert(expr_difference(expr_plus(expr, 7), simple, &difference) && difference == 7);
        simple = expr_substitute(expr_substitute(simple, i, number(3)), j, number(-5));
        ck_assert_msg(expr_is_integer(expr_substitute(simple, n, number(11)), value), "%s",
                      expr_text(expr));
    }
}
END_TEST

START_TEST(equal_forms_simplify_alike)
{
    Expr *one = expr_simplify(add(shifted(n, 2), shifted(i, -1)));
    Expr *other = expr_simplify(add(shifted(i, 1), expr_var(n)));
    ck_assert(expr_equal(one, other));
    ck_assert_uint_eq(expr_hash(one), expr_hash(other));
    ck_assert(!expr_difference(expr_var(i), expr_var(j), &(long){0}));
}
END_TEST

START_TEST(a_copy_changes_on_its_own)
{
    Stmt *loop = stmt_for(i, number(0), shifted(n, -1), 1, (Position){0});
    g_ptr_array_add(loop->body,
                    stmt_assign(element(a, expr_var(j), expr_var(i)), expr_var(x), loop->at));
    Stmt *copy = stmt_copy(context, loop);
    block_substitute(copy->body, j, number(4));
    ck_assert_str_eq(block_text(context, copy->body), "a[4][i] = x\n");
    ck_assert_str_eq(block_text(context, loop->body), "a[j][i] = x\n");

    GPtrArray *reads = list_new(context), *writes = list_new(context);
    stmt_collect_reads(loop, reads);
    stmt_collect_writes(loop, writes);
    ck_assert(list_has(reads, j) && list_has(reads, n) && list_has(reads, x) &&
              !list_has(reads, a));
    ck_assert(writes->len == 2 && list_has(writes, a) && list_has(writes, i));
}
END_TEST

START_TEST(a_stencil_is_one_port_and_a_transpose_another)
{
    Stmt *stmt = stmt_new(context, STMT_KERNEL, (Position){0});
    stmt->kernel = NEW(context, Kernel);
    *stmt->kernel =
        (Kernel){.loop_count = 2,
                 .loops = {{j, number(1), shifted(n, -2), 1}, {i, number(1), shifted(n, -3), 1}}};
    stmt->body = list_new(context);
    Expr *stencil =
        add(element(a, expr_var(j), shifted(i, -1)), element(a, shifted(j, 1), shifted(i, 2)));
    g_ptr_array_add(stmt->body,
                    stmt_assign(element(b, expr_var(j), expr_var(i)),
                                add(stencil, element(a, expr_var(i), expr_var(j))), stmt->at));

    GPtrArray *ports = kernel_ports(context, stmt);
    ck_assert_uint_eq(ports->len, 3);
    const Port *write = ports->pdata[0], *near = ports->pdata[1], *across = ports->pdata[2];
    ck_assert(write->mode == PORT_WRITE && write->array == b);
    ck_assert(near->subscripts[0].low == 0 && near->subscripts[0].high == 1);
    ck_assert(near->subscripts[1].low == -1 && near->subscripts[1].high == 2);
    ck_assert(across->subscripts[0].loop == 1 && across->subscripts[1].loop == 0);
}
END_TEST

START_TEST(a_loop_evaluates_its_list_once)
{
    GPtrArray *list = list_new(context);
    g_ptr_array_add(list, i);
    g_ptr_array_add(list, j);
    int evaluations = 0, ids = 0;
    FOR_EACH (Var, var, (evaluations++, list))
        ids += var->id;
    FOR_EACH_REVERSED (Var, var, (evaluations++, list))
        ids += var->id;
    ck_assert(evaluations == 2 && ids == 2 * (i->id + j->id));
}
END_TEST

START_TEST(a_refusal_names_its_place)
{
    if (!setjmp(context->on_refusal))
        refuse(context, (Position){"absent.c", 3, 9}, "try this", "%d things", 2);
    ck_assert_str_eq(context->refusal, "absent.c:3:9: error: 2 things\nhelp: try this\n");
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, integers_fold_as_in_c);
    tcase_add_test(tests, real_arithmetic_stays_as_written);
    tcase_add_test(tests, printed_reals_read_back_exactly);
    tcase_add_test(tests, simplifying_keeps_the_value);
    tcase_add_test(tests, equal_forms_simplify_alike);
    tcase_add_test(tests, a_copy_changes_on_its_own);
    tcase_add_test(tests, a_stencil_is_one_port_and_a_transpose_another);
    tcase_add_test(tests, a_loop_evaluates_its_list_once);
    tcase_add_test(tests, a_refusal_names_its_place);
    return run_tests("ir", tests);
}
