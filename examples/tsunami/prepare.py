"""Usage: prepare.py OUT.nc

Cuts the north Pacific out of ETOPO, and adds a mound off the Aleutians and the coast of Hawaii.
For recovering the mound, `zone` says how far the sea may have risen, and where.
"""

import sys

import netCDF4
import numpy as np

ETOPO = "/usr/share/ferret-vis/data/etopo20.cdf"  # Debian's ferret-datasets
LATITUDES, LONGITUDES = (8, 63), (160, 245)
SOURCE, SOURCE_RADIUS_KM, SOURCE_METRES = (52.0, 197.0), 120, 2.0
ZONE, ZONE_RADIUS_KM, ZONE_METRES = (52.5, 195.5), 500, 0.5
COAST, COAST_RADIUS_KM = (20.5, 203.5), 300
SHALLOWEST = 10  # as in tsunami.c
HOURS, STEP_SECONDS, DRAG = 6, 60.0, 2.5e-3


def kilometres_from(place: tuple[float, float], lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return 111.2 * np.hypot(lat[:, None] - place[0],
                            (lon - place[1]) * np.cos(np.radians(place[0])))


def main(path: str) -> None:
    with netCDF4.Dataset(ETOPO) as etopo:
        etopo.set_auto_mask(False)
        lat, lon = (etopo[name][:] for name in etopo["ROSE"].dimensions)
        rows, columns = slice(*lat.searchsorted(LATITUDES)), slice(*lon.searchsorted(LONGITUDES))
        lat, lon, relief = lat[rows], lon[columns], etopo["ROSE"][rows, columns]

    sea = relief <= -SHALLOWEST
    beside_land = np.any([np.roll(~sea, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    coast = sea & beside_land & (kilometres_from(COAST, lat, lon) < COAST_RADIUS_KM)
    reach = np.minimum(kilometres_from(SOURCE, lat, lon) / (2 * SOURCE_RADIUS_KM), 1)
    mound = sea * SOURCE_METRES * (1 + np.cos(np.pi * reach)) / 2
    zone = ZONE_METRES * (kilometres_from(ZONE, lat, lon) < ZONE_RADIUS_KM)

    variables = {
        "lat": (lat, ("lat",), "degrees_north"),
        "lon": (lon, ("lon",), "degrees_east"),
        "relief": (relief, ("lat", "lon"), "m"),
        "height": (mound, ("lat", "lon"), "m"),
        "sea": (sea.astype("i1"), ("lat", "lon"), "1"),
        "zone": (zone, ("lat", "lon"), "m"),
        "coast": (coast / coast.sum(), ("lat", "lon"), "1"),
        "spacing": (lat[1] - lat[0], (), "degrees"),
        "dt": (STEP_SECONDS, (), "s"),
        "drag": (DRAG, (), "1"),
        "nt": (np.int32(HOURS * 3600 / STEP_SECONDS), (), "1"),
    }
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("lat", lat.size)
        file.createDimension("lon", lon.size)
        for name, (values, axes, units) in variables.items():
            variable = file.createVariable(name, np.asarray(values).dtype, axes)
            variable[...], variable.units = values, units


if __name__ == "__main__":
    main(sys.argv[1])
