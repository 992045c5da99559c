"""--cost, --control and --time-loop: what they choose, and how they refuse."""

import pytest
from harness import yaolayout

SOURCE = """\
double spent;
void model(int nt, int n, double rate, double h[n], const int mask[n], double *misfit)
{
    double energy = 0;
    for (int t = 0; t < nt; t++)
        for (int pass = 0; pass < nt; pass++)
            for (int i = 1; i < n; i++)
                h[i] += rate * mask[i] * h[i - 1];
    for (int i = 0; i < n; i++)
        energy += h[i] * h[i];
    *misfit = h[0];
    spent = h[1];
}
"""


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "model.c").write_text(SOURCE)
    return lambda *words, **options: yaolayout("plan", "model.c", *words, cwd=tmp_path, **options)


@pytest.mark.parametrize(("name", "formula"), [("energy", "cost = energy"),
                                               ("misfit", "misfit = h[0]"),
                                               ("spent", "spent = h[1]")])
def test_the_cost_may_be_a_local_an_argument_or_a_global(plan, name, formula):
    form = plan("--cost", name, "--dump", "normal").stdout
    assert formula in form
    assert ("energy" in form) == (name == "energy")


def test_a_named_time_loop_replaces_the_outermost(plan):
    assert "model.c:5" in plan().stdout.partition("\n\n")[0]
    assert "model.c:6" in plan("--time-loop", "model.c:6").stdout.partition("\n\n")[0]


@pytest.mark.parametrize(("option", "value", "cause"), [
    ("--cost", "absent", "has no variable 'absent'"),
    ("--cost", "h", "'h' is an array"),
    ("--cost", "t", "'t' is an integer"),
    ("--cost", "rate", "'rate' is never assigned"),
    ("--control", "energy", "its real inputs are rate, h"),
    ("--control", "misfit", "'misfit' is not an input"),
    ("--control", "h,mask", "'mask' is an integer"),
    ("--time-loop", "model.c:4", "no loop that model needs starts at model.c:4"),
    ("--time-loop", "odel.c:5", "no loop that model needs starts at odel.c:5"),
])
def test_refusals(plan, option, value, cause):
    message = plan(option, value, status=1).stderr
    assert message.startswith("model.c:") and cause in message


def test_a_fortran_argument_of_size_one_is_as_large_as_its_subscripts(tmp_path):
    (tmp_path / "old.f90").write_text(
        "subroutine old(n, a)\n  real(8) :: a(1)\n"
        "  do i = 1, n\n    a(i) = 2 * a(i)\n  end do\nend\n")
    assert "double a[n]" in yaolayout("plan", "old.f90", "--dump", "normal", cwd=tmp_path).stdout
