"""Usage: first_guess.py COADS.cdf ETOPO120.cdf OUT.nc

The sea's mask, and a first guess that owes nothing to the sea temperatures that are to be fitted:
the air's temperature in January, or its mean along the latitude where that is missing.
"""

import sys

import netCDF4
import numpy as np


def main(coads: str, etopo: str, path: str) -> None:
    with netCDF4.Dataset(coads) as months, netCDF4.Dataset(etopo) as floor:
        lat, lon, air = months["COADSY"][:], months["COADSX"][:], months["AIRT"][0]
        wet = np.asarray(floor["ROSE"][:]) < 0
    means = air.mean(axis=1).filled(0)[:, None]
    temp = np.maximum(np.where(air.mask, means, air.data), -1.8)
    wet[np.abs(lat) > 60] = False
    variables = {
        "lat": (lat, ("lat",), "degrees_north"),
        "lon": (lon, ("lon",), "degrees_east"),
        "wet": (wet.astype("i4"), ("lat", "lon"), "1"),
        "temp": (np.where(wet, temp, np.nan), ("lat", "lon"), "degC"),
    }
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("lat", lat.size)
        file.createDimension("lon", lon.size)
        for name, (values, axes, units) in variables.items():
            variable = file.createVariable(name, values.dtype, axes)
            variable[...], variable.units = values, units


if __name__ == "__main__":
    main(*sys.argv[1:])
