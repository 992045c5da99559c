"""Times edgeflow on a shuffled and on a well-ordered mesh, beside gcc -O3 -march=native."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import reverse_cuthill_mckee

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MODELS, run  # noqa: E402
from model import Model  # noqa: E402

SCALE = 51  # 1,032,037 nodes
RUNS = [("forward", 1, 1), ("forward", 2, 1), ("forward", 1, 2),
        ("gradient", 1, 1), ("gradient", 2, 1), ("gradient", 1, 2)]


def well_ordered(inputs: dict) -> dict:
    """The same mesh with its nodes in reverse Cuthill-McKee order, and its edges sorted."""
    edge, nodes = inputs["edge"], inputs["nnode"]
    graph = coo_matrix((np.ones(len(edge), np.int8), edge.T), (nodes, nodes)).tocsr()
    old = reverse_cuthill_mckee(graph)
    new = np.argsort(old).astype(np.int32)
    order = np.argsort(new[edge].min(1), kind="stable")
    return {**inputs, **{name: inputs[name][old] for name in ("volume", "q", "rho_obs")},
            "edge": new[edge][order], "normal": inputs["normal"][order],
            "wall_node": new[inputs["wall_node"]]}


def time_mesh(model: Model, name: str, inputs: dict, repeats: int) -> None:
    file = model.write(inputs)
    model.serial(inputs)
    source = model.serial_seconds
    print(f"\n{name}, {inputs['nnode']} nodes: the source takes {source:.2f} s")
    for job, ranks, threads in RUNS:
        model.run(job, file, "--repeat", repeats, ranks=ranks, threads=threads)
        seconds = model.report["seconds"]
        print(f"  {job:8} {ranks} x {threads}: {seconds:.2f} s, "
              f"{seconds / source:.2f} of the source's")


def time_setup(model: Model, scales: list[int]) -> None:
    print("\nSet-up of a forward run")
    for scale in scales:
        inputs = model.arguments(scale)
        file = model.write({**inputs, "nt": 1})
        for ranks in (1, 2):
            model.run("forward", file, ranks=ranks)
            print(f"  {inputs['nnode']:8} nodes, {ranks} ranks: "
                  f"{model.report['setup_seconds']:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=SCALE, help="about 400 nodes times its square")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = Model(MODELS / "edgeflow.f.c", folder, ("-O3", "-march=native")).build()
        inputs = model.arguments(options.scale)
        time_mesh(model, "Shuffled", inputs, options.repeats)
        time_mesh(model, "Well ordered", well_ordered(inputs), options.repeats)
        time_setup(model, [max(1, options.scale // part) for part in (4, 2, 1)])
        run("gcc", "-O3", "-march=native", "-fopenmp", "-ffp-contract=off", "-fno-math-errno",
            Path(__file__).with_name("bench_mesh_sums.c"), "-lm", "-o", folder / "sums")
        print("\n" + run(folder / "sums").stdout, end="")


if __name__ == "__main__":
    main()
