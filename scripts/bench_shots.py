"""Usage: bench_shots.py [SCALE [FOLDER]]

Times the gradient of the waveform inversion's eight shots: on one rank, on two groups of one
rank, and on one group of two. The grid has 80 SCALE cells a side (default 3). A FOLDER keeps the
build and the inputs for the next time.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "inversion"
YAOLAYOUT = Path(os.environ.get("YAOLAYOUT", "build/yaolayout")).resolve()
CASES = {"one rank": (1, 1), "two groups": (2, 2), "one group of two": (2, 1)}
RUNS = 3


def run(folder: Path, *words: object) -> float:
    settings = dict(OMP_NUM_THREADS="1", OMPI_ALLOW_RUN_AS_ROOT="1",
                    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    start = time.perf_counter()
    subprocess.run([str(word) for word in words], cwd=folder, env=os.environ | settings,
                   stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def measure(folder: Path, ranks: int, groups: int) -> tuple[float, float]:
    wall = run(folder, "mpirun", "-n", ranks, "waves.yao/waves", "gradient", "--in", "guess.nc",
               "--each", "shot_*.nc", "--groups", groups, "--out", "out.nc", "--report", "r.json")
    return json.loads((folder / "r.json").read_text())["seconds"], wall


def main(scale: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    run(folder, sys.executable, EXAMPLE / "survey.py", "lay-out", ".", scale)
    if not (folder / "waves.yao").exists():
        run(folder, YAOLAYOUT, "build", EXAMPLE / "waves.c", "--control", "speed")
    runs = [{name: measure(folder, *case) for name, case in CASES.items()} for _ in range(RUNS)]
    best = {name: [min(each[name][k] for each in runs) for k in (0, 1)] for name in CASES}
    print(f"{'':18}{'seconds':>9}{'speed-up':>10}{'with start-up':>15}{'speed-up':>10}")
    for name, (seconds, wall) in best.items():
        print(f"{name:18}{seconds:9.2f}{best['one rank'][0] / seconds:10.2f}"
              f"{wall:15.2f}{best['one rank'][1] / wall:10.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main((sys.argv[1:] or ["3"])[0], Path((sys.argv[2:] or [scratch])[0]))
