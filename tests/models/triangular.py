import numpy as np

ENTRY = "triangular"
CONTROLS = ["x", "s", "b"]


def arguments(scale: int = 1) -> dict:
    n, k, nrhs = 20 * scale + 1, 6 * scale + 1, 8 * scale + 1
    random = np.random.default_rng(6)
    return dict(n=n, k=k, nrhs=nrhs, x=random.normal(size=(k, n)) / n**0.5,
                s=2 * np.eye(n) + random.normal(size=(n, n)) / n, b=random.normal(size=(nrhs, n)))
