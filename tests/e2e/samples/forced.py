import numpy as np

ENTRY = "forced"
CONTROLS = ["h", "wind", "tide", "drag", "totals"]


def arguments(scale: int = 1, nt: int = 41) -> dict:
    ny, nx = 11 * scale, 14 * scale + 1
    draw = np.random.default_rng(5).uniform
    return dict(nt=nt, ny=ny, nx=nx, drag=0.05, h=draw(size=(ny, nx)),
                wind=draw(-1, 1, (nt + 1, ny, nx)),
                season=draw(size=(12, ny, nx)).astype(np.float32), tide=draw(size=nt),
                seen=draw(size=(nt, ny, nx)), history=np.zeros((nt, ny, nx)),
                gauges=np.zeros((ny, nt)), totals=draw(size=(4, ny, nx)), mean=np.zeros((ny, nx)),
                floods=np.zeros((ny, nx), np.int32))
