import runpy
from pathlib import Path

import numpy as np

MESH = runpy.run_path(str(Path(__file__).with_name("triangles.py")))
ENTRY = "csr_cg"
CONTROLS = ["x", "b", "value"]


def arguments(scale: int = 1) -> dict:
    random = np.random.default_rng(6)
    xy, cells = MESH["triangulate"](21 * scale, 25 * scale, random)
    starts, columns, places = MESH["sparsity"](cells, len(xy))
    matrices = random.uniform(0.5, 1, (len(cells), 1, 1)) * (3.3 * np.eye(3) - 1)
    return dict(iterations=15, n=len(xy), nnz=len(columns), start=starts, column=columns,
                fixed=(xy[:, 1] < 0.5).astype(np.int32),
                value=np.bincount(places.ravel(), matrices.ravel()),
                b=np.cos(xy[:, 0] / 3), x=0.1 * np.sin(xy[:, 1]))
