"""Scripts, data files and minimisers, on a shallow-water project with known answers."""

import json

import numpy as np
import pytest
from harness import ROOT, read_netcdf, write_netcdf
from projects import SAMPLES, Project, numbers

pytestmark = pytest.mark.xdist_group("yao_wave")
WAVE = SAMPLES / "yao_wave"
EXPECTED = numbers((WAVE / "expected.txt").read_text())
ETA0 = np.loadtxt(WAVE / "eta0.dat")
OPENING = "".join((WAVE / "yao_wave.i").read_text().partition("cost lms 0.5\n")[:2])
# The observations are those of the true start, which is then forgotten; the depth is held.
TWIN = """loadstate Depth 1 ji 0 A 0 depth.dat D
loadstate Eta 1 ji 1 A 0 eta0.dat D
forward
outoobs Eta 1 2 3 5 NT
outoebx Depth 1 0
setstate Eta 0.1
set_nbiter 60
"""


@pytest.fixture(scope="module")
def wave(tmp_path_factory):
    """It is built by `check`, which must find nothing."""
    project = Project(WAVE, tmp_path_factory.mktemp("wave"))
    project.summary = project.tool("check", "-o", "built", "--procs", 4).stdout
    return project


def test_check_compares_the_jobs_and_each_backward(wave):
    assert "check_backward: 4 of 4 modules agree" in wave.summary and ", 0 failed" in wave.summary


def test_the_script_prints_the_known_values_once(wave):
    printed = [wave.run("yao_wave.i", ranks=ranks).stdout for ranks in (1, 3, 4)]
    np.testing.assert_allclose(numbers(printed[0]), EXPECTED, rtol=1e-10)
    assert printed[0] == printed[1] == printed[2]
    assert json.loads(wave.tool("plan", "--procs", 4, "--json").stdout)["notes"] == []


def test_the_gradient_job_takes_observations(wave):
    observed = np.loadtxt(WAVE / "etaobs.dat")
    write_netcdf(wave.folder / "in.nc", dict(Eta=ETA0.T, Depth=np.loadtxt(WAVE / "depth.dat").T))
    rows = [f"Eta,{step},{i},{j},{value},1" for step in (10, 20)
            for (j, i), value in np.ndenumerate(observed)]
    (wave.folder / "obs.csv").write_text(
        "variable,step,Eta_0,Eta_1,value,error\n" + "\n".join(rows))
    wave.run("gradient", "--in", "in.nc", "--obs", "obs.csv", "--out", "out.nc", ranks=3)
    out = read_netcdf(wave.folder / "out.nc")
    got = np.append(out["cost"], np.stack([out["grad_Eta"].T, out["grad_Depth"].T], axis=-1))
    np.testing.assert_allclose(got, EXPECTED, rtol=1e-10)


def test_the_four_tests_pass(wave):
    printed = wave.script(OPENING + "testdf 2 2 1 3 R %0.1 1e-9\ntestof 0.01 1 10 6 0\n"
                          "TESTLT 0.01 1 10 6 0\ntestad 0.1\n").stdout
    for test in ("testdf", "testof", "testlt", "testad"):
        assert f"{test}: ok" in printed


@pytest.mark.parametrize("command", ["runm", "set_nbextl 2\nrunim"])
def test_a_minimiser_finds_the_true_start(wave, command):
    script = f"{TWIN}{command}\nsavestate Eta 1 ji 1 A 0 found\n"
    printed = wave.script(script, ranks=3).stdout
    np.testing.assert_allclose(np.loadtxt(wave.folder / "found"), ETA0.ravel(), atol=1e-3)
    assert wave.script(script).stdout == printed


@pytest.mark.parametrize("command", ["runm2", "runim2"])
def test_bounds_hold(wave, command):
    bounds = "".join(f"setstate Eta {eta}\nsetstate Depth {depth}\n{name}\n"
                     for eta, depth, name in [(0.05, 50, "setm_xinf"), (0.5, 200, "setm_xsup")])
    wave.script(f"{bounds}{TWIN}set_nbiter 8\n{command}\nsavestate Eta 1 ji 1 A 0 found\n")
    found = np.loadtxt(wave.folder / "found")
    assert (found.min(), found.max()) == pytest.approx((0.05, 0.5), abs=1e-12)


@pytest.mark.parametrize("command", ["run", "runi"])
def test_a_descent_step_goes_against_the_gradient(wave, command):
    wave.script(f"{OPENING}setepsi Eta 0.25\n{command}\nsavestate Eta 1 ji 1 A 0 found\n")
    np.testing.assert_allclose(np.loadtxt(wave.folder / "found"),
                               ETA0.ravel() - 0.25 * EXPECTED[1::2], atol=1e-13)


def test_weights_and_backgrounds_count(wave):
    printed = wave.script("setstate Depth 3\noutoebx Depth 1 0\nset_bcoef Depth 0.25\n"
                          "setstate Depth 5\noutoobs Eta 1 1\nset_scoef Eta 2\nsetstate Eta 1\n"
                          "run\nprint_cost\n").stdout
    assert numbers(printed) == [108 * (0.25 * 2**2 + 2 * 1**2)]


