"""Every construct of the language, against the serial oracle."""

import numpy as np
import pytest
from harness import read_netcdf, write_netcdf
from oracle import Graph
from projects import SAMPLES, Project

pytestmark = pytest.mark.xdist_group("zoo")
GRAPH = Graph((SAMPLES / "zoo" / "zoo.d").read_text())
GAIN = 0.8
GIVEN = {"Raw": 1, "Rate": 1, "Rain": 3, "Inlet": 10, "Wind": 1, "Heat": 2, "Salt": 2, "Dye": 2}
OBSERVED = {"Heat": [1, 6], "Salt": [9], "Wave": [7], "Mean": [9], "Cell": [8], "Total": [0]}


def kappa(out, x, point, *_):
    size = x[0] - 0.5 if x[0].real > 0.5 else 0.5 - x[0]
    out[0] = (0.6 * x[0] + 0.4 * x[1]) * np.cos(x[2]) + size + point[0] / 7 - 0.02


def wind(out, x, point, time, _):
    if point[0] > 0:
        out[0] = np.sin(x[0] + x[1])
    out[1] = (0.6 * x[0] + 0.4 * x[1]) / (1 + point[1]) + 0.1 * time


def heat(out, x, _, time, __):
    total = 0.3 * x[0] * x[2] + 0.2 * x[1] * x[3] - 0.25 * x[4] * x[5] + 0.15 * (x[6] + x[7])
    value = 0.5 * x[0] + GAIN * (0.5 if time == 2 else 1) * total
    out[0] = -0.8 if value.real < -0.8 else 0.9 if value.real > 0.9 else value


def single(function):
    def forward(out, x, point, *_):
        out[0] = function(out[0], x, point)
    return forward


FORWARDS = {
    "Kappa": kappa, "Wind": wind, "Heat": heat,
    "Sum": single(lambda _, x, p: 0.5 * x[0] + x[1] * x[2]),
    "Wave": single(lambda _, x, p: np.tanh(0.4 * x[0] + 0.3 * x[1] + x[2])),
    "Mean": single(lambda _, x, p: sum(value * value for value in x) / 10),
    "Cell": single(lambda _, x, p: 0.5 * x[0] + 0.3 * x[1] + x[2] * x[3] * (1 + p[2])),
    "Total": single(lambda old, x, p: old + x[2] * x[0] + x[1] * x[1]),
}


def first_state():
    random, state = np.random.default_rng(3), GRAPH.zeros()
    for name, levels in GIVEN.items():
        state[name][:levels] = random.uniform(-1, 1.5, state[name][:levels].shape)
    return state


def cost_of(state):
    """Each observation is 0.25, and has the weight 0.5."""
    return sum(0.5 * ((state[name][levels] - 0.25) ** 2).sum() for name, levels in OBSERVED.items())


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    return Project(SAMPLES / "zoo", tmp_path_factory.mktemp("zoo")).build("--procs", 4)


@pytest.fixture(scope="module")
def expected():
    return GRAPH.run(first_state(), FORWARDS)


def opening(zoo):
    """The start of a script that loads the first state and the observations."""
    lines = [f"set_gain {GAIN}", "cost lms 0.5"]
    for name, levels in GIVEN.items():
        values, module = first_state()[name][:levels].real, GRAPH.modules[name]
        records = [[at[1] + 1, *[at[0] + 1] * module["tempo"], *np.add(at[2:], 1), value]
                   for at, value in np.ndenumerate(values)]
        np.savetxt(zoo.folder / f"{name}.in", records)
        lines.append(f"loadstate {name} 0 ijk 0 A 1 {name}.in D")
    for name, levels in OBSERVED.items():
        module = GRAPH.modules[name]
        np.full(module["shape"], 0.25).tofile(zoo.folder / f"{name}.obs")
        lines += [f"loadobs {name} 1 kji {(level + 1) * module['tempo']} B 0 {name}.obs D"
                  for level in levels]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def runs(zoo):
    script = opening(zoo) + "run\nprint_cost\nprint_gradients grad\nsavestate * 0 ijk 0 A 0 all\n"

    def run_on(ranks):
        done = zoo.script(script, ranks=ranks)
        assert done.stderr.count("zoo ends") == 1
        return done.stdout, *((zoo.folder / name).read_text() for name in ("all", "grad"))
    return [run_on(ranks) for ranks in (1, 4, 6)]


