import numpy as np

ENTRY = "cloud_motion"
CONTROLS = ["first", "second", "smoothness"]


def clouds(x, y):
    return 0.5 + 0.25 * np.sin(0.5 * x + 0.2 * y) + 0.2 * np.cos(0.45 * y - 0.15 * x)


def arguments(scale: int = 1) -> dict:
    rows, cols = 24 * scale + 1, 32 * scale + 1
    y, x = np.meshgrid(np.arange(rows), np.arange(cols), indexing="ij")
    u, v = 0.6 + 0.3 * np.sin(5 * y / rows), 0.4 * np.cos(4 * x / cols)
    single = np.float32
    return dict(sweeps=16, rows=rows, cols=cols, smoothness=single(0.4),
                first=single(clouds(x, y)), second=single(clouds(x - u, y - v)),
                forecast=single(np.stack([1.2 * u, v + 0.2], axis=-1)),
                u=np.zeros((rows, cols), single), v=np.zeros((rows, cols), single))
