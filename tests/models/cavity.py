import numpy as np

ENTRY = "cavity"
CONTROLS = ["omega", "lid", "nu"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 24 * scale + 1, 26 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    psi = -3 * np.sin(np.pi * x) ** 2 * np.sin(np.pi * y) ** 2 * (0.5 + y)
    omega = 4 * psi - sum(np.roll(psi, shift, axis) for shift in (-1, 1) for axis in (0, 1))
    return dict(nt=8, sweeps=10, ny=ny, nx=nx, dt=0.3, nu=0.4, lid=np.sin(np.pi * x[0]) ** 2,
                omega=omega.ravel(), psi=psi.ravel())
