"""Writes in.nc, with a spill where it was reported, and buoys.csv, with readings of the true one.

The readings come from the equation's exact solution, with noise, and not from the model.
"""

import netCDF4
import numpy as np

REPORTED, TRUE, WIDTH = (20.0, 22.0), (28.0, 32.0), 4.0  # km
SCALARS = {"nt": 400, "dt": 0.1, "dx": 1.0, "mixing": 0.3, "east": 1.0, "north": 0.25}
NOISE = 0.005


def slick(origin: tuple[float, float], hours: float, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    variance = WIDTH**2 + 2 * SCALARS["mixing"] * hours
    squares = ((x - origin[0] - SCALARS["east"] * hours) ** 2
               + (y - origin[1] - SCALARS["north"] * hours) ** 2)
    return WIDTH**2 / variance * np.exp(-squares / (2 * variance))


def main() -> None:
    axes = {"y": np.arange(70.0), "x": np.arange(100.0)}
    x, y = np.meshgrid(axes["x"], axes["y"])
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, kilometres in axes.items():
            file.createDimension(name, kilometres.size)
            file.createVariable(name, "f8", name)[:] = kilometres
            file[name].units = "km"
        file.createVariable("oil", "f8", ("y", "x"))[:] = slick(REPORTED, 0, x, y)
        file.createVariable("shore", "f8", ("y", "x"))[:] = np.hypot(x - 66, y - 46) < 4
        for name, value in SCALARS.items():
            file.createVariable(name, np.asarray(value).dtype)[...] = value

    random = np.random.default_rng(1)
    x, y = random.uniform(30, 65, 40), random.uniform(15, 50, 40)
    with open("buoys.csv", "w") as table:
        print("variable,step,x,y,value,error", file=table)
        for step in range(50, 401, 25):
            values = slick(TRUE, step * SCALARS["dt"], x, y) + random.normal(0, NOISE, x.size)
            for row in zip(x, y, values, strict=True):
                print("oil", step, *(f"{value:.4f}" for value in row), NOISE, sep=",", file=table)


if __name__ == "__main__":
    main()
