"""Random C models. A seed gives a model, and any of its steps can be left out to shrink it."""

from random import Random

from steps import STEPS
from writer import Grid, Writer

SOURCE = """\
/* Random model {seed}, steps {kept}. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static double blend(double a, double b) {{ return 0.6 * a + 0.3 * sin(b); }}

static double ramp(double a)
{{
    if (a < 0.2137)
        return 0.5 * a;
    if (a > 1.1371)
        return 1.1371 + 0.1 * a;
    return a;
}}

static void smooth({sizes}, const double from{shape}, double to{shape})
{{
    int k, j, i;
    double work, rate = 0.7, gain = 0.6;
{smooth}
}}

double model(int nt, {sizes}, int np, double rate, double u{shape}, double v{shape},
             const double w{shape}, const int mask{shape}, const int spot[np])
{{
    {scratch}
    double cost = 0, gain = 0.8, work;
    int t = 0, k, j, i, d;
{body}
    return cost;
}}
"""

CASE = """\
import numpy as np

ENTRY = "model"
CONTROLS = ["u", "v", "w", "rate"]


def arguments(scale=1):
    random = np.random.default_rng({seed})
    sizes = {{name: size * scale for name, size in {sizes}.items()}}
    shape = {shape}
    fields = {{name: random.uniform(-0.5, 1.5, shape) for name in "uvw"}}
    return dict(nt={passes}, **sizes, np=6, rate=0.9, **fields,
                mask=random.integers(0, 3, shape, np.int32),
                spot=random.integers(0, 20, 6, np.int32))
"""


class RandomModel:
    def __init__(self, seed):
        self.seed, random = seed, Random(seed)
        rank = random.choice((1, 2, 2, 2, 2, 3))
        self.grid = Grid("kji"[-rank:], ("nz", "ny", "nx")[-rank:], random.random() < 0.35)
        self.sizes = {name: random.randint(5, (40, 17, 9)[rank - 1]) for name in self.grid.sizes}
        self.passes = random.choice((0, 1, 2, 3, 3, 4, 11))
        self.steps = list(range(random.randint(3, 7)))
        self.in_time_loop = range(random.randint(0, 1), len(self.steps) - random.randint(0, 1))

    def writer(self, tag):
        writer = Writer(self.grid, Random(f"{self.seed} {tag}"), tag)
        writer.depth = 1
        return writer

    def add_steps(self, main, numbers):
        for number in numbers:
            writer = self.writer(number)
            writer.depth = main.depth
            step = writer.pick(*STEPS)
            writer.line(f"/* {number}: {step.__name__} */")
            with writer.block(""):
                step(writer)
            main.lines += writer.lines

    def body(self, kept):
        main = self.writer("m")
        with main.nest():
            main.line(f"{main.at('p')} = 0.5 * {main.at('u')};")
            main.line(f"{main.at('q')} = 0.3 - {main.at('v')};")
        self.add_steps(main, [k for k in kept if k < self.in_time_loop.start])
        with main.block("for (t = 0; t < nt; t++)"):
            self.add_steps(main, [k for k in kept if k in self.in_time_loop])
        self.add_steps(main, [k for k in kept if k >= self.in_time_loop.stop])
        with main.nest():
            main.line(f"cost += pow({main.at('u')} + gain * {main.at('p')}, 2) + "
                      f"pow({main.at('v')} - rate * {main.at('q')} - {main.at('w')}, 2);")
        return "\n".join(main.lines)

    def source(self, kept):
        shape, smooth = self.grid.shape(), self.writer("s")
        with smooth.nest(1):
            smooth.assign(smooth.at("to"), *(smooth.near("from", 1, "inside") for _ in range(2)))
        allocation = f"malloc(sizeof(double{shape}))"
        return SOURCE.format(
            seed=self.seed, kept=kept, shape=shape, smooth="\n".join(smooth.lines),
            sizes=", ".join(f"int {size}" for size in self.grid.sizes), body=self.body(kept),
            scratch=f"double *p = {allocation}, *q = {allocation};" if self.grid.is_flat
            else f"double p{shape}, q{shape};")

    def write(self, folder, kept=None):
        """Writes the model and its inputs as tests/models holds them; returns the source's path."""
        source = folder / f"random{self.seed}.c"
        source.write_text(self.source(self.steps if kept is None else kept))
        shape = "np.prod([*sizes.values()])" if self.grid.is_flat else "tuple(sizes.values())"
        source.with_suffix(".py").write_text(
            CASE.format(seed=self.seed, sizes=self.sizes, shape=shape, passes=self.passes))
        return source
