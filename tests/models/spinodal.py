import numpy as np

ENTRY = "spinodal"
CONTROLS = ["phi", "gamma"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nstep=15, m=nx - 2, n=ny - 2, dt=0.02, gamma=0.5,
                phi=0.1 + 0.5 * np.sin(17 * x) * np.cos(11 * y + x))
