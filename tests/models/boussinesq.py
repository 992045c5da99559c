import numpy as np

ENTRY = "boussinesq"
CONTROLS = ["temp", "w", "kappa"]


def arguments(scale: int = 1) -> dict:
    nx, nz = 36 * scale + 1, 18 * scale + 1
    z, x = np.meshgrid(np.arange(nz + 2) / nz, 2 * np.pi * np.arange(nx + 2) / nx, indexing="ij")
    return dict(nt=18, nx=nx, nz=nz, dt=0.2, nu=0.2, kappa=0.15, buoyancy=0.05,
                u=-0.3 * np.sin(x) * np.cos(np.pi * z), w=0.3 * np.cos(x) * np.sin(np.pi * z),
                temp=0.5 - z + 0.1 * np.cos(x + 0.3) * np.sin(np.pi * z))
