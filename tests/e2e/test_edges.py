"""Ghost cells and walls: the edges of several arrays are set together."""

import pytest
from model import Model, built_model
from programs import SAMPLES
from verdicts import assert_right_and_repeatable


@pytest.mark.parametrize("scale", [0, 1])
def test_layers_are_read_before_they_are_stored(scale, tmp_path):
    model = Model(SAMPLES / "ghosts.f90", tmp_path).share_build()
    assert_right_and_repeatable(model, model.arguments(scale), axes=2)


def test_all_components_cross_a_seam_in_one_message(tmp_path):
    """In each of three stages, each rank sends a seam and a halo at most."""
    model = built_model("orszag_tang", tmp_path)
    counts = []
    for steps in (2, 3):
        model.run("forward", model.write(model.arguments() | {"nt": steps}), "--grid", "1x2x1",
                  ranks=2)
        counts.append(model.report["messages"])
    assert 0 < counts[1] - counts[0] <= 3 * 2 * 2
