"""Sets the planner's estimates and choices beside measured and simulated times."""

import argparse
import json
import math
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MODELS, YAOLAYOUT, run, yaolayout  # noqa: E402
from long_models import many_phases  # noqa: E402
from model import Model, find_models, model_name  # noqa: E402

# None of these is in the training set. The estimator's formulas were chosen with the errors of the
# first group, and of other models, in view. Keep the second for judging: never tune on it.
GROUPS: dict[str, tuple[str, ...]] = {
    "tuning": ("shallow", "wave3d", "adi", "transpose", "heat_swap", "poisson_cg", "tracer3d",
               "columns", "seismic", "burgers", "gauss_seidel", "jacobi", "lattice", "spinodal",
               "boussinesq", "cardiac", "cavity", "elastic", "maccormack", "magnet",
               "perona_malik", "plankton", "richards", "sine_gordon", "reactor", "orszag_tang",
               "warm_rain"),
    "held out": ("cloud_motion", "dendrite", "mantle", "waterflood", "weld")}
# A shared host's memory changes its pace for minutes at a time, so the models take many turns.
ROUNDS = 12
FEW_COMPONENTS = 9
# Its strips send from all to all, which SimGrid is slow to play.
MOST_RANKS = {"transpose": 64}
# The least MiB of a model's inputs.
REAL_SIZES, SIMULATED_SIZE = {"forward": 16, "gradient": 4}, 8
# A plan cannot know when a solver converges, so it is stopped sooner, or the plan is told.
SOLVER_PASSES, KNOWN_TRIPS = 20, {"jacobi": ["--set", "trips_25=50"]}
# What a rank holds, and the other inputs, for weak scaling.
BLOCKS = {"shallow": ({"ny": 96, "nx": 96}, "nt=16,dt=20,dx=1e4,h=1e3,u=0.1,v=0,f=1e-4,hobs=999"),
          "wave3d": ({"nz": 24, "ny": 24, "nx": 48}, "nt=8,p=1,c2=0.1,traces=0.5")}
# SimGrid's overlap is perfect. The rest of the network is the default machine's.
CLUSTER = {"cores_per_node": 32, "memory_bytes_per_node": 256e9, "node_overlap": 1,
           "network_overlap": 1}
PARTS = ("accuracy", "scaling", "speed")
LEGEND = """\
estimate, worst: the error of the first scheme's estimate, and the largest of any that was run.
to fastest: the first scheme's time over that of the fastest that was run.
strips, Dims_create, no overlap: the time so, over the first scheme's (above 1, the plan gains).
Rows of more than two ranks are simulated."""


class Verdict(NamedTuple):
    error: float
    to_fastest: float


def row(*cells: object) -> None:
    print(f"{cells[0]:<14}" + "".join(f" {cell:>11}" for cell in cells[1:]), flush=True)