def test_each_format_comes_back_as_it_was_saved(wave):
    lines = [OPENING, "forward", "savestate Flux 0 ij 0 A 3 first"]
    for form, saved, loaded in [("A", 3, 1), ("B", 3, 1), ("A", 2, 0), ("B", 2, 0)]:
        lines += [f"savestate Flux 0 ji 0 {form} {saved} file", "setstate Flux 9",
                  f"loadstate Flux 0 ji 0 {form} {loaded} file D"]
    lines += ["savestate Flux 0 ij 0 A 3 last", "set_iosep ;\\n", "savestate Eta 1 ji 8% A 3"]
    printed = wave.script("\n".join(lines), ranks=3).stdout.splitlines()
    assert (wave.folder / "first").read_text() == (wave.folder / "last").read_text()
    assert np.loadtxt(wave.folder / "last")[-1, :4].tolist() == [2, 21, 12, 9]
    assert printed[1] == f"1 2 1 {ETA0[0, 1]: 23.15e};"
    assert [int(line.split()[0]) for line in printed[::108]] == [1, 8, 16, 21]


def test_files_are_read_as_people_save_them(wave):
    (wave.folder / "odd").write_bytes(b"\xef\xbb\xbf2.0e+00\t3 1.5D+00\r\n\r\n13 1 7\r\n1 1 0.1")
    np.arange(4, dtype=np.float32).tofile(wave.folder / "part")
    printed = wave.script(b"\xef\xbb\xbf# caf\xe9\r\n\tLOADSTATE\tDepth 1 IJ 0 a 1 odd F | x\r\n"
                          b"loadstate Depth 1 ij 0 B 0 part F 2 10 2 7\r\n"
                          b"!echo shell\r\ngoto end\r\nnonsense\r\nend\r\n"
                          b"savestate Floor 0 ij 0 A 0").stdout
    want = np.zeros((12, 9))
    want[1, 2], want[0, 0], want[10:, 7:] = 1.5, np.float32(0.1), [[0, 1], [2, 3]]
    assert printed.startswith("shell\n")
    np.testing.assert_allclose(numbers(printed), want.ravel(), rtol=1e-15)


@pytest.mark.parametrize("line, data, message", [
    ("Forward", "", "s.i:2: 'Forward' is not a command"),
    ("setstate Nowhere 1", "", "s.i:2: setstate: there is no module 'Nowhere'"),
    ("setstate Eta one", "", "s.i:2: setstate: the value must be a number, not 'one'"),
    ("savestate Eta 1 ij 22 A 0 data", "kept", "s.i:2: savestate: the time must be a whole number"),
    ("savestate Eta 1 i 1 A 0 data", "kept", "s.i:2: savestate: Eta has the axes ij"),
    ("savestate Eta 1 ij 1 A 0 /dev/full", "", "s.i:2: cannot write /dev/full"),
    ("loadobs U 1 ij 1 A 0 data D", "", "s.i:2: loadobs: U is not declared with 'cout'"),
    ("loadstate Eta 1 ij 1 A 0 missing D", "", "s.i:2: cannot read missing"),
    ("loadstate Eta 1 ij 1 A 0 data D", "1\n2,5\n", "data:2: '2,5' is not a number (from s.i:2)"),
    ("loadstate Eta 1 ij 1 A 0 data D", "1\n2\n", "data:2: the file ends after 2 of the 108"),
    ("loadstate Eta 1 ij 1 A 0 data D", "1\n" * 109, "data:109: there are more values"),
    ("loadstate Eta 1 ij 1 A 1 data D", "1 1 1\n1 2", "data:2: the file ends inside a record"),
    ("loadstate Eta 1 ij 1 B 0 data D", "123456789", "data, record 2: the file ends inside"),
    ("loadobs Eta 1 ij 0 A 1 data D", "1 1 1 1\n1.5 1 1 1", "data:2: the index 1.5 is not a whole"),
    ("load_inst data", "load_inst data", "data:1: scripts load each other"),
    ("goto nowhere", "", "s.i:2: goto: no later line starts with 'nowhere'"),
    ("runm2", "", "s.i:2: runm2 needs bounds"),
])
def test_a_fault_gets_its_file_line_and_cause(wave, line, data, message):
    (wave.folder / "data").write_text(data)
    done = wave.script(f"\n{line}\nprint_cost\n", status=1)
    assert message in done.stderr and not done.stdout
    assert (wave.folder / "data").read_text() == data


def test_an_error_ends_every_rank_and_is_told_once(wave):
    assert wave.script("forward\nfly\n", ranks=3, status=1).stderr.count("'fly'") == 1


def test_the_example_finds_its_leak(tmp_path):
    printed = Project(ROOT / "examples" / "plume", tmp_path).build().run("plume.i", ranks=2).stdout
    true, found = (np.array(line.replace(",", "").split())[[3, 8, 9]].astype(float)
                   for line in printed.splitlines() if line.startswith("a leak"))
    assert "testof: ok" in printed
    np.testing.assert_allclose(found, true, rtol=0.03)
