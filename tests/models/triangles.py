"""A jittered square of triangles, numbered at random, for the models on meshes."""

import numpy as np


def triangulate(ny: int, nx: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The nodes' coordinates, and the three nodes of each cell."""
    number = random.permutation(ny * nx).reshape(ny, nx)
    xy = np.empty((ny * nx, 2))
    xy[number] = np.stack(np.meshgrid(np.arange(nx), np.arange(ny)), -1)
    xy += random.uniform(-0.2, 0.2, xy.shape)
    quads = np.stack([number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]], -1)
    cells = np.vstack([quads.reshape(-1, 4)[:, corners] for corners in ([0, 1, 2], [0, 2, 3])])
    return xy, random.permutation(cells).astype(np.int32)


def sparsity(cells: np.ndarray, nodes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' starts, the columns, and each cell's 3 x 3 places among the entries."""
    pairs = cells[:, :, None].astype(np.int64) * nodes + cells[:, None, :]
    entries, places = np.unique(pairs, return_inverse=True)
    starts = np.searchsorted(entries, np.arange(nodes + 1) * nodes)
    return (starts.astype(np.int32), (entries % nodes).astype(np.int32),
            places.reshape(-1, 3, 3).astype(np.int32))
