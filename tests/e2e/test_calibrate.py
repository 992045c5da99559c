"""Fitting a machine file to the times of the training set."""

import json
import math
import random
import re

import pytest
from harness import MODELS, SLURM_LOCAL, YAOLAYOUT, run, yaolayout
from marks import needs_root
from model import Model
from plans import machine

FAST_MACHINE = {"operation_seconds": 8e-12, "divide_seconds": 1e-10, "call_seconds": 3e-10,
                "access_seconds": 6e-12, "shift_seconds": 3e-11, "pick_seconds": 9e-11,
                "serial_operation_seconds": 4e-10, "sum_seconds": 1.5e-10, "row_seconds": 7e-10,
                "launch_seconds": 7e-7, "barrier_seconds": 3e-5, "core_cache_bandwidth": 8e11,
                "cache_bandwidth": 2e11, "memory_bandwidth": 7e10, "node_bandwidth": 2e10}


@needs_root
def test_calibration_on_slurm_finds_this_machine_from_a_wrong_start(tmp_path):
    """The start is some 30 times too slow; a busy test machine may be 3 times off either way."""
    start, fitted = tmp_path / "start.json", tmp_path / "fitted.json"
    start.write_text(json.dumps({"operation_seconds": 2e-9, "access_seconds": 3e-9,
                                 "divide_seconds": 2e-8, "row_seconds": 2e-7}))
    run(SLURM_LOCAL, YAOLAYOUT, "calibrate", "--on", "slurm", "--procs", 1, "--runs", 1,
        "--machine", start, "-o", fitted, timeout=900)
    model = Model(MODELS / "shallow.f.c", tmp_path)
    done = yaolayout("compare", *model.options, "--in", model.write(model.arguments(6)),
                     "--machine", fitted, "--json")
    (scheme,) = json.loads(done.stdout)["schemes"]
    assert abs(math.log(scheme["estimated_seconds"] / scheme["measured_seconds"])) < math.log(4)


def fitted_rows(folder, seconds, *options):
    """The table of a calibration in which every case's runs took so long."""
    target, jobs = folder / "fitted.json", folder / "fitted.json.jobs"
    yaolayout("calibrate", "--runs", len(seconds), "--dry-run", "-o", target, *options)
    for trial, turn in re.findall(r"^run (\d+) (\d+)", (jobs / "run.sh").read_text(), flags=re.M):
        report = {"seconds": seconds[int(turn) - 1]}
        (jobs / f"trial-{trial}-{turn}.json").write_text(json.dumps(report))
    for name in ("node.txt", "finished"):
        (jobs / name).touch()
    table = yaolayout("calibrate", "--collect", "-o", target).stdout
    return [line.split() for line in table.splitlines() if line.endswith("%")]


def test_calibration_takes_the_mean_of_each_cases_faster_runs(tmp_path):
    assert {row[-5] for row in fitted_rows(tmp_path, [0.9, 0.03, 0.5, 0.01])} == {"20"}


@pytest.mark.parametrize("seed", [0, 9, 23])
def test_the_fit_does_not_stop_short_of_a_machine_far_from_the_default(tmp_path, seed):
    """Most cases get the trips that take 30 ms on the machine that the batch was written for."""
    rng = random.Random(seed)
    keys = {key: value * rng.lognormvariate(0, 0.5) for key, value in FAST_MACHINE.items()}
    rows = fitted_rows(tmp_path, [0.03], "--machine", machine(tmp_path, **keys))
    assert sum(abs(int(row[-1][:-1])) <= 10 for row in rows) >= 0.88 * len(rows) > 0
