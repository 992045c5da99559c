import numpy as np

ENTRY = "gauss_seidel"
CONTROLS = ["w", "load"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(sweeps=4, m=ny, n=nx, load=0.1 + 0.1 * np.sin(5 * x - y), w=np.cos(7 * x + 4 * y))
