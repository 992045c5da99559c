import numpy as np

ENTRY = "land_use"
CONTROLS = ["growth", "harvest", "season", "leaves"]


def arguments(scale: int = 1, nt: int = 3) -> dict:
    ny, nx, nclass, nsoil = 90 * scale + 1, 110 * scale + 3, 11, 3
    random = np.random.default_rng(5)
    return {"nt": nt, "ny": ny, "nx": nx, "nclass": nclass, "nsoil": nsoil,
            # Water is -1, and the last class is nowhere.
            "class": random.integers(-1, nclass - 1, (ny, nx), np.int32),
            "soil": random.integers(0, nsoil, (ny, nx), np.int32),
            "growth": random.uniform(0.1, 0.5, nclass),
            "harvest": random.uniform(0, 0.2, (nclass, nsoil)),
            "season": random.uniform(0.5, 1, (nt, nclass)),
            "leaves": random.uniform(0.1, 0.9, (ny, nx)), "yield": np.zeros((nt, nclass)),
            "litter": np.ones(nclass, np.float32), "lush": np.arange(nclass, dtype=np.int32)}
