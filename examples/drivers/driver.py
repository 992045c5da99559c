"""Usage: driver.py LIBMODEL.so

Recovers heat.c's diffusivity from its final state, with SciPy's minimiser and ctypes.
"""

import ctypes
import sys

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize


class Model:
    """On one rank, where a block is the whole array."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        self.library.yaolayout_create_world.restype = ctypes.c_void_p
        self.library.yaolayout_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p(self.library.yaolayout_create_world())

    def call(self, function: str, name: str, *arrays: np.ndarray) -> None:
        if self.library[f"yaolayout_{function}"](self.handle, name.encode(),
                                                 *(array.ctypes for array in arrays)):
            raise ValueError(self.library.yaolayout_error(self.handle).decode())

    def put(self, **inputs: ArrayLike) -> None:
        for name, values in inputs.items():
            self.call("put", name, np.ascontiguousarray(values, float))

    def get(self, name: str, shape: tuple[int, ...] = ()) -> np.ndarray:
        values = np.empty(shape)
        self.call("get", name, values)
        return values

    def close(self) -> None:
        self.library.yaolayout_destroy(self.handle)


def main(path: str) -> None:
    model = Model(path)
    j, i = np.indices((13, 16))
    model.put(nt=6, ny=13, nx=16, kappa=0.15, wind=0.2, react=0.6,
              temp=np.sin(0.5 * i) * np.cos(0.4 * j), rate=0 * i, target=0 * i)
    model.call("run", "forward")
    model.put(target=model.get("temp", i.shape))

    def cost_and_gradient(kappa: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model.put(kappa=kappa)
        model.call("run", "gradient")
        return model.get("cost"), model.get("grad_kappa", (1,))

    best = minimize(cost_and_gradient, [0.01], jac=True, bounds=[(0, 0.2)], tol=1e-12)
    print("kappa:", best.x[0])
    try:
        model.put(nx=32)
    except ValueError as error:
        print("refused:", error)
    model.close()


if __name__ == "__main__":
    main(sys.argv[1])
