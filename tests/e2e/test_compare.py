"""Running schemes: --layout, the choice of grids at start-up, and `compare`."""

import json
import shutil

import pytest
from harness import MODELS, SLURM_LOCAL, YAOLAYOUT, run, yaolayout
from marks import needs_root
from model import Model
from verdicts import assert_same_bits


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


@pytest.mark.parametrize("name", ["adi", "transpose", "acoustics"])
def test_every_layout_gives_the_same_bits(tmp_path, name):
    model = Model(MODELS / f"{name}.f.c", tmp_path)
    options = (*model.options, "--in", model.write(model.arguments()), "--procs", 4,
               "--job", "gradient")
    done = yaolayout("compare", *options, "--top", 100, "--runs", 1, "--json")
    ran = [scheme["id"] for scheme in json.loads(done.stdout)["schemes"]
           if scheme["measured_seconds"] and "error" not in scheme]
    assert ran == [scheme["id"] for scheme in model.plan(*options[len(model.options):])["schemes"]]
    assert len(ran) >= 6


def test_an_embedded_plane_is_not_broadcast_and_changes_no_bits(tmp_path):
    (tmp_path / "bottom.c").write_text("""
double bottom(int nt, int n, double a[n][n][n])
{
    for (int t = 0; t < nt; t++) {
        double total[n][n];
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) total[j][i] = 1;
        for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) for (int i = 0; i < n; i++)
            total[j][i] += a[k][j][i];
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) total[j][i] *= 1e-2 * total[j][i];
        for (int j = 1; j < n; j++) for (int i = 0; i < n; i++)
            a[n - 1][j][i] += 1 / (total[j][i] + total[j - 1][i]);
    }
    return a[n - 1][3][4];
}""")
    (tmp_path / "bottom.py").write_text("""import numpy as np
ENTRY, CONTROLS = "bottom", ["a"]
def arguments(): return dict(nt=3, n=12, a=np.random.RandomState(1).rand(12, 12, 12))""")
    model = Model(tmp_path / "bottom.c", tmp_path).build("--procs", 4, "--layout", "4x1x1")
    file = model.write(model.arguments())
    alone = model.run("gradient", file)
    assert alone["cost"] == pytest.approx(model.serial(model.arguments())["cost"], rel=1e-13)
    for grid in ("2x2x1", "4x1x1"):
        assert_same_bits(model.run("gradient", file, "--grid", grid, ranks=4), alone, grid)
    model.run("forward", file, ranks=4)
    assert model.report["bytes"] == 3 * 3 * 12 * 12 * 8  # each step hands the sums on three times


def test_a_program_built_for_one_rank_remaps_on_more_if_that_pays(tmp_path):
    model = Model(MODELS / "transpose.f.c", tmp_path).share_build()
    file = model.write(model.arguments(4))

    def sent(settings):
        model.run("forward", file, "--set", settings, ranks=4)
        return model.report["bytes"] / (8 * 145 ** 2)  # in whole arrays

    assert sent("ncycle=1,nlocal=40,nreverse=40") < 10  # a static layout would send 60
    assert sent("ncycle=40,nlocal=1,nreverse=0") < 10


@pytest.mark.parametrize("name, scale", [("multigrid.c", 16), ("shallow.f.c", 10)])
def test_memory_is_as_estimated(tmp_path, name, scale):
    model = Model(MODELS / name, tmp_path).build("--layout", 1)
    file = model.write(model.arguments(scale))
    for job in ("forward", "gradient"):
        schemes = model.plan("--procs", 2, "--in", file, "--job", job)["schemes"]
        strips = next(scheme for scheme in schemes if scheme["id"] == "2x1")
        model.run(job, file, "--grid", "2x1", ranks=2)
        assert strips["bytes_per_rank"] == pytest.approx(model.report["peak_bytes"], rel=0.2)


def test_grids_are_chosen_at_start_up_as_a_plan_would_choose_them(tmp_path):
    model = Model(MODELS / "shallow.f.c", tmp_path).share_build()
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


