"""Short arrays that a whole grid looks up, or adds to, at computed subscripts."""

import pytest
from model import Model
from programs import SAMPLES, Program
from verdicts import Trial, assert_right_and_repeatable, assert_same_bits

pytestmark = pytest.mark.xdist_group("tables")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Model(SAMPLES / "land_use.c", tmp_path_factory.mktemp("land_use")).build()


def test_every_job_is_right_and_repeatable(model):
    inputs = model.arguments()
    assert_right_and_repeatable(model, inputs, 2)
    # Single precision loosens the tolerances above, though the other arrays are doubles.
    trial = Trial(model, inputs)
    trial.rounding, trial.truncation = 1e-11, 1e-6
    trial.assert_matches_source(trial.run("forward", ranks=3))
    trial.assert_matches_differences(trial.run("gradient", ranks=3))


@pytest.mark.parametrize("grid", ["4x1", "1x4"])
def test_no_cell_sends_a_request(model, grid):
    inputs = model.arguments(3)
    model.run("gradient", model.write(inputs), "--grid", grid, ranks=4)
    assert model.report["bytes"] < inputs["leaves"].nbytes


@pytest.mark.parametrize("steps", [3, 12], ids=["all records are a table", "only a window is"])
def test_streams_change_no_bit_of_the_sums(model, tmp_path, steps):
    file, program = model.write(model.arguments(nt=steps)), Program(model.program, tmp_path)
    streamed = program.results("gradient", "--in", file, "--memory", "1K", ranks=2)
    assert "season: streamed" in program.printed and "yield: streamed" in program.printed
    assert_same_bits(streamed, model.run("gradient", file))


def test_the_elements_of_a_mesh_use_them_too(tmp_path):
    model = Model(SAMPLES / "pipes.c", tmp_path).build()
    assert_right_and_repeatable(model, model.arguments(), 1)
