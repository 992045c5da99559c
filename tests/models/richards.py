import numpy as np

ENTRY = "richards"
CONTROLS = ["ksat", "head", "rain"]


def arguments(scale: int = 1) -> dict:
    nt, nx, ny, nz = 10, 14 * scale + 1, 12 * scale + 1, 8 * scale + 1
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (nz, ny, nx)), indexing="ij")
    # Metres and days.
    return dict(nt=nt, nx=nx, ny=ny, nz=nz, dt=0.02, dx=0.2, dz=0.05,
                rain=0.01 + 0.005 * np.sin(0.6 * np.arange(nt)),
                ksat=0.25 * np.exp(0.4 * np.sin(5 * x + 3 * y) - 0.5 * z),
                head=-1.2 + 0.4 * z + 0.2 * np.cos(4 * x) * np.sin(3 * y + 0.4),
                probed=0.27 + 0.02 * np.sin(3 * x[0] + y[0]))
