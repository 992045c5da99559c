import numpy as np

ENTRY = "seismic"
CONTROLS = ["speed2", "wavelet"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 22 * scale + 1, 30 * scale + 1
    y, x = np.meshgrid(np.linspace(0, 1, ny), np.linspace(0, 1, nx), indexing="ij")
    nt, z0, x0 = 26, ny // 2, nx // 2
    shot_at = np.int32([[z0, x0], [z0 - 3, x0 + 4], [z0, x0]])
    phone_z, phone_x = np.int32([[z0 + 1, z0 - 5, z0 + 1, z0, 1], [x0, x0 - 2, x0, x0 - 1, 1]])
    return dict(nt=nt, nz=ny, nx=nx, shots=3, phones=5, speed2=0.2 + 0.15 * y + 0.05 * x,
                shot_at=shot_at, wavelet=np.sin(np.outer(np.arange(nt) + 1, [0.5, 0.7, 0.3])),
                phone_z=phone_z, phone_x=phone_x, traces=np.zeros((nt, 5)))
