import numpy as np

ENTRY = "waterflood"
CONTROLS = ["logk", "porosity", "injected"]


def arguments(scale: int = 1) -> dict:
    nt, nx, ny = 9, 26 * scale + 1, 22 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    channel = np.exp(-30 * (y - 0.5 - 0.25 * np.sin(5 * x)) ** 2)
    swept = np.exp(-5 * (x**2 + y**2))
    return dict(nt=nt, sweeps=5, nx=nx, ny=ny, dt=0.05, viscosity_ratio=4.0,
                injected=0.3 + 0.05 * np.sin(0.8 * np.arange(nt)),
                logk=channel - 0.4 + 0.2 * np.cos(7 * x + 3 * y), porosity=0.18 + 0.08 * channel,
                p=np.pad(3 - 1.1 * x - 0.9 * y, 1), s=0.15 + 0.6 * swept,
                oil_rate=np.full(nt, 0.05), seen=0.15 + 0.65 * swept**0.8)
