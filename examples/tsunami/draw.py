"""Usage: draw.py IN.nc FORWARD.nc GRADIENT.nc OUT.png"""

import sys

import netCDF4
import numpy as np
from matplotlib.figure import Figure
from prepare import SHALLOWEST


def read(path: str, name: str) -> np.ndarray:
    with netCDF4.Dataset(path) as file:
        return np.array(file[name][...])


def main(inputs: str, forward: str, gradient: str, picture: str) -> None:
    lat, lon = read(inputs, "lat"), read(inputs, "lon")
    land = read(inputs, "relief") > -SHALLOWEST
    coast_rows, coast_columns = read(inputs, "coast").nonzero()
    hours = read(inputs, "nt") * read(inputs, "dt") / 3600
    maps = [(f"Wave height after {hours:g} hours", "m", read(forward, "height")),
            ("Where a raised sea adds to the waves at Hawaii", "d cost / d height, m",
             read(gradient, "grad_height"))]

    figure = Figure(figsize=(12, 4), layout="constrained")
    for axes, (title, units, field) in zip(figure.subplots(1, 2), maps, strict=True):
        limit = np.percentile(np.abs(field), 99.7)
        axes.set(title=title, facecolor="0.6", xlabel="degrees east", ylabel="degrees north")
        mesh = axes.pcolormesh(lon, lat, np.ma.array(field, mask=land), cmap="RdBu_r",
                               vmin=-limit, vmax=limit)
        axes.contour(lon, lat, read(inputs, "height"), 1, colors="black", linewidths=0.8)
        axes.plot(lon[coast_columns], lat[coast_rows], ".", color="gold", markersize=3)
        figure.colorbar(mesh, label=units)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
