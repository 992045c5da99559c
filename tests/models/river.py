import numpy as np

ENTRY = "river"
CONTROLS = ["depth", "inflow", "roughness", "slope", "gauge_km"]


def arguments(scale: int = 1) -> dict:
    hours, reaches = 30, 47 * scale * scale
    s = np.linspace(0, 1, reaches)
    return dict(hours=hours, reaches=reaches, length=100.0, gauge_km=12.3, roughness=0.03,
                inflow=2 + np.sin(0.2 * np.arange(hours)), slope=1e-3 * (1.5 - s),
                depth=1.6 + 0.3 * np.cos(9 * s))
