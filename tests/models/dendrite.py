import numpy as np

ENTRY = "dendrite"
CONTROLS = ["temp", "anisotropy", "latent"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 26 * scale + 1, 28 * scale + 1
    y, x = np.meshgrid(np.arange(ny) - 0.48 * ny, np.arange(nx) - 0.51 * nx, indexing="ij")
    seed = 0.5 + 0.5 * np.tanh((0.2 * ny - np.hypot(x, y)) / 1.5)
    return dict(nt=14, ny=ny, nx=nx, fold=6, dt=1e-4, h=0.03, anisotropy=0.025, latent=1.6,
                phase=seed, temp=0.1 + 0.6 * seed)
