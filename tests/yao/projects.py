"""Builds a YAO project in a folder of its own, and runs scripts there."""

import re
import shutil
from pathlib import Path

import numpy as np
from harness import mpirun, run, yaolayout

SAMPLES = Path(__file__).parent / "samples"


def numbers(text):
    return np.array([float(word) for word in re.findall(r"-?\d\.\d+e[-+]\d+", text)])


class Project:
    def __init__(self, source, folder):
        self.name, self.folder = source.name, folder / source.name
        shutil.copytree(source, self.folder)
        self.program = self.folder / "built" / self.name

    def tool(self, command, *options, **settings):
        return yaolayout(command, f"{self.name}.d", *options, cwd=self.folder, **settings)

    def build(self, *options, **settings):
        self.summary = self.tool("build", "-o", "built", *options, **settings).stdout
        return self

    def edit(self, file, old, new):
        path = self.folder / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return self

    def run(self, *words, ranks=1, **settings):
        if ranks == 1:
            return run(self.program, *words, cwd=self.folder, OMP_NUM_THREADS="1", **settings)
        return mpirun(ranks, self.program, *words, cwd=self.folder, **settings)

    def script(self, text, **settings):
        (self.folder / "s.i").write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.run("s.i", **settings)
