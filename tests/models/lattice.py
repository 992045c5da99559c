import numpy as np

ENTRY = "lattice"
CONTROLS = ["f", "omega"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    weight = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1]) / 36
    east = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
    return dict(nt=8, ny=ny, nx=nx, omega=1.3, solid=np.int32(np.hypot(x - 0.3, y - 0.45) < 0.15),
                f=weight * (1 + 0.2 * np.sin(3 * y + x)[..., None] * east))
