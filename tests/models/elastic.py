import numpy as np

ENTRY = "elastic"
CONTROLS = ["lambda", "mu", "vz"]


def arguments(scale: int = 1) -> dict:
    nz, ny, nx = 10 * scale + 1, 12 * scale + 1, 14 * scale + 1
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (nz, ny, nx)), indexing="ij")
    # Kilometres, seconds and g/cm^3, so the moduli are in GPa.
    rho, vp = 2.3 + 0.4 * z, 3.5 + 1.5 * z + 0.2 * np.sin(5 * x + 2 * y)
    mu = rho * (vp / 1.8) ** 2
    pulse = np.exp(-25 * ((x - 0.45) ** 2 + (y - 0.55) ** 2 + (z - 0.3) ** 2))
    return {"nt": 12, "nz": nz, "ny": ny, "nx": nx, "dt": 0.009, "h": 0.1, "rho": rho,
            "lambda": rho * vp**2 - 2 * mu, "mu": mu, "vx": 0.4 * pulse, "vy": -0.2 * pulse,
            "vz": pulse}
