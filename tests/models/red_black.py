import numpy as np

ENTRY = "red_black"
CONTROLS = ["u", "f", "omega"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    return dict(sweeps=9, ny=ny, nx=nx, omega=1.5, f=0.1 * np.sin(5 * x + y).ravel(),
                u=np.cos(9 * x * y).ravel())
