import numpy as np

ENTRY = "jacobi"
CONTROLS = ["charge", "screening"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(rows=ny, cols=nx, screening=2.0, tolerance=1e-9, charge=np.cos(8 * x) + y,
                potential=np.zeros((ny, nx)))