def test_a_script_gives_the_oracles_levels_and_cost(runs, expected):
    printed, saved, _ = runs[0]
    values = np.loadtxt(saved.splitlines())[:, 1]
    want = np.concatenate([levels.real.ravel() for levels in expected.values()])
    np.testing.assert_allclose(values, want, rtol=1e-11, atol=1e-13)
    assert printed.splitlines()[0] == "zoo starts"
    assert float(printed.split()[-1]) == pytest.approx(cost_of(expected).real, rel=1e-12)


def test_every_rank_count_gives_the_same_bits_and_prints_once(runs):
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("computed", [False, True])
def test_the_gradients_are_the_oracles(runs, computed):
    """Along a random direction: of the first state, or of levels that the steps compute."""
    places = [("Rate", 0, s, 0) for s in (0, 1)]
    places += [place for i in range(7) for place in (("Raw", 0, 0, i), ("Inlet", 4, 0, i))]
    places += [(name, level, s, i, j) for i in range(7) for j in range(10) for name, level, s in
               [("Heat", 0, 0), ("Heat", 1, 0), ("Salt", 1, 0), ("Wind", 0, 1), ("Heat", 5, 0),
                ("Sum", 5, 0)]]
    gradient = np.loadtxt(runs[0][2].splitlines())
    direction = np.random.default_rng(5).uniform(0.5, 1, len(places))
    direction *= [(place[1] == 5) == computed for place in places]
    state, nudge = first_state(), GRAPH.zeros()
    for (name, *at), change in zip(places, direction, strict=True):
        (nudge if computed else state)[name][tuple(at)] += 1e-30j * change
    slope = cost_of(GRAPH.run(state, FORWARDS, nudge)).imag / 1e-30
    assert gradient @ direction == pytest.approx(slope, rel=1e-11)


def job_inputs():
    state = {name: levels.real for name, levels in first_state().items()}
    return dict(gain=GAIN, profile=1 / np.arange(1.0, 11), Raw=state["Raw"][0, 0],
                Rate_1=state["Rate"][0, 0], Rate_2=state["Rate"][0, 1], Rain=state["Rain"][:, 0],
                Inlet=state["Inlet"][:, 0], Wind_1=state["Wind"][0, 0], Wind_2=state["Wind"][0, 1],
                Heat=state["Heat"][1, 0], Heat_back1=state["Heat"][0, 0], Dye=state["Dye"][1, 0],
                Salt=state["Salt"][1, 0], Salt_back1=state["Salt"][0, 0])


def test_the_jobs_run_the_same_model_with_its_step_hooks(zoo, expected):
    write_netcdf(zoo.folder / "in.nc", job_inputs())
    zoo.run("forward", "--in", "in.nc", "--out", "out.nc", ranks=4)
    out = read_netcdf(zoo.folder / "out.nc")
    for name in ("Heat", "Salt", "Dye", "Wave", "Mean", "Cell", "Total"):
        np.testing.assert_allclose(out[name].ravel(), expected[name][-1].real.ravel(), rtol=1e-11,
                                   atol=1e-13, err_msg=name)
    assert "all tests passed" in zoo.run("test", "--in", "in.nc", ranks=3).stdout
    assert "replicated" not in zoo.summary


def test_testdf_names_the_module_and_entry_that_differ(zoo):
    printed = zoo.script(opening(zoo) + "testdf 3 4 2 5 f 0.00001 0.0001\n").stdout
    findings = [line for line in printed.splitlines() if "YJ" in line]
    assert len(findings) == 1 and findings[0].startswith("Wave.h:4: module Wave: YJ1I2 is")
    assert "FAIL: 9 of 10 modules agree" in printed


def test_what_check_runs_finds_the_same_entry_and_fails(zoo):
    printed = zoo.script("check_backward\n", status=1).stdout
    assert printed.count("YJ") == 1 and "Wave.h:4: module Wave: YJ1I2 is" in printed


def test_the_whole_model_passes_its_tests(zoo):
    tests = "setstate Total 0\ntestad R1 1e-11 9\n"
    printed = zoo.script(opening(zoo) + tests, ranks=3).stdout
    assert printed.count("testad: ok") == 11 and "FAIL" not in printed
