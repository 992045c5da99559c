import numpy as np

ENTRY = "row_filter"
CONTROLS = ["u", "rate", "gain"]


def arguments(scale: int = 1) -> dict:
    ny, nx = 6 * scale + 1, 8 << scale.bit_length()
    gain = np.exp(-4 * np.fft.fftfreq(nx) ** 2)
    u = np.random.default_rng(1).uniform(0.3, 0.9, (ny, nx))
    return dict(nt=4, ny=ny, nx=nx, rate=0.2, gain=gain, u=u)