def test_a_simulation_of_64_ranks_is_steady_and_as_estimated(adi):
    machine = adi.folder / "machine.json"
    machine.write_text('{"node_overlap": 1, "network_overlap": 1}')
    done = yaolayout(*adi.compare, "--in", adi.write(adi.arguments(8)), "--machine", machine,
                     "--procs", 64, "--ranks-per-node", 8, "--top", 1, "--on", "simgrid",
                     "-o", adi.folder / "batch")
    (scheme,) = json.loads(done.stdout)["schemes"]
    assert_measured([scheme])
    assert len(set(scheme["runs"])) == 1
    assert scheme["estimated_seconds"] == pytest.approx(scheme["measured_seconds"], rel=0.25)
    assert json.loads((adi.folder / "batch" / "trial-1-1.json").read_text())["ranks"] == 64


@pytest.mark.parametrize("name, scale, ranks", [("heat_swap.f.c", 24, 2), ("seismic.c", 8, 32)])
def test_pieces_computed_ahead_and_receivers_are_simulated_as_estimated(tmp_path, name, scale,
                                                                        ranks):
    model = Model(MODELS / name, tmp_path)
    done = yaolayout("compare", *model.options, "--in", model.write(model.arguments(scale)),
                     "--procs", ranks, "--top", 1, "--runs", 1, "--on", "simgrid", "--json",
                     YAOLAYOUT_TUNING="0,0,0,0,0,0,0,100000")
    (scheme,) = json.loads(done.stdout)["schemes"]
    assert scheme["estimated_seconds"] == pytest.approx(scheme["measured_seconds"], rel=0.2)


def test_a_simulation_may_time_the_host(adi):
    done = yaolayout(*adi.compare, "--in", adi.write(adi.arguments(2)), "--procs", 4, "--top", 1,
                     "--on", "simgrid", "--time-host")
    (scheme,) = json.loads(done.stdout)["schemes"]
    assert_measured([scheme])
    assert len(set(scheme["runs"])) > 1


def test_compare_runs_a_whole_program_where_the_user_stands(tmp_path):
    (tmp_path / "plate.c").write_text("""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static double a[40][50], b[40][50];
int main(int argc, char **argv)
{
    double edge = 0;
    FILE *file = fopen("edge.txt", "r");
    if (argc < 2 || !file || fscanf(file, "%lf", &edge) != 1) return 3;
    int steps = atoi(argv[1]);
    for (int i = 0; i < 50; i++) a[0][i] = edge;
    for (int t = 0; t < steps; t++) {
        for (int j = 1; j < 39; j++) for (int i = 1; i < 49; i++)
            b[j][i] = (a[j - 1][i] + a[j + 1][i] + a[j][i - 1] + a[j][i + 1]) / 4;
        for (int j = 1; j < 39; j++) for (int i = 1; i < 49; i++) a[j][i] = b[j][i];
    }
    printf("%.17g\\nprocess %d\\n", a[1][25], (int)getpid());
}""")
    (tmp_path / "edge.txt").write_text("8")
    command = ("compare", "plate.c", "--procs", 2, "--top", 2, "--args", "1", "-o", "batch")
    assert "2 schemes printed the same text" in yaolayout(*command, cwd=tmp_path).stdout
    assert (tmp_path / "batch" / "trial-2-1.txt").read_text().startswith("2\nprocess")
    for printed in (tmp_path / "batch").glob("trial-2-*.txt"):
        printed.write_text("3" + printed.read_text()[1:])
    assert "results differ" in yaolayout(*command, "--collect", cwd=tmp_path, status=1).stderr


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
def test_a_scheme_that_overruns_on_slurm_is_reported_and_the_others_are_kept(adi):
    batch = adi.folder / "batch"
    command = (*adi.compare, "--procs", 2, "--top", 3, "--runs", 1, "-o", batch)
    yaolayout(*command)
    programs = [(batch / f"layout-{k}").read_bytes() for k in (1, 2, 3)]
    yaolayout(*command, "--on", "slurm", "--time", "0:30", "--dry-run")
    # The first outlasts its share of the limit. In the third, Slurm ends the job.
    programs[::2] = b"#!/bin/sh\nsleep 60\n", b"#!/bin/sh\nscancel $SLURM_JOB_ID\nsleep 60\n"
    for k, program in enumerate(programs):
        (batch / f"layout-{k + 1}").write_bytes(program)
        (batch / f"layout-{k + 1}").chmod(0o755)
    run(SLURM_LOCAL, "sbatch", "--wait", "run.sh", cwd=batch, status=None)
    slow, kept, cut = json.loads(yaolayout(*command, "--collect", status=1).stdout)["schemes"]
    assert "timed out" in slow["error"] and "ran out of time" in cut["error"]
    assert kept["measured_seconds"] > 0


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
