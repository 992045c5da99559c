"""Options, exit statuses and refusals."""

import re

import pytest
from harness import MODELS, YAOLAYOUT, run, yaolayout

UPWIND = MODELS / "upwind.c"


def test_version_and_help():
    assert re.fullmatch(r"yaolayout \d+\.\d+\.\d+\n", yaolayout("--version").stdout)
    for command in ("plan", "build", "check", "compare", "calibrate"):
        assert command in yaolayout("--help").stdout
        assert "--procs" in yaolayout(command, "--help").stdout


@pytest.mark.parametrize(("words", "named"), [
    ((), "Usage"),
    (("plot", UPWIND), "plot"),
    (("plan",), "source files"),
    (("plan", UPWIND, "--fast"), "--fast"),
    (("plan", UPWIND, "--procs"), "--procs"),
    (("plan", UPWIND, "--procs", "0"), "--procs"),
    (("plan", UPWIND, "--procs", "4,"), "--procs"),
    (("plan", UPWIND, "--procs", "99999999999"), "--procs"),
    (("plan", UPWIND, "--threads", "1.5"), "--threads"),
    (("plan", UPWIND, "--set", "rows"), "--set"),
    (("plan", UPWIND, "--set", "rows=many"), "--set"),
    (("plan", UPWIND, "--control", "dye,,cx"), "--control"),
    (("plan", UPWIND, "--job", "tangent"), "forward|gradient"),
    (("plan", UPWIND, "--cores", "8", "--procs", "4"), "--cores"),
    (("plan", UPWIND, "--json", "--emit", "hpf"), "only one"),
    (("build", UPWIND, "--procs", "2,4"), "list"),
    (("build", UPWIND, "-o", ""), "--output"),
    (("calibrate", UPWIND), "no model"),
])
def test_wrong_usage(words, named, tmp_path):
    done = yaolayout(*words, status=2, cwd=tmp_path)
    assert named in done.stderr
    assert not done.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [("-Iheaders", "-DGAIN=7.5"),
                                   ("-I", "headers", "-D", "GAIN=7.5")])
def test_compiler_flags(flags, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "size.h").write_text("#define N 37\n")
    (tmp_path / "m.c").write_text(
        '#include "size.h"\nvoid m(double a[N]) { for (int i = 0; i < N; i++) a[i] *= GAIN; }\n')
    text = yaolayout("plan", "m.c", *flags, "--dump", "normal", cwd=tmp_path).stdout
    assert "37" in text and "7.5" in text


REFUSED = {
    "syntax.c": ("double f(int n, double a[n])\n{\n    return a[0] +;\n}\n", 3, "expression"),
    "unseen.c": ("double mystery(double);\ndouble f(int n, double a[n])\n{\n"
                 "    a[0] = mystery(a[0]);\n    return a[0];\n}\n", 4, "mystery"),
    "recursive.c": ("static double power(double x, int n)\n{\n"
                    "    return n ? x * power(x, n - 1) : 1;\n}\n"
                    "double f(int n, double a[n]) { return a[0] = power(a[0], n); }\n", 3, "power"),
    "syntax.f90": ("subroutine f(a)\n  real :: a(3)\n  a = a +\nend\n", 3, ""),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_points_at_the_source_and_leaves_nothing(name, tmp_path):
    text, line, cause = REFUSED[name]
    source, scratch = tmp_path / name, tmp_path / "scratch"
    source.write_text(text)
    scratch.mkdir()
    done = yaolayout("build", name, "--html", "plan.html", status=1, cwd=tmp_path,
                     TMPDIR=str(scratch))
    assert re.match(rf"{name}:{line}:\d+: error: .*{cause}", done.stderr), done.stderr
    assert text.splitlines()[line - 1] in done.stderr
    assert set(tmp_path.rglob("*")) == {source, scratch}


@pytest.mark.parametrize(("words", "named"), [
    (("absent.c",), "absent.c"),
    ((UPWIND, "--entry", "downwind"), "downwind"),
    ((UPWIND, "--control", "ink"), "ink"),
    ((UPWIND, "--control", "steps"), "steps"),
    ((UPWIND, "--cost", "price"), "price"),
    ((UPWIND, "--in", "absent.nc"), "absent.nc"),
])
def test_what_is_not_there_is_refused_by_name(words, named, tmp_path):
    assert named in yaolayout("build", *words, status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_output_that_cannot_be_written_is_a_failure():
    done = run("sh", "-c", '"$@" >/dev/full', "sh", YAOLAYOUT, "plan", UPWIND, status=1)
    assert "cannot write" in done.stderr
