import numpy as np

ENTRY = "ghosts"
CONTROLS = ["u", "v", "w", "rate"]


def arguments(scale: int = 1) -> dict:
    """At scale 0 the grid is one cell, so the layers overlap the cells that they are read from."""
    nx, ny = 16 * scale + 1, 12 * scale + 1
    u, v, w = np.random.default_rng(5).uniform(-1, 1, (3, ny + 4, nx + 4))
    return dict(nt=3, nx=nx, ny=ny, rate=0.3, u=u, v=v, w=w)
