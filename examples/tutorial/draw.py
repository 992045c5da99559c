"""Maps in.nc, gradient.nc and analysis.nc in tutorial.png."""

import netCDF4
import numpy as np
from matplotlib.figure import Figure
from prepare import TRUE

MAPS = [("The reported spill", "in.nc", "oil"),
        ("Where oil would reach the shore", "gradient.nc", "grad_oil"),
        ("The spill that the buoys imply", "analysis.nc", "oil")]


def read(path: str, name: str) -> np.ndarray:
    with netCDF4.Dataset(path) as file:
        return np.array(file[name][...])


figure = Figure(figsize=(12, 3.2), layout="constrained")
panels = figure.subplots(1, 3)
for axes, (title, path, name) in zip(panels, MAPS, strict=True):
    axes.imshow(read(path, name), origin="lower", cmap="Oranges", vmin=0)
    axes.contour(read("in.nc", "shore"), [0.5], colors="seagreen")
    axes.set(title=title, xlabel="km")
panels[2].plot(*np.loadtxt("buoys.csv", delimiter=",", skiprows=1, usecols=(2, 3)).T, "k.", ms=2)
panels[2].plot(*TRUE, "w+")
figure.savefig("tutorial.png", dpi=80)
