import numpy as np

ENTRY = "maxwell"
CONTROLS = ["ez", "inverse_eps"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=16, ni=ny, nj=nx, inverse_eps=np.float32(1 / (1 + x + y * y)).ravel(),
                ez=np.exp(-30 * ((x - 0.4) ** 2 + (y - 0.5) ** 2)).ravel())
