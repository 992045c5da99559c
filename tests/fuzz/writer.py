"""Writes the loops, subscripts and formulas of a random C model, in randomly chosen styles."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

STATE, SCRATCH = ("u", "v"), ("p", "q")
WRITABLE = STATE + SCRATCH
FIELDS = (*WRITABLE, "w")


@dataclass(frozen=True)
class Grid:
    indices: str  # one letter an axis, outermost first
    sizes: tuple
    is_flat: bool

    @property
    def rank(self):
        return len(self.indices)

    def shape(self):
        return f"[{' * '.join(self.sizes)}]" if self.is_flat else f"[{']['.join(self.sizes)}]"

    def element(self, array, subscripts):
        if not self.is_flat:
            return f"{array}[{']['.join(subscripts)}]"
        place = subscripts[0]
        for size, subscript in zip(self.sizes[1:], subscripts[1:], strict=True):
            place = f"({place}) * {size} + ({subscript})"
        return f"{array}[{place}]"


def plus(text, constant):
    return f"{text} {'+' if constant > 0 else '-'} {abs(constant)}" if constant else text


class Writer:
    """One step of a model. Every formula stays near [-2, 2] if the fields do."""

    def __init__(self, grid, random, tag):
        self.grid, self.random, self.tag = grid, random, tag
        self.lines, self.depth, self.names = [], 0, 0

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *options):
        return self.random.choice(options)

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.tag}_{self.names}"

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    @contextmanager
    def block(self, head, foot="}"):
        self.line(f"{head} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.line(foot)

    @contextmanager
    def loop(self, index, low, end, direction=0, step=1, plain=False):
        """Over low <= index < end. Unless it is `plain`, the range must not be empty."""
        direction = direction or self.pick(1, 1, 1, -1)
        style = "for" if plain else self.pick(*["for"] * 5, "while", "do", "goto", "unequal")
        start, test = (low, f"{index} < {end}") if direction > 0 else (
            f"{end} - 1", f"{index} >= {low}")
        advance = f"{index} {'+' if direction > 0 else '-'}= {step}"
        if style == "unequal" and step == 1 and direction < 0:
            with self.block(f"for (long {index} = {end}; {index}-- != {low};)"):
                yield
        elif style in ("for", "unequal"):
            kind = self.pick("int ", "int ", "long ", "")
            with self.block(f"for ({kind}{index} = {start}; {test}; {advance})"):
                yield
        else:
            self.line(f"{index} = {start};")
            label = self.name("again")
            head, foot = {"while": (f"while ({test})", "}"), "do": ("do", f"}} while ({test});"),
                          "goto": (f"{label}: if ({test})", "}")}[style]
            with self.block(head, foot):
                yield
                self.line(f"{advance};" + (f" goto {label};" if style == "goto" else ""))

    @contextmanager
    def nest(self, margin=0, axes=None, **style):
        axes = list(range(self.grid.rank) if axes is None else axes)
        if self.chance(0.15):
            self.random.shuffle(axes)
        with ExitStack() as loops:
            for axis in axes:
                loops.enter_context(self.loop(self.grid.indices[axis], margin,
                                              plus(self.grid.sizes[axis], -margin), **style))
            yield

    def axis(self):
        return self.random.randrange(self.grid.rank)

    def other_axes(self, axis):
        return [other for other in range(self.grid.rank) if other != axis]

    def at(self, array, changes=None):
        """The loops' own element, but for the subscripts that `changes` gives by axis."""
        subscripts = [(changes or {}).get(axis, index)
                      for axis, index in enumerate(self.grid.indices)]
        return self.grid.element(array, subscripts)

    def neighbour(self, axis, offset, edge):
        index, size = self.grid.indices[axis], self.grid.sizes[axis]
        moved = plus(index, offset)
        if edge == "inside" or not offset:
            return moved
        beyond = f"{moved} >= {size}" if offset > 0 else f"{moved} < 0"
        instead = {"periodic": f"{moved} {'-' if offset > 0 else '+'} {size}",
                   "clamped": f"{size} - 1" if offset > 0 else "0",
                   "mirrored": f"2 * {size} - 2 - ({moved})" if offset > 0 else f"-({moved})"}[edge]
        style = self.pick("usual", "usual", "choice", "variable")
        if style == "usual" and edge == "periodic":
            return f"({moved} + {size}) % {size}"
        if style == "usual" and edge == "clamped":
            return f"MIN({moved}, {instead})" if offset > 0 else f"MAX({moved}, 0)"
        if style != "variable":
            return f"{beyond} ? {instead} : {moved}"
        variable = self.name(index)
        self.line(f"int {variable} = {moved};")
        self.line(f"if ({beyond}) {variable} = {instead};")
        return variable

    def near(self, array, reach, edge):
        changes = {axis: self.neighbour(axis, self.random.randint(-reach, reach), edge)
                   for axis in range(self.grid.rank) if self.chance(0.7)}
        return self.at(array, changes)

    def number(self):
        return f"{self.random.uniform(0.1, 0.45):.3f}"

    def formula(self, *terms):
        """Depends on each of the terms."""
        if len(terms) == 1:
            return self.pick("{0}", "{0}", "{0}", "sin({0})", "tanh({0})", "rate * {0}",
                             "ramp({0})", "{0} / (1.5 + {0} * {0})", "(gain * {0} + {1})",
                             "sqrt(0.3 + {0} * {0})").format(terms[0], self.number())
        cut = self.random.randrange(1, len(terms))
        form = self.pick("({2} * {0} + 0.5 * {1})", "(0.5 * {0} - {2} * {1})", "blend({0}, {1})",
                         "({2} * {0} * cos({1}))", "fmax({0}, {1} - {2})",
                         "({0} > {2} ? 0.5 * {0} : {2} * {1})")
        return form.format(self.formula(*terms[:cut]), self.formula(*terms[cut:]), self.number())

    def assign(self, target, *terms):
        value = self.formula(*terms)
        if self.chance(0.3):
            self.line(f"work = {value};")
            value = "work"
        self.line(self.pick("{0} = {1};", "{0} = 0.5 * {0} + 0.5 * {1};", "{0} += 0.1 * {1};")
                  .format(target, value))

    def fields(self):
        """One to write, and two others."""
        target = self.pick(*WRITABLE, *STATE)
        return target, *self.random.sample([name for name in FIELDS if name != target], 2)
