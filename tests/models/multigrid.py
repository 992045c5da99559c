import numpy as np

ENTRY = "multigrid"
CONTROLS = ["f", "u"]


def arguments(scale: int = 1) -> dict:
    m, n = 24 * scale + 1, 32 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, m), np.linspace(0, 1, n), indexing="ij")
    return dict(cycles=3, m=m, n=n, f=0.05 * np.sin(4 * x + 3 * y), u=np.cos(11 * x * y))
