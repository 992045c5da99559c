import numpy as np

ENTRY = "perona_malik"
CONTROLS = ["noisy", "edge", "fidelity"]


def arguments(scale: int = 1) -> dict:
    rows, cols = 21 * scale + 1, 28 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, rows), np.linspace(0, 1, cols), indexing="ij")
    disc = (x - 0.55) ** 2 + (y - 0.45) ** 2 < 0.08
    clean = np.stack([0.2 + 0.6 * disc, 0.3 + 0.4 * x, 0.7 - 0.3 * y - 0.2 * disc])
    return dict(passes=10, rows=rows, cols=cols, step=0.2, edge=0.2, fidelity=0.1,
                noisy=clean + np.random.default_rng(5).normal(0, 0.04, clean.shape), clean=clean)
