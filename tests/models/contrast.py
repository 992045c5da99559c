import numpy as np

ENTRY = "contrast"
CONTROLS = ["p"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(rounds=6, ny=ny, nx=nx, p=np.sin(3.3 * x + 0.2) * np.sin(6 * y + 0.1) + 0.2 * x * y,
                row_peak=np.zeros(ny))
