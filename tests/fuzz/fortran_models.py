"""Random Fortran models, in array syntax and in the loops of FORTRAN 77."""

from random import Random

from generator import CASE

SOURCE = """\
! Random model {seed}, steps {kept}.
! //! model
module helpers
  implicit none
  type pair
    real(8) :: low = 0.2d0, high
  end type
contains
  elemental real(8) function ramp(x)
    real(8), intent(in) :: x
    ramp = merge(0.5d0 * x, 0.1d0 + 0.4d0 * x, x < 0.2137d0)
  end function
  function smoothed(a, weight) result(b)
    real(8), intent(in) :: a(:, :)
    real(8), intent(in), optional :: weight
    real(8) :: b(size(a, 1), size(a, 2))
    b = 0.5d0 * a + 0.25d0 * (cshift(a, 1, 2) + eoshift(a, -1, dim=1))
    if (present(weight)) b = weight * b
  end function
end module

subroutine blend(n, x, step, y)
  real(8) :: x(*), y(*)
  integer :: step
  do 10 i = 1, n
10 y(i) = 0.5d0 * y(i) + 0.4d0 * sin(x(1 + (i - 1) * step))
end

subroutine model(nt, ny, nx, np, rate, u, v, w, mask, spot, cost)
  use helpers
  implicit none
  integer :: nt, ny, nx, np, mask(nx, ny), spot(np), t, i, j, place(2)
  real(8) :: rate, u(nx, ny), v({low}:nx + {low} - 1, {low}:ny + {low} - 1), w(nx, ny), cost
  real(8) :: gain, line(max(nx, ny))
  real(8), allocatable :: p(:, :), q(:, :), spare(:, :)
  type(pair) :: limits
  allocate(p(nx, ny), q(nx, ny))
  p = 0.5d0 * u
  q = 0.3d0 - v
  gain = 0.8d0
  cost = 0
  do t = 1, nt
{body}
  end do
  cost = cost + sum((u + gain * p)**2) + sum((v - rate * q - w)**2)
end
"""