def steady(runs: list[float]) -> float:
    """The mean of the faster half, as `calibrate` takes it."""
    return statistics.mean(sorted(runs)[:(len(runs) + 1) // 2])


def dims_create(ranks: int, axes: int) -> list[int]:
    """MPI_Dims_create's grid, for a power of two."""
    bits = ranks.bit_length() - 1
    return [1 << (bits + axes - 1 - axis) // axes for axis in range(axes)]


def compare(model: Model, options: list, *more: str | int) -> list[dict]:
    done = yaolayout("compare", *model.options, *options, *more, "--json", "-o",
                     model.folder / "batch", timeout=3600)
    return json.loads(done.stdout)["schemes"]


class Calibration:
    """`calibrate`, a round at a time, so that it meets the same moods of the host as the models."""

    def __init__(self, machine: Path) -> None:
        self.words = ("calibrate", "--runs", ROUNDS, "-o", machine)
        self.batch = Path(f"{machine}.jobs")
        yaolayout(*self.words, "--dry-run")

    def run_round(self, number: int) -> None:
        others = rf"^(rm -rf|run \d+ (?!{number} )).*\n"
        script = re.sub(others, "", (self.batch / "run.sh").read_text(), flags=re.M)
        (self.batch / "round.sh").write_text(script)
        run("sh", "round.sh", cwd=self.batch, timeout=3600)

    def fit(self) -> None:
        yaolayout(*self.words, "--collect")


class Contest:
    """The first scheme of a model, and those that it is judged against."""

    def __init__(self, model: Model, ranks: int, machine: Path, job: str, top: int) -> None:
        self.model, self.ranks, self.top = model, ranks, top
        self.batch = model.folder / "batch"
        self.inputs = model.inputs_of_size((SIMULATED_SIZE if ranks > 2 else REAL_SIZES[job]) << 20)
        if "maxit" in self.inputs:
            self.inputs["maxit"] = SOLVER_PASSES
        self.options = ["--in", model.write(self.inputs), "--procs", ranks, "--job", job]
        self.options += KNOWN_TRIPS.get(model.entry, [])
        self.options += simulated_cluster(machine) if ranks > 2 else ["--machine", machine]
        self.start()

    def start(self) -> None:
        planned = self.model.plan(*self.options)["schemes"]
        axes = len(planned[0]["phases"][0]["grid"])
        self.rivals = rivals_of(self.model, self.ranks, axes, self.inputs)
        static = [scheme["id"] for scheme in planned if "/" not in scheme["id"]]
        schemes = compare(self.model, self.options, "--runs", 1, "--top", 1,
                          "--on", "simgrid" if self.ranks > 2 else "local",
                          "--layout", ",".join(static[:self.top] + self.rivals))
        self.estimates = {scheme["id"]: scheme["estimated_seconds"] for scheme in schemes}
        self.times = {scheme["id"]: [scheme["measured_seconds"]] for scheme in schemes}
        self.first = schemes[0]["id"]
        script = (self.batch / "run.sh").read_text()
        (self.batch / "first.sh").write_text(re.sub(r"^run (?!1 ).*\n", "", script, flags=re.M))
        self.without_overlap = self.seconds_of("first.sh", YAOLAYOUT_OVERLAP="0")[:1]

    def seconds_of(self, script: str, **settings: str) -> list[float]:
        run("sh", script, cwd=self.batch, timeout=3600, **settings)
        reports = (self.batch / f"trial-{k + 1}-1.json" for k in range(len(self.times)))
        return [json.loads(report.read_text())["seconds"] for report in reports if report.exists()]

    def run_again(self) -> None:
        for runs, seconds in zip(self.times.values(), self.seconds_of("run.sh"), strict=True):
            runs.append(seconds)
        self.without_overlap += self.seconds_of("first.sh", YAOLAYOUT_OVERLAP="0")

    def plan_again(self) -> None:
        """The machine file has changed. If another scheme now leads, the rounds start over."""
        planned = {s["id"]: s["seconds"] for s in self.model.plan(*self.options)["schemes"]}
        self.first = next(iter(planned))
        self.estimates = {name: planned[name] for name in self.times if name in planned}
        if self.first not in self.times:
            shutil.rmtree(self.batch)
            self.start()
            for _ in range(ROUNDS):
                self.run_again()

    def judge(self) -> Verdict:
        times, first = {name: steady(runs) for name, runs in self.times.items()}, self.first
        errors = {name: seconds / times[name] - 1 for name, seconds in self.estimates.items()}
        worst = max(errors, key=lambda name: math.fabs(errors[name]))
        verdict = Verdict(errors[first], times[first] / min(times.values()))
        ratios = [times[rival] / times[first] for rival in self.rivals]
        ratios.append(steady(self.without_overlap) / next(iter(times.values())))
        row(model_name(self.model.source), self.ranks, first, f"{times[first] * 1e3:.3g}",
            f"{verdict.error:+.0%}", f"{worst} {errors[worst]:+.0%}", f"{verdict.to_fastest:.2f}",
            *(f"{ratio:.2f}" for ratio in ratios))
        return verdict


def take_turns(contests: list[Contest], calibration: Calibration | None) -> None:
    for number in range(1, ROUNDS + 1):
        if calibration:
            calibration.run_round(number)
        for contest in contests:
            contest.run_again()
    if calibration:
        calibration.fit()
        for contest in contests:
            contest.plan_again()


def simulated_cluster(machine: Path) -> list:
    """Options for nodes of many cores, each as fast as one of the machine's."""
    keys = json.loads(machine.read_text())
    for shared in ("node_cache_bytes", "node_memory_bandwidth"):
        keys[shared] *= CLUSTER["cores_per_node"] / keys["cores_per_node"]
    cluster = machine.with_name(f"{machine.stem}-cluster.json")
    cluster.write_text(json.dumps({**keys, **CLUSTER}))
    return ["--machine", cluster]


def rivals_of(model: Model, ranks: int, axes: int, inputs: dict) -> list[str]:
    """The ids of strips along the outermost dimension, and of MPI_Dims_create's grid.

    Neither splits a short dimension, such as that of a vector's components."""
    shape = max((getattr(value, "shape", ()) for value in inputs.values()), key=len)
    is_long = [extent > FEW_COMPONENTS for extent in shape] if len(shape) == axes else [True] * axes
    count, order = sum(is_long), -1 if model.is_fortran else 1
    ids = []
    for parts in ([ranks] + [1] * (count - 1), dims_create(ranks, count)[::order]):
        grid = [parts.pop(0) if is_split else 1 for is_split in is_long][::order]
        ids.append("x".join(map(str, grid)) + ("r" if axes == 1 else ""))
    return ids


def summarise(group: str, verdicts: list[Verdict]) -> None:
    errors = [math.fabs(verdict.error) for verdict in verdicts]
    print(f"{group}: of {len(verdicts)}, {sum(error <= 0.25 for error in errors)} are estimated "
          f"within 25% (median {statistics.median(errors):.0%}), and "
          f"{sum(verdict.to_fastest <= 1.1 for verdict in verdicts)} are within 10% of the fastest",
          flush=True)


def all_accuracy(model: Callable[[str], Model], machine: Path, options: argparse.Namespace) -> None:
    print(f"\n{LEGEND}")
    row("model", "ranks", "first", "ms", "estimate", "worst", "to fastest", "strips",
        "Dims_create", "no overlap")
    others = tuple(name for name in options.names if all(name not in g for g in GROUPS.values()))
    for ranks in options.ranks or (2, 64, 256):
        groups = {f"{group}, {job}": [Contest(model(name), ranks, machine, job, options.top)
                                      for name in names if name in (options.names or names)
                                      and ranks <= MOST_RANKS.get(name, ranks)]
                  for job in options.job for group, names in {**GROUPS, "others": others}.items()}
        if ranks <= 2:
            take_turns([*chain(*groups.values())],
                       None if options.machine else Calibration(machine))
        for group, contests in groups.items():
            if contests:
                summarise(group, [contest.judge() for contest in contests])


def weak_scaling(model: Model, counts: list[int], machine: Path) -> None:
    block, others = BLOCKS[model.entry]
    alone = 0.0
    for ranks in counts:
        grid = dims_create(ranks, len(block))
        sizes = [f"{name}={cells * parts}"
                 for (name, cells), parts in zip(block.items(), grid, strict=True)]
        (scheme,) = compare(model, simulated_cluster(machine), "--set", ",".join([*sizes, others]),
                            "--procs", ranks, "--on", "simgrid", "--runs", 1, "--top", 1)
        seconds = scheme["measured_seconds"]
        alone = alone or seconds
        row(model.entry, ranks, scheme["id"], f"{seconds * 1e3:.3g}", f"{alone / seconds:.2f}",
            f"{scheme['estimated_seconds'] / seconds - 1:+.0%}")


def speed(folder: Path) -> None:
    for count in (40, 400):
        source, usage, start = many_phases(folder, count, 12), folder / "usage", time.perf_counter()
        run("/usr/bin/time", "-o", usage, "-f", "%M", YAOLAYOUT, "plan", source, "--procs", 1024)
        row(count, f"{time.perf_counter() - start:.2f}", int(usage.read_text()) // 1024)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these models, of tests/models")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--ranks", type=int, nargs="+", help="powers of two")
    parser.add_argument("--top", type=int, default=3, help="static schemes to run (default 3)")
    parser.add_argument("--job", choices=REAL_SIZES, nargs="+", default=["forward"])
    parser.add_argument("--machine", type=Path, help="use this file and do not calibrate")
    options = parser.parse_args()
    if unknown := set(options.names) - set(find_models(MODELS)):
        parser.error(f"no model is named {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        def model(name: str) -> Model:
            return Model(find_models(MODELS)[name], Path(tempfile.mkdtemp(dir=scratch)), ("-O0",))

        machine = Path(scratch) / "machine.json"
        if options.machine:
            machine.write_text(options.machine.read_text())
        elif set(options.only) != {"speed"}:
            yaolayout("calibrate", "-o", machine, timeout=3600)
        if "accuracy" in options.only:
            all_accuracy(model, machine, options)
        if "scaling" in options.only:
            print("\nWeak scaling, simulated")
            row("model", "ranks", "scheme", "ms", "efficiency", "estimate")
            for name in (name for name in options.names or BLOCKS if name in BLOCKS):
                weak_scaling(model(name), options.ranks or [1, 64, 256, 1024], machine)
        if "speed" in options.only:
            print("\nPlanning for 1024 ranks")
            row("phases", "seconds", "MiB")
            speed(Path(scratch))
    return 0


if __name__ == "__main__":
    sys.exit(main())
