"""Running schemes: --layout, the choice of grids at start-up, `compare` and `calibrate`."""

import json
import math
import os
import shutil

import pytest
from harness import MODELS, ROOT, YAOLAYOUT, run, yaolayout
from model import Model
from verdicts import assert_same_bits

SLURM_LOCAL = ROOT / "scripts" / "slurm-local"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="Slurm's daemons need root")


@pytest.fixture
def adi(tmp_path):
    model = Model(MODELS / "adi.f.c", tmp_path)
    model.file = model.write(model.arguments(2), "it's $HOME.nc")
    model.compare = ("compare", *model.options, "--in", model.file, "--json")
    return model


def assert_measured(schemes):
    for scheme in schemes:
        assert len(scheme["runs"]) >= 3 and scheme["estimated_seconds"] > 0
        assert scheme["measured_seconds"] == min(scheme["runs"]) > 0


@pytest.mark.parametrize("name", ["adi", "transpose"])
def test_a_scheme_with_remaps_runs_on_its_own_grids_and_gives_the_same_bits(tmp_path, name):
    model = Model(MODELS / f"{name}.f.c", tmp_path)
    file = model.write(model.arguments())
    slow = tmp_path / "machine.json"
    slow.write_text('{"node_latency_seconds": 0.01}')
    options = ("--procs", 4, "--machine", slow)
    scheme = next(scheme for scheme in model.plan(*options)["schemes"] if scheme["remaps"])
    model.build(*options, "--layout", scheme["id"])
    alone = model.run("gradient", file)
    assert_same_bits(model.run("gradient", file, ranks=4), alone, scheme["id"])
    assert model.report["grid"] == scheme["phases"][0]["grid"]
    assert_same_bits(model.run("gradient", file, ranks=3, YAOLAYOUT_OVERLAP="0"), alone,
                     "on 3 ranks that wait for their halos")


def test_grids_are_chosen_at_start_up_as_a_plan_would_choose_them(tmp_path):
    model = Model(MODELS / "shallow.f.c", tmp_path).build()
    chosen = []
    for sizes in ("nt=2,ny=4000,nx=12", "nt=2,ny=12,nx=4000"):
        file = model.write({"dt": 1.0, "dx": 1e4})
        model.run("forward", file, "--set", f"{sizes},h=9,u=0,v=0,f=0,hobs=9", ranks=4)
        best = model.plan("--procs", 4, "--set", sizes)["schemes"][0]
        assert model.report["grid"] == best["phases"][0]["grid"]
        chosen.append(model.report["grid"])
    assert chosen == [[4, 1], [1, 4]]


def test_compare_measures_and_corrects_the_machine(adi):
    machine = adi.folder / "machine.json"
    machine.write_text('{"compute_scale": 1000, "communication_scale": 1000}')
    options = ("--procs", 2, "--machine", machine)
    done = yaolayout(*adi.compare, *options, "--top", 1, "--layout", 3, "--update-machine")
    schemes = json.loads(done.stdout)["schemes"]
    assert [scheme["layout"] for scheme in schemes] == [1, 3]
    assert_measured(schemes)
    now = {s["id"]: s["seconds"] for s in adi.plan(*options, "--in", adi.file)["schemes"]}
    errors = [now[s["id"]] / s["measured_seconds"] for s in schemes if s["id"] in now]
    assert min(errors) < 1.3 and max(errors) > 0.5


def test_compare_simulates_64_ranks(adi):
    done = yaolayout(*adi.compare, "--procs", 64, "--ranks-per-node", 8, "--top", 1,
                     "--on", "simgrid", "-o", adi.folder / "batch")
    assert_measured(json.loads(done.stdout)["schemes"])
    assert json.loads((adi.folder / "batch" / "trial-1-1.json").read_text())["ranks"] == 64


def test_compare_says_why_a_run_failed(adi):
    done = yaolayout("compare", *adi.options, "--top", 1, "--set", "nx=8,ny=8,niter=1", status=1)
    assert "failed" in done.stdout and "layout 1" in done.stderr and "target" in done.stderr


@needs_root
def test_slurm_runs_the_schemes_in_one_job_and_keeps_those_that_worked(adi):
    batch = adi.folder / "a batch"
    command = (YAOLAYOUT, *adi.compare, "--procs", 2, "--top", 2, "--on", "slurm", "-o", batch)
    done = run(SLURM_LOCAL, *command, "--partition", "debug", "--time", "5")
    schemes = json.loads(done.stdout)["schemes"]
    assert len(schemes) == 2
    assert_measured(schemes)

    shutil.copy("/bin/false", batch / "layout-1")
    run(SLURM_LOCAL, "sbatch", "--wait", "run.sh", cwd=batch)
    failed, kept = json.loads(run(*command, "--collect", status=1).stdout)["schemes"]
    assert failed["measured_seconds"] is None and "status 1" in failed["error"]
    assert_measured([kept])


@needs_root
def test_slurm_local_passes_output_and_status_through():
    done = run(SLURM_LOCAL, "sh", "-c", "srun -n 2 echo task; exit 7", status=7)
    assert done.stdout == "task\ntask\n"


def test_a_dry_run_writes_a_script_that_builds_and_runs_later(adi):
    batch = adi.folder / "batch"
    command = (*adi.compare, "--procs", 2, "--top", 2, "-o", batch)
    yaolayout(*command, "--on", "slurm", "--dry-run", "--account", "sea", "--partition", "short",
              "--time", "1:30:00")
    script = (batch / "run.sh").read_text()
    for option in ("account=sea", "partition=short", "time=1:30:00", "ntasks=2"):
        assert f"#SBATCH --{option}\n" in script
    assert "timeout -k 10 2700 " in script and not (batch / "layout-1").exists()
    assert "has not started" in yaolayout(*command, "--collect", status=1).stderr
    assert "cannot be an account" in yaolayout(*command, "--on", "slurm", "--dry-run",
                                               "--account", "a\nrm x", status=1).stderr


def test_compare_notices_results_that_differ(adi):
    batch = adi.folder / "batch"
    yaolayout(*adi.compare, "--procs", 2, "--top", 2, "-o", batch)
    shutil.copy(adi.file, batch / "trial-2.nc")
    assert "results differ" in yaolayout("compare", "--collect", "-o", batch, status=1).stderr


def test_compare_leaves_other_peoples_files_alone(adi):
    (adi.folder / "run.sh").write_text("mine")
    yaolayout(*adi.compare, "--dry-run", "-o", adi.folder, status=1)
    assert (adi.folder / "run.sh").read_text() == "mine"


def test_calibration_finds_this_machine_from_a_wrong_start(tmp_path):
    """The start is some 30 times too slow; a busy test machine may be 3 times off either way."""
    start, fitted = tmp_path / "start.json", tmp_path / "fitted.json"
    start.write_text(json.dumps({"operation_seconds": 2e-9, "access_seconds": 3e-9,
                                 "divide_seconds": 2e-8, "row_seconds": 2e-7}))
    yaolayout("calibrate", "--procs", 1, "--machine", start, "-o", fitted)
    model = Model(MODELS / "shallow.f.c", tmp_path)
    done = yaolayout("compare", *model.options, "--in", model.write(model.arguments(6)),
                     "--machine", fitted, "--json")
    (scheme,) = json.loads(done.stdout)["schemes"]
    assert abs(math.log(scheme["estimated_seconds"] / scheme["measured_seconds"])) < math.log(4)
