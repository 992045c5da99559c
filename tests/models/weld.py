import numpy as np

ENTRY = "weld"
CONTROLS = ["power", "enthalpy", "radius", "emissivity"]


def arguments(scale: int = 1) -> dict:
    nt, nz, ny, nx, h = 12, 7 * scale + 1, 12 * scale + 1, 20 * scale + 1, 1e-3
    z, y, x = np.meshgrid(np.arange(nz) / nz, np.arange(ny) / ny - 0.5, np.arange(nx) / nx - 0.3,
                          indexing="ij")
    pool = np.exp(-20 * x**2 - 18 * y**2 - 5 * z**2)
    steps = np.arange(nt)
    # The torch widens with the plate, and its power grows with the area it covers.
    return dict(nt=nt, nz=nz, ny=ny, nx=nx, dt=0.006, h=h, speed=0.01, radius=4 * h * scale,
                emissivity=0.6, power=1500 * scale**2 * (1 + 0.2 * np.sin(0.9 * steps)),
                enthalpy=5e8 + 8.5e9 * pool,
                camera=400 + (1400 + 10 * steps[:, None, None]) * pool[0])
