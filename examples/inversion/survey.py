"""Usage: survey.py lay-out FOLDER [SCALE] | record FOLDER | draw FOLDER

lay-out   writes truth.nc, guess.nc and shot_*.nc: sources and receivers around two buried bodies
record    makes the traces of a forward run, true.shot_*.nc, the observations of each shot
draw      maps the truth and the result, inverted.nc, in inversion.png
"""

import sys
from pathlib import Path

import netCDF4
import numpy as np

SHOTS, RECEIVERS = 8, 48
CELLS, SPONGE, METRES = 80, 12, 800.0
BACKGROUND, HERTZ, SECONDS = 2000.0, 15.0, 0.45


def write(path: Path, variables: dict[str, tuple[object, tuple[str, ...]]]) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, (values, axes) in variables.items():
            array = np.asarray(values)
            for axis, length in zip(axes, array.shape, strict=True):
                if axis not in file.dimensions:
                    file.createDimension(axis, length)
            file.createVariable(name, array.dtype, axes)[...] = array


def on_ring(count: int, cells: int) -> np.ndarray:
    angles = 2 * np.pi * np.arange(count) / count
    return np.rint(cells * (0.5 + 0.32 * np.array([np.sin(angles), np.cos(angles)]))).astype("i4")


def lay_out(folder: Path, scale: str = "1") -> None:
    cells = CELLS * int(scale)
    spacing = METRES / cells
    dt = 0.45 * spacing / BACKGROUND
    z, x = np.mgrid[:cells, :cells] / cells
    bodies = (150 * np.exp(-((z - 0.42) ** 2 + (x - 0.4) ** 2) / 0.07**2)
              - 120 * np.exp(-((z - 0.6) ** 2 + (x - 0.6) ** 2) / 0.06**2))
    into_sponge = np.clip(1 - np.min([z, x, 1 - z, 1 - x], axis=0) * CELLS / SPONGE, 0, None)
    phase = (np.pi * (HERTZ * np.arange(0, SECONDS, dt) - 1)) ** 2
    receiver_z, receiver_x = on_ring(RECEIVERS, cells)
    for name, speed in ("truth", BACKGROUND + bodies), ("guess", BACKGROUND + 0 * bodies):
        write(folder / f"{name}.nc", {
            "speed": (speed, ("z", "x")), "dt": (dt, ()), "spacing": (spacing, ()),
            "damping": (0.4 / int(scale) * into_sponge**2, ("z", "x")),
            "wavelet": (100 * (1 - 2 * phase) * np.exp(-phase), ("step",))})
    for shot, (source_z, source_x) in enumerate(on_ring(SHOTS, cells).T, 1):
        write(folder / f"shot_{shot}.nc", {
            "source_z": (source_z, ()), "source_x": (source_x, ()),
            "receiver_z": (receiver_z, ("receiver",)), "receiver_x": (receiver_x, ("receiver",)),
            "observed": (np.zeros((phase.size, RECEIVERS)), ("step", "receiver"))})


def read(path: Path, name: str) -> np.ndarray:
    with netCDF4.Dataset(path) as file:
        return np.array(file[name][...])


def record(folder: Path) -> None:
    for path in folder.glob("shot_*.nc"):
        traces = read(folder / f"true.{path.name}", "traces")
        with netCDF4.Dataset(path, "a") as shot:
            shot["observed"][...] = traces


def draw(folder: Path) -> None:
    from matplotlib.figure import Figure  # slow to load, and only needed here

    truth, result = (read(folder / f"{name}.nc", "speed") for name in ("truth", "inverted"))
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    *maps, history = figure.subplots(1, 3)
    for axes, title, speed in zip(maps, ("True speed", "Inverted"), (truth, result), strict=True):
        image = axes.imshow(speed, cmap="RdBu_r", vmin=BACKGROUND - 150, vmax=BACKGROUND + 150)
        axes.plot(*on_ring(RECEIVERS, len(truth))[::-1], "k.", markersize=3)
        axes.plot(*on_ring(SHOTS, len(truth))[::-1], "*", color="darkorange", markersize=11)
        axes.set(title=title, xticks=[], yticks=[])
    figure.colorbar(image, label="m/s")
    history.semilogy(read(folder / "inverted.nc", "cost_history"))
    history.set(title="Misfit of all shots", xlabel="iteration")
    figure.savefig(folder / "inversion.png", dpi=80)
    left = np.linalg.norm(result - truth) / np.linalg.norm(truth - BACKGROUND)
    print(f"The error of the speed is {left:.0%} of the first guess's: {folder / 'inversion.png'}")


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](Path(sys.argv[2]), *sys.argv[3:])
