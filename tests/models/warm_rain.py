import numpy as np

ENTRY = "warm_rain"
CONTROLS = ["w", "u"]


def arguments(scale: int = 1) -> dict:
    nx, ny, nz = 14 * scale + 1, 12 * scale + 1, 8 * scale + 1
    # Layers thin out as they grow in number, and the step shrinks with them.
    dz = 5000 / nz
    height = dz * (np.arange(nz) + 0.5)
    z, y, x = np.meshgrid(height, np.arange(ny) / ny, np.arange(nx) / nx, indexing="ij")
    pressure, t = 1e5 * np.exp(-z / 8200), 298 - 0.006 * z
    saturated = 380 / pressure * np.exp(17.27 * (t - 273) / (t - 36))
    cell = np.exp(-25 * ((x - 0.45) ** 2 + (y - 0.5) ** 2))
    arch = np.sin(np.pi * z / 5000)
    q = np.stack([t * (1e5 / pressure) ** 0.286, saturated * (0.85 + 0.2 * cell),
                  2e-3 * cell * arch, 1e-5 + 1e-3 * cell * (1 - z / 5000)])
    return dict(nt=10, nx=nx, ny=ny, nz=nz, dt=dz / 60, dx=2 * dz, dz=dz,
                rho=(pressure / (287 * t))[:, 0, 0].copy(), pressure=pressure[:, 0, 0].copy(),
                u=4 + 0.002 * height, v=3 - 0.0004 * height, w=(6 * cell - 0.7) * arch, q=q,
                radar=0.4 * cell[0] / scale)
