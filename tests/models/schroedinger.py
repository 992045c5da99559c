import numpy as np

ENTRY = "schroedinger"
CONTROLS = ["re", "im", "focus"]


def arguments(scale: int = 1) -> dict:
    nx, ny = 16 * scale, 15 * scale
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=5, nx=nx, ny=ny, dt=0.03, focus=1.5, re=0.2 + np.exp(-9 * (x - y) ** 2),
                im=0.4 * np.sin(6 * x + y))
