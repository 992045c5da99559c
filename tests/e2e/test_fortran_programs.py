"""Whole Fortran programs print, write and return what gfortran's build of them does."""

import pytest
from harness import ROOT, mpirun, run, yaolayout

SAMPLES = ROOT / "tests" / "fortran" / "samples"
PROGRAMS = sorted(path for path in SAMPLES.iterdir() if path.suffix in (".f", ".f90", ".F90"))
ARGUMENTS = ("7", "abc")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.name)
def test_program_behaves_as_its_serial_build(source, tmp_path):
    sources = [source, *SAMPLES.glob(f"{source.stem}.c")]
    run("gfortran", "-O2", "-w", "-std=legacy", *sources, "-o", "serial", cwd=tmp_path)
    (tmp_path / "reference").mkdir()
    expected = run(tmp_path / "serial", *ARGUMENTS, status=None, cwd=tmp_path / "reference")
    assert expected.stdout

    yaolayout("build", *sources, "--procs", 3, "-o", tmp_path / "generated")
    for ranks in (1, 3):
        folder = tmp_path / f"on_{ranks}"
        folder.mkdir()
        got = mpirun(ranks, "--quiet", tmp_path / "generated" / source.stem, *ARGUMENTS,
                     status=expected.returncode, cwd=folder)
        assert (got.stdout, got.stderr) == (expected.stdout, expected.stderr)
        assert files_in(folder) == files_in(tmp_path / "reference")
