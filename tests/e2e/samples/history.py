import numpy as np

ENTRY = "history"
CONTROLS = ["rain", "clim", "u"]


def arguments(scale: int = 1) -> dict:
    nx, ny, nt, draw = 13 * scale, 9 * scale, 30, np.random.default_rng(6).uniform
    return dict(nx=nx, ny=ny, nt=nt, nrec=11, month=(np.arange(nt, dtype=np.int32) * 5 % 12 + 1),
                rain=draw(size=(11, ny, nx)), clim=draw(size=(12, ny, nx)),
                u=draw(size=(nt + 1, ny, nx)))
