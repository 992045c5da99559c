import numpy as np

ENTRY = "junctn"
CONTROLS = ["phi", "crit", "bias"]


def arguments(scale: int = 1) -> dict:
    nx, ny, h = 30 * scale + 1, 24 * scale + 1, 0.4
    y, x = np.meshgrid(h * np.arange(ny), h * np.arange(nx), indexing="ij")
    radius = np.hypot(x - 0.45 * h * nx, y - 0.5 * h * ny)
    # A ring at rest. This form of 4 atan(exp(s)) does not overflow on a large grid.
    phi = np.pi + 4 * np.arctan(np.tanh(0.5 * (0.3 * h * ny - radius)))
    return dict(nt=20, nx=nx, ny=ny, dt=0.2, h=h, damp=0.05, bias=0.1,
                crit=1 + 0.1 * np.sin(0.7 * x) * np.cos(0.5 * y), phi=phi, old=phi.copy())
