import numpy as np

ENTRY = "ocean_modules"
CONTROLS = ["h", "drag"]


def arguments(scale: int = 1) -> dict:
    nx, ny = 19 * scale, 14 * scale
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=5, nx=nx, ny=ny, dt=0.05, drag=0.3,
                h=1 + 0.1 * np.exp(-20 * ((x - 0.3) ** 2 + (y - 0.6) ** 2)))
