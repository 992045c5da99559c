import numpy as np

ENTRY = "pipes"
CONTROLS = ["curve", "head"]


def arguments(scale: int = 1) -> dict:
    nnode, npipe, nage = 6000 * scale, 15000 * scale, 12
    random = np.random.default_rng(1)
    start = random.integers(0, nnode, npipe, np.int32)
    return {"nt": 3, "nnode": nnode, "npipe": npipe, "nage": nage, "from": start,
            "to": (start + random.integers(1, 30, npipe, np.int32)) % nnode,
            "curve": random.uniform(0.5, 1, nage), "head": random.uniform(0, 1, nnode),
            "age": random.uniform(0, 1, nnode), "wear": np.zeros(nage)}
