import numpy as np

ENTRY = "lagged"
CONTROLS = ["a", "b", "c", "d"]


def arguments(scale: int = 1) -> dict:
    n, m = 60 * scale + 1, 12 * scale + 1
    i, j = np.indices((n, m))
    return dict(nt=4, n=n, m=m, lag=7, a=np.sin(0.3 * i + j), b=np.cos(0.2 * i - 0.5 * j),
                c=0.5 + 0.3 * np.sin(0.1 * i * j), d=0.4 * np.cos(0.7 * i + 0.2 * j),
                e=np.sin(1.3 * i + 0.4 * j + 0.1))
