import numpy as np

ENTRY = "torus"
CONTROLS = ["f", "p"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 10 * scale + 1, 14 * scale + 1
    random = np.random.default_rng(3)
    return dict(
        nt=3,
        ny=ny,
        nx=nx,
        wall=np.int32(random.random((ny, nx)) < 0.3),
        f=random.uniform(0.5, 1.2, (2, ny, nx)),
        p=random.uniform(0.5, 1.2, (ny, nx)),
    )
