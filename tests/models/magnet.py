import numpy as np

ENTRY = "magnet"
CONTROLS = ["m", "applied", "anisotropy"]


def arguments(scale: int = 1) -> dict:
    nx, ny = 32 * scale + 1, 18 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    angle = 1.5 + 1.3 * np.tanh(7 * (x - 0.5) + np.sin(4 * y))
    m = np.stack([np.cos(angle), np.sin(angle), 0.2 * np.sin(5 * x + 3 * y)], axis=-1)
    return dict(nt=8, nx=nx, ny=ny, dt=0.08, exchange=0.8, damping=0.2,
                applied=np.array([-0.4, 0.1, 0.05]), anisotropy=0.3 + 0.1 * np.cos(6 * x - 2 * y),
                m=m / np.linalg.norm(m, axis=-1, keepdims=True))
