"""Calibrates, then sets the planner's estimates and choices beside measured and simulated times."""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MODELS, yaolayout  # noqa: E402
from model import Model, find_models  # noqa: E402

# None of these is in the training set. Each has its scale for two ranks, and for a simulation.
SCALES = {"shallow": (24, 24), "wave3d": (8, 8), "adi": (32, 32), "transpose": (24, 24),
          "heat_swap": (24, 24), "poisson_cg": (10, 10), "tracer3d": (6, 6)}
HEADINGS = ("first", "seconds", "estimate", "worst est.", "to fastest", "strips", "Dims_create",
            "no overlap")
LEGEND = """\
estimate, worst est.: the error of the first scheme's estimate, and the largest of any scheme's.
to fastest: the first scheme's time over that of the fastest that was run.
strips, Dims_create, no overlap: the time so, over the first scheme's (above 1, the plan gains).
Rows of more than two ranks are simulated.
"""


def dims_create(ranks: int, axes: int) -> list[int]:
    """MPI_Dims_create's grid, for a power of two."""
    bits = ranks.bit_length() - 1
    return [1 << (bits + axes - 1 - axis) // axes for axis in range(axes)]


def compare(model: Model, options: list, *more: str | int, **settings: str) -> list[dict]:
    done = yaolayout("compare", *model.options, *options, *more, "--json", timeout=3600, **settings)
    return json.loads(done.stdout)["schemes"]


def bench(model: Model, ranks: int, machine: Path, top: int) -> str:
    is_simulated = ranks > 2
    inputs = model.arguments(SCALES[model.entry][is_simulated])
    if "maxit" in inputs:  # a plan cannot know when a solver converges
        inputs["maxit"] = 60
    file = model.write(inputs)
    options = ["--in", file, "--procs", ranks, "--machine", machine]
    axes = len(model.plan(*options)["schemes"][0]["phases"][0]["grid"])
    strips = [ranks] + [1] * (axes - 1)
    rivals = ["x".join(map(str, grid)) for grid in (
        strips[::-1] if model.is_fortran else strips, dims_create(ranks, axes))]
    options += ["--on", "simgrid" if is_simulated else "local"]
    schemes = compare(model, options, "--top", top, "--layout", ",".join(rivals))
    times = {scheme["id"]: scheme["measured_seconds"] for scheme in schemes}
    first = schemes[0]["measured_seconds"]
    errors = [s["estimated_seconds"] / s["measured_seconds"] - 1 for s in schemes]
    blocking = compare(model, options, "--top", 1, YAOLAYOUT_OVERLAP="0")[0]["measured_seconds"]
    ratios = [first / min(times.values()), *(times[r] / first for r in rivals), blocking / first]
    cells = [schemes[0]["id"], f"{first:.4f}", f"{errors[0]:+.0%}",
             f"{max(errors, key=math.fabs):+.0%}", *(f"{ratio:.2f}" for ratio in ratios)]
    return "".join(f"{cell:>12}" for cell in cells)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"only these of {', '.join(SCALES)}")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 64, 256])
    parser.add_argument("--top", type=int, default=4, help="schemes to run (default 4)")
    parser.add_argument("--machine", type=Path, help="use this file and do not calibrate")
    options = parser.parse_args()
    if set(options.names) - set(SCALES):
        parser.error(f"the models are {', '.join(SCALES)}")

    print(f"{LEGEND}\n{'model':12}{'ranks':>6}" + "".join(f"{h:>12}" for h in HEADINGS))
    with tempfile.TemporaryDirectory() as scratch:
        machine = options.machine or Path(scratch) / "machine.json"
        if not options.machine:
            yaolayout("calibrate", "-o", machine)
        for name in options.names or SCALES:
            folder = Path(scratch) / name
            folder.mkdir()
            model = Model(find_models(MODELS)[name], folder)
            for ranks in options.ranks:
                print(f"{name:12}{ranks:6}{bench(model, ranks, machine, options.top)}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
