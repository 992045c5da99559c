import runpy
from pathlib import Path

import numpy as np

MESH = runpy.run_path(str(Path(__file__).with_name("triangles.py")))
ENTRY = "polygons"
CONTROLS = ["dye", "heat", "width", "strength", "dz", "sun"]


def arguments(scale: int = 1) -> dict:
    random = np.random.default_rng(7)
    xy, cells = MESH["triangulate"](24 * scale, 27 * scale, random)
    count, nt, nz, most = len(xy), 8, 5, 8
    starts, columns, _ = MESH["sparsity"](cells, count)
    sides = np.diff(starts)
    neighbour = np.full((count, most), 10**8, np.int32)  # never read beyond a cell's sides
    neighbour[np.arange(most) < sides[:, None]] = columns
    neighbour[neighbour == np.arange(count)[:, None]] = -1
    sponge = random.integers(0, 30, 40).astype(np.int32)
    return dict(nt=nt, ncell=count, most=most, nz=nz, nsponge=len(sponge), ngauge=7, source=11,
                sides=sides, neighbour=neighbour, sponge=sponge,
                gauge=random.integers(0, 40, 7).astype(np.int32), dz=np.linspace(1, 2, nz),
                width=random.uniform(0.2, 0.6, (count, most)),
                strength=random.uniform(0.5, 1, len(sponge)),
                sun=random.uniform(0, 99, (nt, count)),
                dye=random.uniform(0, 1, (count, nz)),
                heat=random.uniform(0, 1, (nz, count)), record=np.zeros((nt, 7)))
