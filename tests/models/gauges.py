import numpy as np

ENTRY = "gauges"
CONTROLS = ["u", "weight", "record"]


def arguments(scale: int = 1) -> dict:
    n, count, modes = 24 * scale + 1, 9, 4
    random = np.random.default_rng(5)
    return dict(
        nt=12,
        n=n,
        count=count,
        modes=modes,
        u=random.uniform(0.5, 1.5, (n, n)),
        row=np.int32(random.integers(0, n, count)),
        column=np.int32(random.integers(0, n, count)),
        weight=random.uniform(-1, 1, (count, modes)),
        record=random.uniform(0.5, 1.5, 2 * n),
        power=np.zeros(2 * n),
    )
