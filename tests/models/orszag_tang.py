import numpy as np

ENTRY = "orszag_tang"
CONTROLS = ["state", "eta", "nu"]


def arguments(scale: int = 1) -> dict:
    n = 24 * scale + 1
    h = 2 * np.pi / n
    y, x = np.meshgrid(h * np.arange(n), h * np.arange(n), indexing="ij")
    state = np.stack([0.05 * np.cos(x + y), -0.6 * np.sin(y), 0.6 * np.sin(x),
                      0.5 * np.cos(y) + 0.25 * np.cos(2 * x)])
    # The step and the diffusivities follow the cell, which keeps the scheme stable.
    return dict(nt=8, nx=n, ny=n, dt=0.25 * h, h=h, nu=0.15 * h, eta=0.1 * h, state=state)
