import numpy as np

ENTRY = "math_zoo"
CONTROLS = ["x", "y"]


def arguments(scale: int = 1) -> dict:
    n = 61 * scale * scale
    x, y = np.random.default_rng(3).uniform(0.15, 0.9, (2, n))
    return dict(n=n, x=x, y=y, z=np.zeros(n))
