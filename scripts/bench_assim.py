"""Times an iteration of `assimilate` beside a bare gradient, and the reading of observations."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import netCDF4
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
YAOLAYOUT = ROOT / os.environ.get("YAOLAYOUT", "build/yaolayout")
STEPS = 40
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1",
               "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
CONTROLS = {
    "h": ["--background-error", "h=0.5"],
    "h,L=5": ["--background-error", "h=0.5", "--length-scale", "h=5"],
    "h,u,v": ["--background-error", "h=0.5,u=0.05,v=0.05"],
}


def write_inputs(path: Path, size: int) -> None:
    y, x = np.meshgrid(*[np.linspace(0, 1, size)] * 2, indexing="ij", sparse=True)
    mound = np.exp(-40 * (x - 0.45) ** 2) * np.exp(-40 * (y - 0.55) ** 2)
    fields = {"h": 1000 + 5 * mound, "u": 4 * (y - 0.55) * mound, "v": -4 * (x - 0.45) * mound,
              "hobs": 1000 + 3 * mound}
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("y", size)
        file.createDimension("x", size)
        for name, values in fields.items():
            file.createVariable(name, "f8", ("y", "x"))[...] = values
        file.createVariable("f", "f8", ("y",))[...] = 1e-4
        for name, value in ("nt", STEPS), ("dt", 20), ("dx", 1e4):
            file.createVariable(name, "f8")[...] = value


def write_observations(path: Path, count: int, size: int, every: int) -> None:
    """In no order, and between grid points."""
    random = np.random.default_rng(1)
    columns = {"step": every * random.integers(1, STEPS // every + 1, count),
               "y": random.uniform(2, size - 3, count), "x": random.uniform(2, size - 3, count),
               "value": random.normal(1001, 1, count), "error": random.uniform(0.1, 0.2, count)}
    if path.suffix == ".csv":
        with path.open("w") as text:
            text.write(",".join(columns) + "\n")
            rows = zip(*(values.data for values in columns.values()), strict=True)
            text.writelines(f"{step},{y:.3f},{x:.3f},{value:.4f},{error:.3f}\n"
                            for step, y, x, value, error in rows)
        return
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("obs", count)
        for name, values in columns.items():
            file.createVariable(name, values.dtype, ("obs",))[...] = values


def run(folder: Path, ranks: int, *words: str) -> tuple[str, float]:
    """What the program prints, and the most MiB that a rank held."""
    command = ["mpirun", "-n", str(ranks), "/usr/bin/time", "-f", "peak %M",
               "shallow.yao/shallow", *words, "--in", "in.nc"]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, text=True, check=True,
                          capture_output=True)
    return done.stdout, max(map(int, re.findall(r"peak (\d+)", done.stderr))) / 1024


def observation_file(options: argparse.Namespace, count: float, every: int) -> str:
    path = options.folder / f"obs-{count:.0f}-{every}.{options.format}"
    if not path.exists():
        write_observations(path, int(count), options.size, every)
    return f"{path.name}:variable=h"


def measure(options: argparse.Namespace, files: dict[tuple[float, int], str]) -> None:
    folder, ranks = options.folder, options.ranks
    bare = options.gradient
    if not bare:
        _, memory = run(folder, ranks, "gradient", "--repeat", "3", "--report", "report.json")
        bare = json.loads((folder / "report.json").read_text())["seconds"]
        print(f"bare gradient: {bare:.3f} s, {memory:.0f} MiB")
    print("observations  every  controls  reading, s  iteration, s  gradients    MiB", flush=True)
    for (count, every), file in files.items():
        for controls in options.controls or CONTROLS:
            printed, memory = run(folder, ranks, "assimilate", "--obs", file, *CONTROLS[controls],
                                  "--iterations", str(options.iterations))
            reading = float(re.findall(r"observations in (\S+) s", printed)[0])
            ends = np.array(re.findall(r"evaluations, (\S+) s", printed), float)
            iteration = np.median(np.diff(ends)[-3:])
            print(f"{count:12.0f}  {every:5}  {controls:8}  {reading:10.2f}  {iteration:12.3f}  "
                  f"{iteration / bare:9.2f}  {memory:5.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=float, nargs="*", default=[1e6, 1e7])
    parser.add_argument("--every", type=int, nargs="+", default=[10, 1],
                        help="steps from one observed step to the next")
    parser.add_argument("--controls", choices=CONTROLS, nargs="+")
    parser.add_argument("--format", choices=["csv", "nc"], default="csv")
    parser.add_argument("--iterations", type=int, default=13,
                        help="the last three are timed; L-BFGS has all its pairs after ten")
    parser.add_argument("--gradient", type=float, help="the bare one's seconds, if they are known")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--size", type=int, default=2056)
    parser.add_argument("--folder", type=Path, help="keep the program and the inputs there")
    parser.add_argument("--prepare", action="store_true", help="only make those")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.folder = options.folder or Path(scratch)
        options.folder.mkdir(exist_ok=True)
        if not (options.folder / "in.nc").exists():
            write_inputs(options.folder / "in.nc", options.size)
        if options.prepare or not (options.folder / "shallow.yao").exists():
            subprocess.run([YAOLAYOUT, "build", ROOT / "tests/models/shallow.f.c", "-o",
                            options.folder / "shallow.yao"], check=True, stdout=subprocess.DEVNULL)
        files = {(count, every): observation_file(options, count, every)
                 for count in options.count for every in options.every}
        if not options.prepare:
            measure(options, files)


if __name__ == "__main__":
    main()
