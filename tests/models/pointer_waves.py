import numpy as np

ENTRY = "pointer_waves"
CONTROLS = ["mound", "speed"]


def arguments(scale: int = 1) -> dict:
    nx, ny = 21 * scale, 18 * scale
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=7, nx=nx, ny=ny, speed=0.3 + 0.1 * np.sin(4 * x + y),
                mound=np.exp(-30 * ((x - 0.43) ** 2 + (y - 0.58) ** 2)))
