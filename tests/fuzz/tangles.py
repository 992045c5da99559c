"""Random C functions of tangled control flow and index arithmetic, for the normal form alone."""

from random import Random

from writer import Writer

INTEGERS = ("a", "b", "c", "wide", "count")
LABELS = 3

SOURCE = """\
#include <stddef.h>

double model(int nt, int ny, int nx, int n, double x[n], double flat[ny * nx], double levels[2][n])
{{
    int a = 1, b = n, c = -2, fuel = 40, table[n], small[3] = {{2, 0, 1}}, now = 0;
    long wide = nx;
    size_t count = 3;
    double sum = 0;
    for (int k = 0; k < n; k++)
        table[k] = (k + 2) % n;
{body}
    return sum + a + 10 * b + 100 * c + 0.5 * wide + 0.25 * (double)(count % 1000) + small[1];
}}
"""


class Tangle(Writer):
    def __init__(self, seed):
        super().__init__(None, Random(seed), "")
        self.indices, self.labels = [], list(range(LABELS))
        self.has_gotos = self.chance(0.4)

    def atom(self):
        return self.pick(*INTEGERS[:4], *self.indices, *self.indices, "n", "nx", "0", "1", "2")

    def integer(self):
        return self.pick("{0}", "{0} + {1}", "{0} - {1}", "2 * {0} - 1", "({0} + {1}) / 2",
                         "({0} + n) % n", "({0} < {1} ? {0} : {1})", "({0} & 3)", "({0} > 2)",
                         "(int)(count % 5)").format(self.atom(), self.atom())

    def place(self, size="n"):
        return f"(({self.integer()}) % {size} + {size}) % {size}"

    def element(self):
        return self.pick(f"x[{self.place()}]", f"x[table[{self.place()}]]",
                         f"flat[{self.place('ny')} * nx + {self.place('nx')}]",
                         f"flat[{self.place('(ny * nx)')}]",
                         f"levels[{self.pick('now', '1 - now', '0')}][{self.place()}]")

    def test(self):
        left, relation = self.integer(), self.pick("<", "<=", "==", "!=", ">")
        simple = self.pick(f"{left} {relation} {self.atom()}",
                           f"{self.element()} > 1.05", f"count - {self.atom()} < 4")
        return f"{simple} {self.pick('&&', '||')} {self.test()}" if self.chance(0.2) else simple

    def assignment(self):
        name = self.pick(*INTEGERS)
        self.line(self.pick(
            f"{name} = ({self.integer()}) % 50;", f"{name} += {self.pick(1, 2, -1, 'nx')};",
            f"{name} = {self.atom()};", f"sum = 0.5 * sum + {self.element()} + {self.atom()};",
            f"{self.element()} = 0.3 * {self.element()} + 0.6 + 0.01 * {self.atom()};",
            self.pick(f"small[{self.place('3')}] = {self.atom()};",
                      f"c = small[{self.place('3')}];",
                      f"table[{self.place()}] = {self.place()};", "now = 1 - now;")))

    def jump(self):
        ways = ["break;", "continue;"] * 2 * bool(self.indices) + ["return sum + a;"]
        ways += [f"if (fuel-- > 0) goto L{label};" for label in range(LABELS * self.has_gotos)]
        self.line(f"if ({self.test()}) {{ b = {self.atom()}; {self.pick(*ways)} }}")

    def counted(self, depth):
        index = self.name("i")
        low, end = self.pick("0", "1", "2"), self.pick("n", "nx - 1", "3", "nt", "ny * nx",
                                                       *self.indices)
        head, foot = self.pick(
            (f"for ({index} = {low}; {index} < {end}; {index} += {self.pick(1, 1, 2, 'nx')})", "}"),
            (f"for ({index} = {end}; {index} >= {low}; {index} -= {self.pick(1, 3)})", "}"),
            (f"for ({index} = {end}; {index}-- > {low};)", "}"),
            (f"for ({index} = {low}; {index} < {end} && ({self.test()}); {index}++)", "}"),
            (f"{index} = {low}; do", f"}} while (++{index} < {end});"))
        self.lines.insert(0, f"    {self.pick('int', 'long')} {index} = 0;")
        self.indices.append(index)
        with self.block(head, foot):
            self.statements(depth - 1)
        self.indices.pop()
        if self.chance(0.3):
            self.line(f"a = {index};")

    def statements(self, depth, most=4):
        for _ in range(self.random.randint(1, most)):
            kind = self.pick("set", "set", "set", "jump", *("if", "loop", "loop") * (depth > 0))
            if self.has_gotos and self.labels and self.depth == 1 and self.chance(0.4):
                self.line(f"L{self.labels.pop()}:;")
            if kind == "loop":
                self.counted(depth)
            elif kind == "if":
                for head in (f"if ({self.test()})", "else")[:self.pick(1, 2)]:
                    with self.block(head):
                        self.statements(depth - 1)
            elif kind == "jump" and self.chance(0.6):
                self.jump()
            else:
                self.assignment()


def write_tangle(seed, folder):
    tangle = Tangle(seed)
    tangle.depth = 1
    tangle.statements(2, 7)
    for label in tangle.labels:
        tangle.line(f"L{label}:;")
    source = folder / f"tangle{seed}.c"
    source.write_text(SOURCE.format(body="\n".join(tangle.lines)))
    return source
