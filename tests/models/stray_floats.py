import numpy as np

ENTRY = "stray_floats"
CONTROLS = ["u"]


def arguments(scale: int = 1) -> dict:
    n = 150 * scale
    return dict(nt=6, n=n, u=0.6 + 0.2 * np.sin(np.arange(n) / 7))
