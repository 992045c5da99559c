import numpy as np

ENTRY = "sponge"
CONTROLS = ["h"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 10 * scale + 1, 14 * scale + 1
    return dict(nx=nx, ny=ny, nt=3, h=np.random.default_rng(3).uniform(0.2, 1, (ny, nx)))
