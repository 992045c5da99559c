import numpy as np

ENTRY = "substeps"
CONTROLS = ["water"]


def arguments(scale: int = 1) -> dict:
    ny, nx, nz = 8 * scale + 1, 10 * scale + 1, 7
    random = np.random.default_rng(3)
    return dict(
        nt=2,
        ny=ny,
        nx=nx,
        nz=nz,
        levels=random.integers(0, nz + 1, (ny, nx), np.int32),
        water=random.uniform(0.3, 1.7, (ny, nx, nz)),
    )
