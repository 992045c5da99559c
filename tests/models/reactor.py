import numpy as np

ENTRY = "reactor"
CONTROLS = ["dif", "rem", "fis", "scat"]


def arguments(scale: int = 1) -> dict:
    nx, ny, nz = 12 * scale + 1, 12 * scale + 1, 10 * scale + 1
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in (nz, ny, nx)), indexing="ij")
    # Fresh and burnt fuel in a chequerboard, a rod half in, and water all round. Centimetres.
    mat = 1 + (np.floor(3 * x + 0.25) + np.floor(3 * y + 0.25)) % 2
    mat[(np.hypot(x - 0.2, y) < 0.25) & (z > 0)] = 3
    mat[(np.hypot(x, y) > 0.8) | (np.abs(z) > 0.75)] = 4
    shape = (1 - x**2) * (1 - y**2) * (1 - z**2)
    return dict(nout=6, nin=3, nx=nx, ny=ny, nz=nz, nmat=4, h=12.0, mat=mat.astype(np.int32),
                dif=np.array([[1.45, 1.42, 1.38, 1.9], [0.38, 0.39, 0.41, 0.29]]),
                rem=np.array([[0.028, 0.029, 0.031, 0.041], [0.085, 0.09, 0.13, 0.012]]),
                fis=np.array([[0.006, 0.005, 0.005, 0], [0.125, 0.11, 0.11, 0]]),
                scat=np.array([0.018, 0.018, 0.017, 0.04]), phi=np.stack([shape, 0.22 * shape]))
