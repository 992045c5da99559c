import numpy as np

ENTRY = "dense"
CONTROLS = ["A", "H", "W", "v"]


def arguments(scale: int = 1) -> dict:
    m, n, k = 18 * scale + 1, 22 * scale + 1, 6 * scale + 1
    random = np.random.default_rng(5)
    return dict(steps=3, m=m, n=n, k=k, rate=0.5 / n, A=random.normal(size=(m, n)),
                H=random.normal(size=(k, n)) / k**0.5, W=random.normal(size=(m, k)),
                v=random.normal(size=n))
