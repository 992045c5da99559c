"""The greatest and the least of a grid keep their first places, in rows of any length."""

import numpy as np
from harness import mpirun, read_netcdf, write_netcdf, yaolayout

SOURCE = """void extremes(int nt, int ny, int nx, const double u[nt][ny][nx], int places[nt][2])
{
    for (int t = 0; t < nt; t++) {
        double top = -9, bottom = 9;
        int highest = -1, lowest = -1;
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                if (u[t][j][i] > top) {
                    top = u[t][j][i];
                    highest = j * nx + i;
                }
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                if (u[t][j][i] < bottom) {
                    bottom = u[t][j][i];
                    lowest = j * nx + i;
                }
        places[t][0] = highest;
        places[t][1] = lowest;
    }
}
"""


def test_ties_go_to_the_first_place(tmp_path):
    (tmp_path / "extremes.c").write_text(SOURCE)
    assert "extreme" in yaolayout("plan", "extremes.c", "--dump", "kernels", cwd=tmp_path).stdout
    yaolayout("build", "extremes.c", "-o", "built", cwd=tmp_path)
    random = np.random.default_rng(1)
    for nx, grid in (7, "2x1"), (259, "2x1"), (1100, "2x1"), (1100, "1x2"):
        u = random.uniform(-1, 1, (60, 2, nx))
        for field in u:
            field.flat[random.integers(0, field.size, 8)] = [2, 2, 2, -2, -2, -2, 1.5, -1.5]
        file = write_netcdf(tmp_path / "in.nc", {"u": u})
        mpirun(2, "built/extremes", "forward", "--in", file, "--grid", grid, "--out", "out.nc",
               cwd=tmp_path)
        flat = u.reshape(len(u), -1)
        expected = np.stack([flat.argmax(1), flat.argmin(1)], 1)
        assert read_netcdf(tmp_path / "out.nc")["places"].tolist() == expected.tolist()
