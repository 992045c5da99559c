import numpy as np

ENTRY = "schemes"
CONTROLS = ["q", "courant"]


def arguments(scale: int = 1) -> dict:
    nx, ny = 22 * scale, 9 * scale
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=6, nx=nx, ny=ny, courant=0.37, q=1 + np.sin(7.3 * x + 2.1 * y) + 0.3 * x)
