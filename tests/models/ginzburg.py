import numpy as np

ENTRY = "ginzburg"
CONTROLS = ["re", "im", "twist"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(nt=10, nx=nx, ny=ny, dt=0.05, twist=-1.2,
                re=np.cos(6 * x + y), im=np.sin(5 * y - x))
