"""The example, as `make demo` runs it."""

import numpy as np
from harness import ROOT, YAOLAYOUT, read_netcdf, run, yaolayout

EXAMPLE = ROOT / "examples" / "tsunami"


def test_the_gradient_maps_where_a_source_threatens_the_coast(tmp_path):
    printed = run(EXAMPLE / "demo", YAOLAYOUT, tmp_path).stdout
    assert str(tmp_path / "tsunami.png") in printed and (tmp_path / "tsunami.png").exists()
    inputs, result = read_netcdf(tmp_path / "in.nc"), read_netcdf(tmp_path / "gradient.nc")
    threat = result["grad_height"]
    assert result["cost"] > 1e-4 and np.array_equal(result["lat"], inputs["lat"])
    # Drag is weak, so the cost is nearly quadratic in the mound.
    assert 1.9 < np.vdot(threat, inputs["height"]) / result["cost"] <= 2.001
    assert not threat[inputs["relief"] > 0].any()

    yaolayout("check", EXAMPLE / "tsunami.c", "--in", tmp_path / "in.nc", "--set", "nt=300")
