import numpy as np

ENTRY = "adaptive_step"
CONTROLS = ["ice", "snow", "softness", "years"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nx=nx, ny=ny, years=3.0, softness=0.5, snow=0.02 * (1 - x + y),
                ice=0.2 + 1.3 * np.exp(-9 * ((x - 0.47) ** 2 + (y - 0.56) ** 2)))
