"""The background's correlation, seen through single observations, and bounds together with it."""

import numpy as np
import pytest
from harness import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from programs import Program, built, same_bits
from scipy.linalg import expm
from scipy.optimize import nnls

pytestmark = pytest.mark.xdist_group("assimilate")


@pytest.fixture
def heat(tmp_path):
    source = ROOT / "examples" / "drivers" / "heat.c"
    return Program(built(source, "temp,kappa,wind", has_fault=True), tmp_path)


def analyse(heat, wet, length, points, *words, lon=None, value=1, error=1, **options):
    """With observations of the first state, which is zero with the error 1."""
    lon = np.arange(wet.shape[1]) / 10 if lon is None else lon
    heat.write("in.nc", {"temp": ("y lon", np.where(wet, 0.0, np.nan)), "lon": ("lon", lon)})
    values = np.broadcast_to(value, len(points))
    rows = "".join(f"{j},{lon[i]},{v}\n" for (j, i), v in zip(points, values, strict=True))
    (heat.folder / "obs.csv").write_text("y,lon,value\n" + rows)
    return heat.results("assimilate", "--in", "in.nc", "--set", "nt=0,kappa=0,wind=0,react=0",
                        "--obs", f"obs.csv:variable=temp,step=0,error={error}", "--fill", "temp=0",
                        "--background-error", "temp=1", "--length-scale", f"temp={length}", *words,
                        **options)


def column(heat, wet, length, point, *words, **options):
    """Of B, from the increment B / (B + 1)."""
    increment = analyse(heat, wet, length, [point], *words, **options)["temp"]
    return increment / (1 - increment[point])


@pytest.mark.parametrize("lengths, point", [((1.25, 1.25), (12, 20)), ((1.5, 6), (1, 30)),
                                            ((4, 4), (2, 37)), ((0.8, 3), (12, 20))])
def test_diffusion_in_the_plane_is_gaussian_away_from_land_and_up_to_the_edges(heat, lengths,
                                                                               point):
    j, i = np.indices((26, 40))
    spread = column(heat, j + i > 0, "{}:{}".format(*lengths), point)
    assert_allclose(spread[point], 1, rtol=1e-9)
    squares = ((j - point[0]) / lengths[0]) ** 2 + ((i - point[1]) / lengths[1]) ** 2
    assert_allclose(spread, np.exp(-squares / 2), atol=0.05)


def test_correlation_goes_round_a_headland_and_along_a_winding_strait_alike_either_way(heat):
    j, i = np.indices((21, 21))
    wet = ((j != 10) | (i > 9)) & (j % 20 > 0) & (i % 20 > 0)
    links = abs(np.subtract.outer(j[wet], j[wet])) + abs(np.subtract.outer(i[wet], i[wet])) == 1
    kernel = expm(4**2 / 2 * (links - np.diag(links.sum(0))))
    source = np.flatnonzero((j[wet] == 9) & (i[wet] == 9))[0]
    spread = column(heat, wet, 4, (9, 9))
    assert_allclose(spread[9, 9], 1, rtol=1e-9)
    assert_allclose(spread[wet], kernel[source] / np.sqrt(kernel.diagonal() * kernel[source,
                                                                                     source]),
                    atol=0.02)
    assert spread[11, 9] > 0.3
    assert_allclose(column(heat, wet.T, 4, (9, 9), "--grid", "3x2", ranks=6), spread.T, atol=1e-12)
    stairs = column(heat, (j == i) | (j == i + 1), 4, (10, 10))
    assert_allclose(stairs.diagonal(), np.exp(-(2 * (np.arange(21) - 10)) ** 2 / 32), atol=0.05)


@pytest.mark.parametrize("has_land", [False, True])
def test_correlation_wraps_around_the_globe(heat, has_land):
    j, i = np.indices((15, 24))
    words = heat, ~(has_land & (j == 0) & (i == 12)), 2.5, (7, 1)
    spread = column(*words, lon=15.0 * np.arange(24))
    across = np.minimum(abs(i - 1), 25 - i)
    assert_allclose(spread, np.exp(-((j - 7) ** 2 + across**2) / 12.5), atol=0.05)
    assert_array_equal(spread, column(*words, "--grid", "1x4", lon=15.0 * np.arange(24), ranks=4))


def test_on_a_large_grid_the_variance_is_close_to_one_on_any_coast(heat):
    j, i = np.indices((150, 200))
    wet = np.sin(j / 5 + np.cos(i / 7)) * np.cos(i / 4) + np.sin(i * j / 900) / 2 < 0.35
    wet[:, 24::50] = wet[24::50] = False  # so that no observation sees another
    random = np.random.default_rng(1)
    boxes = [(j + 26) // 50 * 9 + (i + 26) // 50 == box for box in range(36)]
    points = [tuple(random.choice(np.argwhere(wet & box))) for box in boxes if box.any()]
    out = analyse(heat, wet, 7, points)
    variances = out["obs_analysis"] / (1 - out["obs_analysis"])
    assert 1e-6 < abs(variances - 1).max() < 0.02
    assert same_bits(out, analyse(heat, wet, 7, points, "--grid", "2x2", ranks=4, threads=2))


@pytest.mark.parametrize("method", ["lbfgs", "incremental"])
def test_bounds_on_a_correlated_control_give_the_constrained_optimum(heat, method):
    wet, points, values = np.ones((1, 30), bool).repeat(2, 0), [(0, 8), (0, 12), (0, 20)], [2, 1,
                                                                                            -2]
    distances = np.subtract.outer(np.arange(30), np.arange(30))
    spread = np.exp(-distances**2 / 18)
    seen = [i for _, i in points]
    gain = spread[:, seen] @ np.linalg.inv(spread[np.ix_(seen, seen)] + 0.01 * np.eye(3))
    free, after = gain @ values, spread - gain @ spread[seen]
    # The dual of the bounds -0.5 <= x <= 1.2 is a least-squares problem with signs.
    signs = np.r_[np.eye(30), -np.eye(30)]
    root = np.linalg.cholesky(signs @ after @ signs.T + 1e-9 * np.eye(60))
    excess = signs @ free - np.repeat([1.2, 0.5], 30)
    best = free - after @ signs.T @ nnls(root.T, np.linalg.solve(root, excess), maxiter=9999)[0]

    words = heat, wet, "0:3", points, "--bounds", "temp=-0.5:1.2", "--method", method
    out = analyse(*words, value=values, error=0.1)
    assert "converged" in heat.printed
    assert_allclose(out["temp"][0], best, atol=0.01)
    assert out["temp"].min() >= -0.5 and out["temp"].max() <= 1.2
    analyse(*words, "--restart", "state.nc", "--iterations", 6, value=values, error=0.1, ranks=2)
    assert same_bits(out, analyse(*words, "--restart", "state.nc", value=values, error=0.1,
                                  ranks=3))
