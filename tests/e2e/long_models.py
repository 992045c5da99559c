"""Models with as many phases as are asked for."""

import random


def many_phases(folder, count, arrays):
    choose = random.Random(count)
    nests = []
    for _ in range(count):
        a, b, c = (f"u{k}" for k in choose.sample(range(arrays), 3))
        near = choose.choice(("[k - 1][j][i]", "[k][j - 1][i]", "[k][j][i - 1]"))
        nests.append("for (int k = 1; k < n; k++) for (int j = 1; j < n; j++) "
                     f"for (int i = 1; i < n; i++) {a}[k][j][i] += "
                     f"{choose.choice((a, b, b))}{near} * {c}[k][j][i];")
    declared = ", ".join(f"double u{k}[n][n][n]" for k in range(arrays))
    body = "\n".join(nests)
    (folder / "model.c").write_text(f"void model(int nt, int n, {declared})\n"
                                    f"{{ for (int t = 0; t < nt; t++) {{\n{body}\n}} }}\n")
    return folder / "model.c"
