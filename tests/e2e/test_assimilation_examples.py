"""The two examples of assimilation, on parts of their seas, and a chaotic twin beside SciPy."""

import re

import numpy as np
from harness import MODELS, ROOT, YAOLAYOUT, read_netcdf, run
from programs import Program, built
from scipy.optimize import minimize

EXAMPLES = ROOT / "examples"


def test_six_buoys_give_the_tsunami_s_source(tmp_path):
    run(EXAMPLES / "tsunami" / "recover", YAOLAYOUT, tmp_path, "--iterations", 15, "--set", "nt=80",
        OMP_NUM_THREADS="1")
    out = read_netcdf(tmp_path / "source.nc")
    row, column = np.unravel_index(out["height"].argmax(), out["height"].shape)
    assert abs(out["lat"][row] - 52) < 0.5 and abs(out["lon"][column] - 197) < 0.5
    assert 1.6 < out["height"].max() < 2.4
    assert out["rms_analysis_height"] < out["rms_background_height"] / 4


def test_the_mixed_layer_fits_sea_temperatures_that_it_has_not_seen(tmp_path):
    run(EXAMPLES / "coads" / "fit", YAOLAYOUT, tmp_path, "--window", "lat=10:50", "--iterations",
        15,
        OMP_NUM_THREADS="1")
    out = read_netcdf(tmp_path / "fit.nc")
    statuses = out["obs_status"]
    assert set(statuses) == {0, 1, 2, 4, 7}
    assert 0.2 < (statuses == 7).sum() / (statuses == 0).sum() < 0.3
    before, after = (np.sqrt((out[f"obs_minus_{name}"][statuses == 7] ** 2).mean())
                     for name in ("background", "analysis"))
    fitted = np.sqrt((out["obs_minus_analysis"][statuses == 0] ** 2).mean())
    assert fitted < after < min(1.2 * fitted, 0.6 * before)


def lorenz(x, steps, dt=0.05):
    """The states after each step, on the last axis."""
    def slope(y):
        return (np.roll(y, -1, -1) - np.roll(y, 2, -1)) * np.roll(y, 1, -1) - y + 8

    states = []
    for _ in range(steps):
        k1 = slope(x)
        k2 = slope(x + dt / 2 * k1)
        k3 = slope(x + dt / 2 * k2)
        x = x + dt / 6 * (k1 + 2 * (k2 + k3) + slope(x + dt * k3))
        states.append(x)
    return np.array(states)


def scipy_evaluations(first, obs):
    """Until the gradient's norm has fallen by 1e-6; and the cost there."""
    costs, norms = [], []

    def cost_and_gradient(x):
        moved = x + 1e-20j * np.eye(x.size)
        misfits = (lorenz(moved, len(obs)) - obs[:, None])[..., ::2]
        sums = ((moved - first) ** 2).sum(1) / 2 + (misfits**2).sum((0, 2)) / 2
        costs.append(sums[0].real)
        norms.append(np.linalg.norm(sums.imag * 1e20))
        return costs[-1], sums.imag * 1e20

    minimize(cost_and_gradient, first, jac=True, method="L-BFGS-B",
             options={"ftol": 0, "gtol": 1e-6})
    last = np.flatnonzero(np.array(norms) <= 1e-6 * norms[0])[0]
    return last + 1, costs[last]


def test_chaotic_twins_take_no_more_evaluations_than_scipy(tmp_path):
    program = Program(built(MODELS / "lorenz96.f.c", "x").with_name("lorenz96"), tmp_path)
    for seed in range(3):
        random = np.random.default_rng(seed)
        truth = lorenz(8 + random.normal(size=40), 100)[-1]
        first = truth + random.normal(size=40)
        obs = lorenz(truth, 12) + random.normal(size=(12, 40))
        program.write("in.nc", {"x": ("n", first), "background": ("n", first), "obs": ("t n", obs)})
        out = program.results("assimilate", "--in", "in.nc", "--set", "dt=0.05,forcing=8")
        ours = int(re.search(r"and (\d+) evaluations: converged", program.printed)[1])
        theirs, cost = scipy_evaluations(first, obs)
        print(f"seed {seed}: {ours} evaluations, and SciPy {theirs}")
        assert ours <= 1.2 * theirs and out["cost"] <= cost * (1 + 1e-6)
