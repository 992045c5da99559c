import numpy as np

ENTRY = "maccormack"
CONTROLS = ["q", "viscosity"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 20 * scale + 1, 28 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    p = 1 + 1.5 * np.exp(-40 * ((x - 0.4) ** 2 + (y - 0.55) ** 2))
    rho, u, v = 1 + 0.2 * np.sin(4 * x + 3 * y), 0.3 + 0.1 * y, 0.1 * np.cos(5 * x)
    q = np.stack([rho, rho * u, rho * v, p / 0.4 + 0.5 * rho * (u**2 + v**2)], axis=-1)
    return dict(nt=10, ny=ny, nx=nx, dt_dx=0.2, viscosity=0.04, q=q)
