"""Times shallow and wave3d beside Devito and JAX, on the same inputs and one core.

The folder holds inputs.py, devito_peer.py and jax_peer.py; see docs/performance.md."""

import argparse
import json
import math
import runpy
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MODELS, run  # noqa: E402
from model import Model, find_models  # noqa: E402

CONTROLS = {"shallow": ["h", "u", "v"], "wave3d": ["c2", "p"]}
WORKLOADS = (("shallow", 264, 200), ("shallow", 2056, 40), ("wave3d", 64, 100), ("wave3d", 256, 40))
PEERS = ("devito", "jax")
JOBS = ("forward", "gradient")
ONE_CORE = ("taskset", "-c", "0")
COLUMNS = (*(f"{peer} s" for peer in PEERS), *(f"x {peer}" for peer in PEERS),
           "2 ranks", "2 threads")


def peer_results(options: argparse.Namespace, peer: str, workload: tuple, repeats: int) -> dict:
    done = run(*ONE_CORE, options.python, options.folder / f"{peer}_peer.py", *workload,
               timeout=3600, REPS=str(repeats), OMP_NUM_THREADS="1")
    return dict(json.loads(done.stdout.splitlines()[-1]))


def own_seconds(model: Model, job: str, file: Path, repeats: int) -> tuple[float, list[float]]:
    """The cost, and the seconds on one core, two ranks and two threads."""
    seconds = []
    for ranks, threads in (1, 1), (2, 1), (1, 2):
        results = model.run(job, file, "--repeat", repeats, ranks=ranks, threads=threads,
                            wrapper=ONE_CORE if ranks == threads else (), OMP_WAIT_POLICY="active")
        seconds.append(model.report["seconds"])
    return float(results["cost"]), seconds


def bench(options: argparse.Namespace, model: Model, workload: tuple, ratios: dict) -> None:
    name, size, steps = workload
    inputs = runpy.run_path(str(options.folder / "inputs.py"))
    file = model.write({"nt": steps, "dt": inputs["DT"], "dx": inputs["DX"],
                        **inputs[name](size, steps)})
    is_small = file.stat().st_size < 64 << 20
    repeats = options.repeat * (5 if is_small else 1)
    theirs = [peer_results(options, peer, workload, repeats if is_small or peer != "jax" else 1)
              for peer in PEERS]
    for job in JOBS:
        cost, (alone, *together) = own_seconds(model, job, file, repeats)
        assert all(math.isclose(peer["cost"], cost, rel_tol=1e-9) for peer in theirs), theirs
        seconds = [peer[f"{job}_seconds"] or math.nan for peer in theirs]
        gains = [other / alone for other in seconds] + [alone / two for two in together]
        ratios[job].append(gains)
        print(f"{name:8}{size:5}{steps:4} {job:9}"
              + "".join(f"{value:10.4f}" for value in (alone, *seconds))
              + "".join(f"{gain:10.2f}" for gain in gains), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable, help="one that has devito and jax")
    parser.add_argument("--repeat", type=int, default=3, help="runs of a large grid (default 3)")
    options = parser.parse_args()
    print(f"{'':27}" + "".join(f"{heading:>10}" for heading in ("ours s", *COLUMNS)))
    ratios: dict[str, list] = {job: [] for job in JOBS}
    for name, controls in CONTROLS.items():
        with tempfile.TemporaryDirectory() as folder:
            model = Model(find_models(MODELS)[name], Path(folder), controls=controls).build()
            for workload in WORKLOADS:
                if workload[0] == name:
                    bench(options, model, workload, ratios)
    for job, rows in ratios.items():
        means = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
        print(f"{'geometric mean, ' + job:57}" + "".join(f"{mean:10.2f}" for mean in means))


if __name__ == "__main__":
    main()
