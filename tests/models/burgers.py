import numpy as np

ENTRY = "burgers"
CONTROLS = ["u", "courant"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=8, tracks=ny, n=nx, courant=0.3, u=0.3 + np.sin(6.1 * x + 2 * y + 0.1))
