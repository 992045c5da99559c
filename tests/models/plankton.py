import numpy as np

ENTRY = "plankton"
CONTROLS = ["bio", "growth", "grazing"]


def arguments(scale: int = 1) -> dict:
    nt, nx, ny, nz = 12, 16 * scale + 1, 14 * scale + 1, 6 * scale + 1
    depth = np.linspace(0, 1, nz)
    z, y, x = np.meshgrid(depth, *(2 * np.pi * np.arange(n) / n for n in (ny, nx)), indexing="ij")
    bio = np.stack([1 + 4 * z + 0.5 * np.sin(x + y),
                    (0.8 + 0.4 * np.cos(x) * np.sin(y)) * np.exp(-2 * z),
                    (0.3 + 0.1 * np.sin(2 * x)) * np.exp(-z)])
    # Metres and days.
    return dict(nt=nt, nx=nx, ny=ny, nz=nz, dt=0.08, dx=2500.0, dz=4.0, growth=1.4, grazing=0.6,
                sun=1.6 + 1.5 * np.sin(0.5 * np.arange(nt)), u=3000 * np.exp(-depth),
                v=1500 * np.cos(3 * depth), kv=2 + 20 * np.exp(-3 * depth), bio=bio,
                colour=0.9 + 0.3 * np.sin(x[0] - y[0]))
