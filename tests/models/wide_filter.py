import numpy as np

ENTRY = "wide_filter"
CONTROLS = ["image", "taps"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(passes=5, m=ny, n=nx, taps=np.array([0.26, 0.2, 0.1, 0.05, 0.02]),
                image=np.sin(19 * x * y + 0.3) + x)
