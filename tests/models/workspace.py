import numpy as np

ENTRY = "workspace"
CONTROLS = ["t", "rate"]


def arguments(scale: int = 1) -> dict:
    nx, ny, nz = 15 * scale, 13 * scale, 4
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (nz, ny, nx)), indexing="ij")
    return dict(nt=4, nx=nx, ny=ny, nz=nz, rate=0.1, t=1 + 0.4 * np.sin(6 * x + 3 * y - z))
