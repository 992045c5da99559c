import numpy as np

ENTRY = "columns"
CONTROLS = ["temp", "sun", "murk"]


def arguments(scale: int = 1) -> dict:
    nx, ny, nz = 14 * scale + 1, 12 * scale + 1, 5 * scale + 2
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (nz, ny, nx)), indexing="ij")
    bottom = np.clip(nz * (1.4 * x[0] - 0.2 + 0.2 * np.sin(7 * y[0])), 0, nz).astype(np.int32)
    return dict(days=6, nx=nx, ny=ny, nz=nz, murk=0.4, bottom=bottom, sun=1 + 0.5 * y[0],
                temp=15 - 10 * z + np.sin(5 * x + y))
