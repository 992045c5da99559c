import numpy as np

ENTRY = "level_list"
CONTROLS = ["f"]


def arguments(scale: int = 1) -> dict:
    n = 20 * scale
    y, x = np.meshgrid(np.linspace(0, 1, n), np.linspace(0, 1, n), indexing="ij")
    return dict(cycles=3, n=n, f=np.sin(5 * x + y) + x * y)
