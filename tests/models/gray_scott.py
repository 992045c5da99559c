import numpy as np

ENTRY = "gray_scott"
CONTROLS = ["a", "b", "rates"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    seed = 0.3 + 0.2 * np.sin(5 * x + 1) * np.cos(4 * y)
    return dict(nt=12, h=ny, w=nx, rates=np.float32([0.055, 0.062]),
                a=np.float32(1 - seed), b=np.float32(seed + 0.1 * x))
