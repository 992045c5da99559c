import numpy as np

ENTRY = "blas_cg"
CONTROLS = ["b", "x", "shift"]


def arguments(scale: int = 1) -> dict:
    m, n = 17 * scale, 13 * scale
    y, x = np.meshgrid(np.linspace(0, 1, n), np.linspace(0, 1, m), indexing="ij")
    return dict(maxit=6, m=m, n=n, shift=0.4, b=np.sin(5 * x + 2 * y) + y,
                x=0.1 * np.cos(3 * x * y))
