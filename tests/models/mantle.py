import numpy as np

ENTRY = "mantle"
CONTROLS = ["temp", "activation"]


def arguments(scale: int = 1) -> dict:
    nz, nx = 18 * scale + 1, 34 * scale + 1
    z, x = np.meshgrid(np.linspace(0, 1, nz), np.linspace(0, 2, nx), indexing="ij")
    plume = 0.4 * np.exp(-14 * ((x - 0.9) ** 2 + (z - 0.6) ** 2))
    return dict(iterations=20, nz=nz, nx=nx, activation=3.0, buoyancy=0.5,
                temp=0.5 + plume + 0.4 * np.exp(-8 * z) - 0.4 * np.exp(8 * (z - 1)),
                vx=np.zeros((nz, nx + 1)), vz=np.zeros((nz + 1, nx)), p=np.zeros((nz, nx)),
                topography=0.1 * np.exp(-6 * (x[0] - 1) ** 2))