class Step:
    """Writes one step. Every formula stays near [-2, 2] if the fields do."""

    def __init__(self, random, low):
        self.random, self.low = random, low
        self.target = random.choice("uvpquv")
        self.a, self.b = random.sample([name for name in "uvpqw" if name != self.target], 2)

    def pick(self, *options):
        return self.random.choice(options)

    def at(self, array, *subscripts):
        """Subscripts and the ends of sections count from 1 here."""
        shift = f" + ({self.low - 1})" if array == "v" else ""
        return f"""{array}({', '.join(
            ':'.join(end + shift if end and k < 2 else end for k, end in enumerate(text.split(':')))
            for text in subscripts)})"""

    def mix(self, x, y):
        return self.pick("0.5d0 * {0} + 0.3d0 * ramp({1})", "rate * tanh({0} - {1})",
                         "0.4d0 * {0} * cos({1})", "max(0.6d0 * {0}, gain * {1} - 0.21d0)",
                         "sign(0.5d0 * {0}, {1} - 0.41d0)").format(x, y)

    def sections(self):
        shapes = self.pick((("2:nx", "1:nx - 1", "nx:2:-1"), (":",)),
                           (("2:nx - 1", "3:nx", "1:nx - 2"), ("2:ny", "1:ny - 1")),
                           (("1:nx - 1:2", "2:nx:2"), ("1:ny", "ny:1:-1")))
        target, x, y = (self.at(name, *(self.pick(*ranges) for ranges in shapes))
                        for name in (self.target, self.pick(self.target, self.a), self.b))
        return f"{target} = {self.mix(x, y)}"

    def shifts(self):
        moved = self.pick("cshift({}, {}, {})", "eoshift({}, {}, 0.3d0, {})").format(
            self.pick(self.target, self.a), self.pick(-2, -1, 1), self.pick(1, 2))
        return f"{self.target} = {self.mix(moved, self.b)}"

    def masked(self):
        return (f"where ({self.pick('mask == 1', f'{self.target} > 0.43d0')})\n"
                f"{self.target} = {self.mix(self.a, self.b)}\nelsewhere (w > 0.6d0)\n"
                f"{self.target} = 0.7d0 * {self.target}\nend where")

    def indexed(self):
        source = self.pick(self.target, self.a)
        update = f"{self.at(self.target, 'i', 'j')} = " + self.mix(
            self.at(source, "i - 1", "j"), self.at(self.b, "i", "j + 1"))
        return self.pick(
            f"forall (i = 2:nx, j = 1:ny - 1, mask(i, j) > 0) {update}",
            "do j = ny - 1, 1, -1\ndo i = 2, nx\n"
            f"if (mask(i, j) == 2) {self.pick('cycle', 'exit')}\n"
            f"{update}\nend do\nend do")

    def reductions(self):
        total = self.pick("sum({}, mask=mask > 0) / size(w)", "maxval({} + 0.1d0 * w)",
                          "norm2({}) / nx", "count({} > 0.37d0) * 0.01d0").format(self.a)
        return f"limits%high = {total}\ngain = limits%low + 0.3d0 + 0.2d0 * tanh(limits%high)"

    def profiles(self):
        axis, size = self.pick((1, "nx"), (2, "ny"))
        profile = self.pick(f"sum({self.a}, {axis}) / {size}", f"minval({self.a} + w, {axis})")
        return f"{self.target} = {self.mix(f'spread({profile}, {axis}, {size})', self.b)}"

    def extreme(self):
        return (f"place = {self.pick('maxloc', 'minloc')}(w, mask=mask >= {self.pick(0, 1)})\n"
                f"{self.at(self.target, 'place(1)', 'place(2)')} = gain * "
                f"{self.at(self.a, 'place(1)', '2')}")

    def products(self):
        return f"{self.target} = tanh(matmul({self.a}, matmul(transpose({self.b}), w)) / size(w))"

    def lines(self):
        return (f"do j = 1, ny\nline(:nx) = {self.at(self.a, ':', 'j')}\n"
                f"line(2:nx) = {self.mix('line(:nx - 1)', 'line(2:nx)')}\n"
                f"{self.at(self.target, ':', 'j')} = line(:nx)\nend do")

    def sequences(self):
        return self.pick(
            f"call blend(nx * ny, {self.a}, 1, {self.target})",
            f"do j = 2, ny\ncall blend(nx - 1, {self.at(self.a, '2', 'j - 1')}, 1, "
            f"{self.at(self.target, '1', 'j')})\nend do",
            f"call blend(min(nx, ny), {self.at(self.a, '2', '1')}, nx, {self.target})")

    def procedures(self):
        return self.pick(
            f"{self.target} = smoothed({self.pick(self.target, self.a)}{self.pick('', ', rate')})",
            "call move_alloc(p, spare)\ncall move_alloc(q, p)\ncall move_alloc(spare, q)",
            f"associate (edge => {self.at(self.target, '1', ':')})\n"
            f"edge = 0.5d0 * edge + 0.4d0 * {self.at(self.a, 'nx', ':')}\nend associate")

    def selected(self):
        return (f"select case (mod(t, 3))\ncase (1)\n{self.shifts()}\n"
                f"case (2:)\n{self.sections()}\nend select")


KINDS = (Step.sections, Step.sections, Step.shifts, Step.masked, Step.indexed, Step.reductions,
         Step.profiles, Step.extreme, Step.products, Step.lines, Step.sequences, Step.procedures,
         Step.selected)


class RandomFortranModel:
    def __init__(self, seed):
        self.seed, random = seed, Random(seed)
        self.sizes = {"ny": random.randint(5, 17), "nx": random.randint(5, 17)}
        self.low = random.choice((1, 0, -2))
        self.steps = list(range(random.randint(4, 8)))

    def step(self, number):
        random = Random(f"{self.seed} {number}")
        return random.choice(KINDS)(Step(random, self.low))

    def write(self, folder, kept=None):
        kept = self.steps if kept is None else kept
        source = folder / f"fortran{self.seed}.f90"
        lines = "\n".join(map(self.step, kept)).splitlines()
        body = "\n".join("    " + line.replace(" = ", " = &\n      ", 1) for line in lines)
        source.write_text(SOURCE.format(seed=self.seed, kept=kept, low=f"({self.low})", body=body))
        source.with_suffix(".py").write_text(
            CASE.format(seed=self.seed, sizes=self.sizes, shape="tuple(sizes.values())", passes=3))
        return source
