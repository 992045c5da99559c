"""Models that are too large, or that leave their arrays, are refused by line."""

import re

import pytest
from harness import YAOLAYOUT, run, yaolayout

MODEL = "{}double model(int n, int m, double u[n], double a[m][n]) {{\n{}\nreturn u[0];\n}}\n"
SWEEP = "for (int i = 0; i < n; i++) {{ {} }}"


def doubling(depth):
    return "static double f0(double x) { return x * x; }\n" + "".join(
        f"static double f{k + 1}(double x) {{ return f{k}(x) + f{k}(x + 1); }}\n"
        for k in range(depth))


TOO_LARGE = {
    "larger than 8 MiB": ("/*" + " " * (8 << 20) + "*/", ""),
    "nest more than 300 deep": ("", "".join(f"if (n == {k}) u[0] = {k}; else " for k in range(400))
                                + ";"),
    "this loop has more than 10000": (doubling(12), SWEEP.format("u[i] = f12(u[i]);")),
    "more than 4000000 operations": (doubling(40), "u[0] = f40(u[0]);"),
}


@pytest.mark.parametrize("cause", TOO_LARGE)
def test_a_model_past_a_limit_is_refused_under_a_memory_cap(cause, tmp_path):
    (tmp_path / "model.c").write_text(MODEL.format(*TOO_LARGE[cause]))
    done = run("sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh", YAOLAYOUT, "plan", "model.c",
               status=1, cwd=tmp_path)
    assert cause in done.stderr.splitlines()[0]


@pytest.mark.parametrize(("statement", "cause"), [
    ("for (int i = 0; i <= n; i++) u[i] = 1;", "subscript 1 of `u` goes 1 past its end"),
    (SWEEP.format("u[i] += a[0][i - 2];"), "subscript 2 of `a` goes 2 before its start"),
    ("for (int j = m; j > 0; j--) u[0] += a[j][0];", "subscript 1 of `a` goes 1 past its end"),
    ("u[n] = 0;", "subscript 1 of `u` goes 1 past its end"),
    (SWEEP.format("if (i + 1 < n) u[i] = u[i + 1];"), None),
    (SWEEP.format("u[i] = i ? u[i - 1] : 0;"), None),
    (SWEEP.format("for (int j = i + 1; j < n; j++) u[i + 1] += u[j];"), None),
    ("for (int i = 0; i <= n; i++) { if (a[0][0] > u[0]) break; u[0] += u[i]; }", None),
])
def test_a_sure_overrun_is_refused(statement, cause, tmp_path):
    (tmp_path / "model.c").write_text(MODEL.format("", statement))
    done = yaolayout("plan", "model.c", status=1 if cause else 0, cwd=tmp_path)
    assert not cause or re.match(rf"model\.c:2:\d+: error: {cause}", done.stderr), done.stderr


def test_check_finds_an_overrun_that_changes_no_result(tmp_path):
    (tmp_path / "model.c").write_text(MODEL.format("", SWEEP.format(
        "double next = a[0][i + m / m]; u[i] *= next > 99 ? 1 : 2;")))
    done = yaolayout("check", "model.c", status=1, cwd=tmp_path)
    assert re.search(r"FAIL  bounds.*\n.*model\.c:2:", done.stdout), done.stdout
