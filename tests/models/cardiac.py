import numpy as np

ENTRY = "cardiac"
CONTROLS = ["threshold", "v", "along"]


def arguments(scale: int = 1) -> dict:
    nt, nz, ny, nx = 16, 8 * scale + 1, 14 * scale + 1, 16 * scale + 1
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (nz, ny, nx)), indexing="ij")
    scar = np.exp(-30 * ((x - 0.6) ** 2 + (y - 0.5) ** 2 + (z - 0.4) ** 2))
    return dict(nt=nt, nz=nz, ny=ny, nx=nx, dt=0.25, along=0.8, across=0.2,
                threshold=0.12 + 0.3 * scar, v=0.5 - 0.5 * np.tanh(8 * (x + 0.3 * z - 0.45)),
                w=0.02 + 0.08 * y, recorded=0.1 * np.sin(0.3 * np.arange(nt)))
