import numpy as np

ENTRY = "oldhab"
CONTROLS = ["q", "p", "drag"]


def arguments(scale: int = 1) -> dict:
    random = np.random.default_rng(2)
    nx, ny = 16 * scale + 1, 12 * scale + 1
    q, p = random.uniform(0.5, 1.5, (2, ny, nx))
    return dict(nx=nx, ny=ny, nt=4, lim=2, q=q, p=p, drag=np.array([0.05, 0.08, 0.1]),
                kind=random.integers(1, 4, (ny, nx), np.int32), work=np.zeros(nx))
