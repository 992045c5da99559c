"""The main header's hooks and commands, on a project of floats with no order."""

import numpy as np
import pytest
from projects import SAMPLES, Project, numbers

pytestmark = pytest.mark.xdist_group("habits")
START = np.arange(1.0, 13)
OPENING = "loadstate Warm 1 i 1 A 0 start D\n"


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    project = Project(SAMPLES / "habits", tmp_path_factory.mktemp("habits")).build()
    np.savetxt(project.folder / "start", START)
    return project


def levels_from(start, heat=0):
    """Warm, as the hook leaves it, and Mirror."""
    warm, mirror = np.zeros((2, 6, 13))
    warm[0, :12] = start
    for t in range(1, 6):
        for i in reversed(range(12)):
            warm[t, i] = 0.5 * warm[t - 1, i] + 0.25 * warm[t, i + 1]
        mirror[t, :12] = warm[t, 1:] * warm[t, :12] + warm[t - 1, :12] + warm[0, 0]
        warm[t, 11] += heat
    return warm[:, :12], mirror[:, :12]


def test_a_step_hook_changes_the_state_and_a_module_prints_once(habits):
    script = f"{OPENING}choose heat\nrun\nsavestate Hours 1 i 0 A 0\n"
    printed = habits.script(script, ranks=3).stdout
    warm, mirror = levels_from(START, heat=1)
    np.testing.assert_allclose(numbers(printed), np.ravel([mirror, warm]), rtol=2e-6)
    assert printed.count("at the fourth point") == 1


def test_hooks_run_in_yaos_order(habits):
    printed = habits.script("choose trace\ncost appli\nrun\n", ranks=2).stdout
    forwards = [f"forward_{when} {t}" for t in range(1, 6) for when in ("before", "after")]
    backwards = [f"{hook} {t}" for t in range(5, 0, -1)
                 for hook in ("backward_before", "cost_function", "backward_after")]
    assert [line for line in printed.splitlines() if "_" in line] == [
        "before_it 1", *forwards, *backwards, "cost_function -1", "after_it 1"]


def test_the_users_cost_and_adjustment_take_over(habits):
    printed = habits.script(f"{OPENING}cost appli\nadjust appli\nrun\nprint_cost\n"
                            "savestate Warm 1 i 1 A 0\n", ranks=3).stdout
    model = np.transpose([levels_from(unit)[0][5] for unit in np.eye(12)])
    last = model @ START
    np.testing.assert_allclose(numbers(printed), [last @ last / 2, *(last @ model)], rtol=1e-5)


def test_select_io_changes_and_skips_values(habits):
    printed = habits.script(f"choose select\n{OPENING}savestate Warm 1 i 1 A 0\noutoobs Warm 1 1\n"
                            "setstate Warm 0\nrun\nprint_cost\n").stdout
    kept = 2 * START[::2]
    np.testing.assert_allclose(numbers(printed), [*kept, kept @ kept])


def test_a_command_drives_the_model_and_a_second_observation_replaces_the_first(habits):
    assert "J 4, dJ -2\n" in habits.script("evaluate\n", ranks=3).stdout


def test_an_accessor_outside_the_grid_is_named(habits):
    done = habits.script("overreach\n", status=1)
    assert "habits.h:57: the point (12, 0, 0) is outside" in done.stderr


def test_exit_ends_every_rank_with_its_status(habits):
    habits.script("forward\nleave\n", ranks=3, status=7, timeout=120)


def test_jobs_are_refused_when_a_hook_changes_a_module(habits):
    assert "scripts only" in habits.summary
    assert "habits.h:16: a step hook changes" in habits.run("forward", status=1).stderr
