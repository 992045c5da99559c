import numpy as np

ENTRY = "particles"
CONTROLS = ["place", "mass", "mixing"]


def arguments(scale: int = 1) -> dict:
    n = 23 * scale
    random = np.random.default_rng(4)
    return dict(nt=4, n=n, dt=0.05, mass=random.uniform(0.5, 1, n),
                mixing=random.normal(0, 0.2, (n, n)), place=random.uniform(-1, 1, (n, 3)))
