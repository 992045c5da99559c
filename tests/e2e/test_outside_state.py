"""Values that leave the model and come back, and storage that the source leaves in doubt."""

import re

import numpy as np
import pytest
from harness import read_netcdf, run, write_netcdf, yaolayout

FORTRAN = """\
subroutine model(n, a, cost)
real(8) :: a(n), cost, x
character(40) :: text
{}
cost = x * sum(a)
a = 2 * a
end
"""
C = """\
#include <stdio.h>
#include <stdlib.h>
void keep(double);
double fetch(void);
double model(int n, double a[n])
{{
double x;
char text[40];
{}
for (int i = 0; i < n; i++) a[i] *= x;
return a[1];
}}
"""

# The line to blame ends in a comment.
ROUND_TRIPS = {
    "string.f90": "write (text, *) a(1)\nread (text, *) x !",
    "scratch.f90": "open (9, status='scratch')\nwrite (9, *) a\nrewind 9\nread (9, *) x !",
    "two_units.f90": "open (8, file='s')\nwrite (8, *) a\nclose (8)\n"
                     "open (newunit=k, file='./s')\nread (k, *) x !",
    "next_pass.f90": "do k = 1, 2\nread (9, *) x !\nwrite (9, *) a\nend do",
    "library.f90": "call keep(2 * a(1))\nx = fetch() !",
    "string.c": 'sprintf(text, "%g", a[0]);\nx = atof(text); //',
    "file.c": 'FILE *f = tmpfile();\nfwrite(a, 8, 1, f);\nrewind(f);\nfread(&x, 8, 1, f); //',
    "library.c": "keep(a[0]);\nx = fetch(); //",
}
UNRELATED = {
    "forcing.f90": "open (8, file='in')\nopen (newunit=m, file='out')\ndo k = 1, 2\n"
                   "read (8, *) x\nwrite (m, *) a\nprint *, a(1)\nend do",
    "read_first.f90": "read (9, *) x\nwrite (9, *) a",
    "declared.f90": "!YAO$ DERIVATIVE fetch()\ncall keep(2 * a(1))\nx = fetch()",
    "forcing.c": 'FILE *in = fopen("in", "r"), *out = fopen("out", "w");\n'
                 'fprintf(out, "%g", a[0]);\nprintf("%g", a[0]);\nfscanf(in, "%lf", &x);',
    "declared.c": "#pragma yaolayout derivative fetch()\nkeep(a[0]);\nx = fetch();",
}


def write_model(folder, name, statements):
    text = (C if name.endswith(".c") else FORTRAN).format(statements)
    (folder / name).write_text(text)
    return text.splitlines()


@pytest.mark.parametrize("name", ROUND_TRIPS)
def test_an_active_value_may_not_be_stored_and_read_back(name, tmp_path):
    lines = write_model(tmp_path, name, ROUND_TRIPS[name])
    line = next(number for number, text in enumerate(lines, 1) if text.endswith(("!", "//")))
    message = yaolayout("plan", name, status=1, cwd=tmp_path).stderr
    assert re.match(rf"{name}:{line}:\d+: error: .*may get back the value of `a`", message), message


@pytest.mark.parametrize("name", UNRELATED)
def test_unrelated_input_may_follow_output(name, tmp_path):
    write_model(tmp_path, name, UNRELATED[name])
    assert re.search(r"controls?\W+a\b", yaolayout("plan", name, cwd=tmp_path).stdout, re.I)


SHARING = {
    "f90": ("subroutine model(n, a)\nreal(8) :: a(n), gain\ncommon /tuning/ gain\ncall tune\n"
            "a = gain * a\nend\n",
            "subroutine tune\nreal(8) :: gain\ncommon /{}/ gain\ngain = 3\nend\n"),
    "c": ("void tune(void);\n\nextern double tuning;\nvoid model(int n, double a[n])\n"
          "{ tune(); for (int i = 0; i < n; i++) a[i] *= tuning; }\n",
          "double {0};\nvoid tune(void) {{ {0} = 3; }}\n")}


@pytest.mark.parametrize(("suffix", "kind"), [("f90", "-c"), ("c", "-shared")])
def test_linked_code_cannot_have_the_models_globals(suffix, kind, tmp_path):
    model, library = SHARING[suffix]
    (tmp_path / f"model.{suffix}").write_text(model)
    write_netcdf(tmp_path / "in.nc", {"a": np.ones(4), "gain": 2.0, "tuning": 2.0})
    for name, status in (("tuning", 1), ("other", 0)):
        (tmp_path / f"tune.{suffix}").write_text(library.format(name))
        run("gcc", kind, "-fPIC", f"tune.{suffix}", "-o", "tune.o", cwd=tmp_path)
        yaolayout("build", f"model.{suffix}", "-o", "out", cwd=tmp_path,
                  LDLIBS=str(tmp_path / "tune.o"))
        done = run("out/model", "forward", "--in", "in.nc", "--out", "out.nc", status=status,
                   cwd=tmp_path)
        assert bool(re.search(rf"model\.{suffix}:\d.*its own.*tuning", done.stderr)) == bool(status)
    assert list(read_netcdf(tmp_path / "out.nc")["a"]) == [2] * 4


UNSAVED = """\
      program old
      real*8 u(40)
      do 10 i = 1, 40
   10 u(i) = i
      call step(0, u)
      do 20 it = 1, 3
   20 call step(it, u)
      do 30 i = 1, 40
   30 u(i) = damp(i, u(i))
      print '(4f14.6)', u
      end
      subroutine step(it, u)
      real*8 u(40), w(40), uold(40), hist(0:3)
      if (it .ne. 0) goto 2
      do 1 i = 1, 40
    1 w(i) = 1d0 / i
      dt = 0.25
    2 calls = calls + 1
      hist(it) = u(3)
      do 3 i = 1, 40
      if (it .gt. 0) u(i) = u(i) + dt * w(i) * uold(i) + hist(it / 2)
    3 uold(i) = u(i) + calls
      end
      function damp(i, x)
      real*8 x
      if (i .eq. 1) rate = 0.5
      damp = rate * x
      end
"""


def test_unsaved_locals_keep_their_values_as_with_old_compilers(tmp_path):
    (tmp_path / "old.f").write_text(UNSAVED)
    run("gfortran", "-std=legacy", "-fno-automatic", "old.f", "-o", "serial", cwd=tmp_path)
    yaolayout("build", "old.f", "-o", "out", cwd=tmp_path)
    assert run(tmp_path / "out" / "old").stdout == run(tmp_path / "serial").stdout
