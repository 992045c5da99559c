import numpy as np

ENTRY = "upwind"
CONTROLS = ["dye", "cx"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(steps=14, rows=ny, cols=nx, cx=0.4, cy=0.25, dye=1 + np.sin(7 * x + 3 * y * y))
