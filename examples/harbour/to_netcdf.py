"""Turns a Gmsh mesh of triangles into the inputs of harbour.c.

    gmsh -2 -format msh22 harbour.geo -o harbour.msh
    /usr/bin/python3 to_netcdf.py harbour.msh harbour.nc
"""

import sys
from pathlib import Path

import netCDF4
import numpy as np

LINE, TRIANGLE = 1, 2  # Gmsh's types of element


def section(text: str, name: str) -> list[list[str]]:
    """The words of each line after the section's count."""
    body = text.partition(f"${name}")[2].partition(f"$End{name}")[0]
    return [line.split() for line in body.strip().splitlines()[1:]]


def read_mesh(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes' coordinates, the triangles and the nodes on lines, numbered from 0."""
    text = path.read_text(errors="replace")
    if text.partition("$MeshFormat")[2].split()[:2] != ["2.2", "0"]:
        sys.exit(f"{path} is not a text mesh of version 2.2; write it with `gmsh -format msh22`")
    nodes = section(text, "Nodes")
    number = {words[0]: k for k, words in enumerate(nodes)}
    elements: dict[int, list[list[int]]] = {LINE: [], TRIANGLE: []}
    for _, kind, tags, *rest in section(text, "Elements"):
        if int(kind) not in elements:
            sys.exit(f"{path} has elements of type {kind}; only lines and triangles are taken")
        elements[int(kind)].append([number[word] for word in rest[int(tags):]])
    return (np.array([words[1:3] for words in nodes], float),
            np.array(elements[TRIANGLE], np.int32), np.unique(elements[LINE]).astype(np.int32))


def main(source: str, target: str) -> None:
    xy, cells, open_nodes = read_mesh(Path(source))
    berth = np.exp(-((xy - [540, 80]) ** 2).sum(1) / 50**2)
    depth = 12 - xy[cells, 0].mean(1) / 100
    sides = np.linalg.norm(xy[cells] - xy[np.roll(cells, 1, 1)], axis=2)
    dt = 0.4 * sides.min() / np.sqrt(9.81 * depth.max())
    variables = {
        "cell": (("cells", "corners"), cells), "open": (("open_nodes",), open_nodes),
        "x": (("node",), xy[:, 0]), "y": (("node",), xy[:, 1]), "depth": (("cells",), depth),
        "berth": (("node",), berth / berth.sum()), "height": (("node",), np.zeros(len(xy))),
        "dt": ((), np.array(dt)), "period": ((), np.array(40.0)),
        "nt": ((), np.array(240 / dt, np.int32)),
    }
    with netCDF4.Dataset(target, "w") as file:
        for name, (dimensions, values) in variables.items():
            for dimension, length in zip(dimensions, values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, length)
            file.createVariable(name, values.dtype, dimensions)[...] = values
    print(f"{target}: {len(xy)} nodes, {len(cells)} triangles")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
