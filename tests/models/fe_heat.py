import runpy
from pathlib import Path

import numpy as np

MESH = runpy.run_path(str(Path(__file__).with_name("triangles.py")))
ENTRY = "fe_heat"
CONTROLS = ["u", "kappa", "xy", "held"]


def arguments(scale: int = 1) -> dict:
    random = np.random.default_rng(5)
    xy, cells = MESH["triangulate"](19 * scale, 23 * scale, random)
    starts, columns, places = MESH["sparsity"](cells, len(xy))
    edge = np.flatnonzero(xy[:, 0] < 0.5)
    fixed = np.r_[edge, edge[:3]].astype(np.int32)  # the last value for a node wins
    return dict(nt=12, nnode=len(xy), ncell=len(cells), nnz=len(columns), nfixed=len(fixed),
                dt=0.02, cell=cells + 1, slot=places + 1, first=starts + 1, column=columns + 1,
                fixed=fixed + 1, xy=xy, kappa=random.uniform(0.5, 1, len(cells)),
                held=random.uniform(0, 1, len(fixed)),
                u=np.sin(xy[:, 0] / 4) * np.cos(xy[:, 1] / 3))
