"""The planner: Kennedy and Kremer's examples and counts, its choices, and its reports."""

import json
import math
import re
from html.parser import HTMLParser
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from harness import MODELS, YAOLAYOUT, as_browsed, run, write_netcdf, yaolayout
from long_models import many_phases
from plans import machine, plan, saved

ADI, TRANSPOSE = MODELS / "adi.f.c", MODELS / "transpose.f.c"
SHALLOW, WAVE3D = MODELS / "shallow.f.c", MODELS / "wave3d.f.c"
SQUARE = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
INNER = "for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)"


def squares(folder, names, body):
    arrays = ", ".join(f"double {name}[n][n]" for name in names)
    return saved(folder, f"void model(int nt, int n, {arrays})\n{{\n{body}\n}}\n")


def grids(scheme):
    return {tuple(phase["grid"]) for phase in scheme["phases"]}


def test_adi_has_the_counts_of_the_report(tmp_path):
    source = saved(tmp_path, """
void model(int niter, int n, double x[n][n], double a[n][n], double b[n][n])
{
    for (int iter = 0; iter < niter; iter++) {
        for (int j = 1; j < n; j++) for (int i = 0; i < n; i++) {
            x[j][i] -= x[j - 1][i] * a[j][i] / b[j - 1][i];
            b[j][i] -= a[j][i] * a[j][i] / b[j - 1][i];
        }
        for (int i = 0; i < n; i++) x[n - 1][i] /= b[n - 1][i];
        for (int j = n - 2; j >= 0; j--) for (int i = 0; i < n; i++)
            x[j][i] = (x[j][i] - a[j + 1][i] * x[j + 1][i]) / b[j][i];
        for (int j = 0; j < n; j++) for (int i = 1; i < n; i++) {
            x[j][i] -= x[j][i - 1] * a[j][i] / b[j][i - 1];
            b[j][i] -= a[j][i] * a[j][i] / b[j][i - 1];
        }
        for (int j = 0; j < n; j++) x[j][n - 1] /= b[j][n - 1];
        for (int j = 0; j < n; j++) for (int i = n - 2; i >= 0; i--)
            x[j][i] = (x[j][i] - a[j][i + 1] * x[j][i + 1]) / b[j][i];
    }
}""")
    result = plan(source, "--procs", 64)
    assert [len(phase["arrays"]) for phase in result["phases"]] == [3, 2, 3, 3, 2, 3]
    assert [loop["kind"] for loop in result["phases"][0]["loops"]] == ["serial", "parallel"]
    assert result["search"] == {
        "exhaustive_alignments": 40, "alignments": 6, "distributions": 7, "layouts": 42,
        "exhaustive_layouts": 280, "cost_functions": 18, "pruned_layouts": 6, "exact": True}
    assert result["assumed"] == {"niter": 100, "n": 2048}


@pytest.mark.parametrize("source, ranks, count", [
    (WAVE3D, 64, 28), (WAVE3D, 24, 30), (WAVE3D, 1024, 66), (ADI, 576, 21), (ADI, 7, 2),
    (MODELS / "lorenz96.f.c", 12, 1)])
def test_every_static_scheme_is_listed_in_order(source, ranks, count):
    result = plan(source, "--procs", ranks)
    schemes = result["schemes"]
    static = [grid for scheme in schemes if len(grids(scheme)) == 1 for grid in grids(scheme)]
    assert result["search"]["distributions"] == len(static) == len(set(static)) == count
    assert {math.prod(grid) for grid in static} == {ranks}
    assert len({scheme["id"] for scheme in schemes}) == len(schemes) >= min(8, count)
    assert [s["seconds"] for s in schemes] == sorted(s["seconds"] for s in schemes)
    for scheme in schemes:
        assert scheme["seconds"] == pytest.approx(
            scheme["compute_seconds"] + scheme["communication_seconds"])
        assert scheme["core_hours"] == pytest.approx(scheme["seconds"] * ranks / 3600)


def test_example_5_transposes_b(tmp_path):
    source = squares(tmp_path, "abc", SQUARE + """ {
        a[i][j] = b[j][i]; b[i][j] = a[j][i]; a[i][j] = b[i][j] + c[i][j]; }""")
    for scheme in plan(source, "--procs", 16)["schemes"]:
        assert scheme["phases"][0]["axes"] == {"a": [0, 1], "b": [1, 0], "c": [0, 1]}


@pytest.mark.parametrize("planes, lines", [("2", {5, 6}), ("nt", {4})])
def test_example_1_is_split_if_its_outer_loop_is_short(tmp_path, planes, lines):
    source = saved(tmp_path, f"""
void model(int nt, int n, double a[{planes}][n][n])
{{
    for (int k = 0; k < {planes}; k++) {{
        {INNER} a[k][i][j] = a[k][i][j - 1] + a[k][i][j + 1];
        {INNER} a[k][i][j] = a[k][i - 1][j] + a[k][i + 1][j];
    }}
}}""")
    nests = {phase["line"] for phase in plan(source, "--procs", 4)["phases"]}
    assert nests & {4, 5, 6} == lines


def test_erlebacher_has_one_alignment_with_its_planes_embedded():
    result = plan(MODELS / "erlebacher.f", "--procs", 64)
    assert result["search"]["alignments"] == len(result["phases"])
    axes = {}
    for phase in result["schemes"][0]["phases"]:
        for name, along in phase["axes"].items():
            assert axes.setdefault(name, along) == along
    assert axes["dux"] == axes["duy"] == axes["duz"] == [0, 1, 2]
    assert sorted(a for a in axes.values() if len(a) == 2) == [[0, 1], [0, 2], [1, 2]]
    cubes = next(scheme for scheme in result["schemes"] if min(scheme["phases"][0]["grid"]) > 1)
    for scheme in (result["schemes"][0], cubes):
        assert {name: ends for phase in scheme["phases"] for name, ends in phase["planes"].items()
                } == {"wx": ["last", None, None], "wy": [None, "last", None],
                      "wz": [None, None, "last"]}
    hpf = yaolayout("plan", MODELS / "erlebacher.f", "--procs", 64, "--emit", "hpf").stdout
    assert "ALIGN wx(I, J) WITH YL_T(n, I, J)" in hpf and "ALIGN ax(I) WITH YL_T(I, *, *)" in hpf


@pytest.mark.parametrize("planes, expected", [
    ("const int k = 0;", "first"), ("const int k = n - 1;", "last"),
    ("for (int k = 0; k < n; k++)", None)])
def test_an_array_is_embedded_with_the_one_plane_that_uses_it(tmp_path, planes, expected):
    source = saved(tmp_path, f"""
void model(int nt, int n, double a[n][n][n])
{{
    double s[n][n];
    {SQUARE} s[i][j] = 0;
    for (int t = 0; t < nt; t++) {{
        for (int k = 1; k < n; k++) {SQUARE} a[k][i][j] *= 0.9 + a[k][i][j];
        {{ {planes} {SQUARE} a[k][i][j] += s[i][j]; }}
        {SQUARE} s[i][j] += a[{"n - 1" if expected == "last" else "0"}][i][j];
    }}
}}""")
    slow = machine(tmp_path, node_bandwidth=1e8)  # so that a broadcast costs more than it saves
    schemes = plan(source, "--procs", 8, "--machine", slow)["schemes"]
    slabs = next(scheme for scheme in schemes if scheme["id"] == "8x1x1")
    assert slabs["phases"][-1]["planes"].get("s") == (expected and [expected, None, None])


def test_time_lies_along_no_axis_and_vectors_follow_their_dimension():
    wave = plan(WAVE3D, "--procs", 8)["schemes"][0]["phases"][-1]
    assert wave["axes"] == {"p": [0, 1, 2], "traces": [None, 1, 2]}
    assert plan(SHALLOW, "--procs", 8)["schemes"][0]["phases"][1]["axes"]["f"] == [0]


def test_staggered_and_coarse_grids_are_aligned_and_need_only_halos(tmp_path):
    source = saved(tmp_path, """
void model(int n, double h[n][n], const double u[n][n + 1], double coarse[n / 2][n / 2])
{
    for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) h[j][i] += u[j][i + 1] - u[j][i];
    for (int j = 0; j < n / 2; j++) for (int i = 0; i < n / 2; i++)
        coarse[j][i] = h[2 * j][2 * i] + h[2 * j + 1][2 * i + 1];
}""")
    slow = machine(tmp_path, node_bandwidth=1e3)
    options = (source, "--procs", 16, "--set", "n=4000", "--machine", slow, "--layout", "4x4")
    scheme = next(scheme for scheme in plan(*options)["schemes"] if scheme["id"] == "4x4")
    assert scheme["communication_seconds"] * 1e3 < 4 * 1000 * 8  # bytes: a block's edges at most
    assert "coarse(2I, 2J)" in yaolayout("plan", *options).stdout
    hpf = yaolayout("plan", *options, "--emit", "hpf").stdout
    assert "TEMPLATE YL_T(n, n + 1)" in hpf and "coarse(I, J) WITH YL_T(2*I-1, 2*J-1)" in hpf


@pytest.mark.parametrize("far, home", [("b", "a"), ("bcd", "b")])
def test_the_owner_that_leaves_fewest_accesses_remote_runs_an_iteration(tmp_path, far, home):
    terms = " * ".join(f"{name}[i + {40 if name in far else 0}][j]" for name in "bcd")
    source = squares(tmp_path, "abcd", "for (int i = 0; i < n - 40; i++)\n"
                                       f"for (int j = 0; j < n; j++) a[i][j] = {terms};")
    assert f" on {home}[" in yaolayout("plan", source, "--dump", "kernels").stdout


def test_a_long_thin_grid_is_cut_across_its_length():
    best = [plan(SHALLOW, "--procs", 16, "--set", sizes)["schemes"][0]["id"]
            for sizes in ("ny=65536,nx=64", "ny=64,nx=65536")]
    assert best == ["16x1", "1x16"]


def test_transpose_remaps_only_when_its_stages_are_long():
    def best(sizes):
        return plan(TRANSPOSE, "--procs", 16, "--set", f"n=4096,{sizes}")["schemes"][0]

    long = best("ncycle=3,nlocal=200,nreverse=200")
    assert {name for remap in long["remaps"] for name in remap["arrays"]} == {"b"}
    assert [phase["axes"]["b"] for phase in long["phases"][:4]] == [[0, 1]] * 2 + [[1, 0]] * 2
    assert best("ncycle=100,nlocal=200,nreverse=0")["remaps"] == []


def test_adi_pipelines_or_remaps_according_to_the_machine(tmp_path):
    def best(latency, bandwidth):
        file = machine(tmp_path, cores_per_node=1, network_latency_seconds=latency,
                       network_bandwidth=bandwidth)
        return plan(ADI, "--procs", 64, "--set", "nx=2048,ny=2048", "--machine", file)["schemes"][0]

    piped, remapped = best(1e-6, 1e8), best(1e-3, 1e11)
    assert piped["remaps"] == [] and piped["breakdown"]["pipelines"] > 0
    assert grids(remapped) == {(1, 64), (64, 1)} and remapped["breakdown"]["pipelines"] == 0
    assert {(3, 4), (6, 1)} <= {(remap["from"], remap["to"]) for remap in remapped["remaps"]}


def test_schemes_that_overflow_memory_come_last(tmp_path):
    source = saved(tmp_path, """
void model(int nz, int n, double a[nz][n], const double v[n], const double w[n])
{
    for (int k = 0; k < nz; k++) for (int i = 1; i < n; i++) a[k][i] = v[i] + w[i] * a[k][i - 1];
}""")
    options = (source, "--procs", 4, "--set", "nz=4,n=1000000")
    roomy = plan(*options)["schemes"]
    assert roomy[0]["id"] == "4x1" and all(scheme["fits"] for scheme in roomy)
    limit = machine(tmp_path, memory_bytes_per_node=4 * (roomy[0]["bytes_per_rank"] - 1))
    tight = plan(*options, "--machine", limit)["schemes"]
    assert [(s["id"], s["fits"]) for s in tight][:2] == [("1x4", True), ("4x1", False)]
    assert tight[0]["seconds"] > tight[1]["seconds"] and not any(s["fits"] for s in tight[1:])
    assert "does not fit" in yaolayout("plan", *options, "--machine", limit).stdout


@pytest.mark.parametrize("size, fits", [(0, True), (1, True), (10 ** 15, False)])
def test_extreme_sizes_are_planned(size, fits):
    sizes = ",".join(f"{name}={size}" for name in ("nt", "nz", "ny", "nx"))
    scheme = plan(WAVE3D, "--procs", 8, "--job", "gradient", "--set", sizes)["schemes"][0]
    assert scheme["fits"] == fits and math.isfinite(scheme["seconds"])


def test_cores_are_split_into_ranks_and_threads(tmp_path):
    schemes = plan(SHALLOW, "--cores", 48, "--machine",
                   machine(tmp_path, cores_per_node=8))["schemes"]
    assert {(s["ranks"], s["threads"]) for s in schemes} == {
        (48, 1), (24, 2), (16, 3), (12, 4), (8, 6), (6, 8)}


@pytest.mark.parametrize("name, growth", [("shallow.f.c", 1.5), ("heat_swap.f.c", 1.5),
                                          ("columns.f90", 1.5), ("multigrid.c", 1.2)])  # no tape
def test_a_gradient_costs_more_time_and_memory(name, growth):
    forward, gradient = (plan(MODELS / name, "--procs", 4, "--job", job)["schemes"][0]
                         for job in ("forward", "gradient"))
    assert 1.5 < gradient["seconds"] / forward["seconds"] < 30
    assert gradient["bytes_per_rank"] > growth * forward["bytes_per_rank"]


def test_a_field_that_only_receivers_read_is_priced():
    def arithmetic(side):
        sizes = f"nz={side},nx={side},nt=40,shots=3,phones=5"
        scheme = plan(MODELS / "seismic.c", "--set", sizes)["schemes"][0]
        return scheme["breakdown"]["arithmetic"] / side ** 2

    assert arithmetic(3000) == pytest.approx(arithmetic(200), rel=0.2)  # served in chains, or not


def test_a_plan_is_repeatable():
    first, *others = (plan(MODELS / "erlebacher.f", "--procs", 8) for _ in range(3))
    assert others == [first] * 2


def test_the_adjoint_of_a_while_loop_has_its_trips():
    def seconds(job, trips):
        return plan(MODELS / "poisson_cg.f.c", "--control", "sigma", "--job", job, "--set",
                    f"nx=99,ny=99,maxit={trips}")["schemes"][0]["seconds"]

    assert seconds("gradient", 200) - seconds("gradient", 100) > 2.5 * seconds("forward", 100)


def test_functions_and_masks_cost_more_than_additions(tmp_path):
    def seconds(value):
        (tmp_path / "f.c").write_text(f"""#include <math.h>
void f(int nt, int n, double k, double a[n]) {{
    for (int t = 0; t < nt; t++) for (int i = 0; i < n; i++) a[i] = {value};
}}""")
        return plan(tmp_path / "f.c", "--set", "n=2000")["schemes"][0]["breakdown"]["arithmetic"]

    times = [seconds(value) for value in (
        "a[i] + k", "a[i] > k ? a[i] + k : 1", "exp(a[i])", "pow(a[i], k)")]
    assert all(1.2 * cheap < dear for cheap, dear in zip(times, times[1:], strict=False))


def test_a_long_trajectory_is_priced_at_the_memory_s_rate(tmp_path):
    free, dear = (plan(SHALLOW, "--job", "gradient", "--set", "nt=400,nx=500,ny=500", "--machine",
                       machine(tmp_path, tape_traffic=share, memory_bandwidth=1e10))["schemes"][0]
                  for share in (0, 1))
    assert dear["seconds"] - free["seconds"] == pytest.approx(400 * 3 * 500**2 * 8 / 1e10, rel=0.15)


def test_a_linear_models_gradient_holds_adjoints_but_no_trajectory():
    forward, short, long = (
        plan(MODELS / "multigrid.c", "--procs", 4, "--job", job, "--set", f"cycles={cycles}")
        ["schemes"][0] for job, cycles in (("forward", 10), ("gradient", 10), ("gradient", 1000)))
    assert 1.5 < short["seconds"] / forward["seconds"] < 30
    assert forward["bytes_per_rank"] < short["bytes_per_rank"] == long["bytes_per_rank"]


def test_a_tape_that_overflows_memory_is_paid_for_in_time(tmp_path):
    roomy, tight = (plan(SHALLOW, "--job", "gradient", "--set", "nt=1000,nx=500,ny=500",
                         "--machine", machine(tmp_path, memory_bytes_per_node=size))["schemes"][0]
                    for size in (1e12, 1e9))
    assert roomy["bytes_per_rank"] > 1e9 > tight["bytes_per_rank"]
    assert 1.1 < tight["seconds"] / roomy["seconds"] < 3


def test_the_adjoint_of_a_one_sided_stencil_sends_the_other_way(tmp_path):
    source = saved(tmp_path, """
double model(int n, const double a[n], double b[n])
{
    for (int i = 2; i < n; i++) b[i] = a[i] * a[i - 2];
    return b[n / 2];
}""")
    options = (source, "--control", "a", "--procs", 4, "--messages")
    assert [(m["sweep"], m["kind"], m["from"], m["cells"]) for m in plan(*options)["messages"]] == [
        ("forward", "halo", -1, 2), ("adjoint", "halo", 1, 2)]
    assert re.search(r"from I-1, 2 deep: a +from I\+1, 2", yaolayout("plan", *options).stdout)


def test_sizes_come_from_files_and_settings(tmp_path):
    file = write_netcdf(tmp_path / "in.nc", {"h": np.zeros((30, 50)), "nt": 7})
    assert plan(SHALLOW, "--in", file)["assumed"] == {}
    assert (plan(SHALLOW, "--in", file, "--set", "nt=9")["schemes"]
            == plan(SHALLOW, "--set", "nt=9,ny=30,nx=50")["schemes"])


def test_a_pattern_joins_the_records_of_its_files(tmp_path):
    for name, records in (("t_1.nc", 3), ("t_2.nc", 4)):
        with netCDF4.Dataset(tmp_path / name, "w") as file:
            for axis, length in (("t", None), ("y", 20), ("x", 30)):
                file.createDimension(axis, length)
            file.createVariable("traces", "f8", ("t", "y", "x"))[:records] = 0
    assert (plan(WAVE3D, "--in", tmp_path / "t_*.nc")["schemes"]
            == plan(WAVE3D, "--set", "nt=7,ny=20,nx=30")["schemes"])


def test_a_list_of_rank_counts_gives_a_scaling_table():
    rows = plan(SHALLOW, "--procs", "4,16,64")["scaling"]
    assert [row["seconds"] for row in rows] == [
        plan(SHALLOW, "--procs", ranks)["schemes"][0]["seconds"] for ranks in (4, 16, 64)]
    assert rows[0]["seconds"] > rows[1]["seconds"] > rows[2]["seconds"]


def test_the_text_names_the_roles_and_what_holds_loops_back():
    text = yaolayout("plan", ADI, "--procs", 4, "--set", "nx=300").stdout
    for pattern in (r"entry +adi", r"controls +x, b", r"time loop +\S+adi.f.c:9", "nx=300",
                    r"assumed .*niter=100", r"adi.f.c:11: loop j: .*\b[xb]\b", "core-hours"):
        assert re.search(pattern, text), pattern


@pytest.mark.parametrize("options, complaint", [
    (("--layout", "99"), "neither a number"), (("--layout", "3x3"), "neither a number"),
    (("--set", "nz=4"), "'nz'"), (("--set", "nx=2.5"), "whole number"),
    (("--set", "nx=-4"), "whole number"), (("--in", "absent.nc"), "absent.nc"),
    (("--search-seconds", "soon"), "needs a number"),
    (("--machine", "absent.json"), "absent.json")])
def test_bad_options_are_refused(tmp_path, options, complaint):
    done = yaolayout("plan", ADI, "--procs", 4, *options, "--html", "page.html", status=1,
                     cwd=tmp_path)
    assert complaint in done.stderr and not done.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize("text, complaint", [
    ('{"latency": 1}', "unknown key"), ('{"node_bandwidth": 0}', "must be a number"),
    ('{"node_bandwidth": "fast"}', "must be a number"), ("[]", "one JSON object"),
    ('{\n"node_bandwidth" 1}', "machine.json:2:"), ("", "machine.json"),
    ('{"format": 2}', "not in format 1")])
def test_bad_machine_files_are_refused(tmp_path, text, complaint):
    file = saved(tmp_path, text, "machine.json")
    assert complaint in yaolayout("plan", ADI, "--machine", file, status=1).stderr


def pinned(folder, *pins):
    lines = "\n".join(f"#pragma yaolayout distribute {pin}" for pin in pins)
    return squares(folder, "ab", f"""{lines}
    for (int t = 0; t < nt; t++) {{
        {INNER} b[i][j] = a[i - 1][j] + a[i][j + 1];
        {INNER} a[i][j] += b[i][j];
    }}""")


def test_pins_hold_in_every_scheme(tmp_path):
    def blocks(*pins):
        return {(name, tuple(phase["grid"][axis] for axis in along))
                for scheme in plan(pinned(tmp_path, *pins), "--procs", 8)["schemes"]
                for phase in scheme["phases"] for name, along in phase["axes"].items()}

    assert blocks("a(*, block)") == {("a", (1, 8)), ("b", (1, 8))}
    assert blocks("a(*, block)", "b(block, *)") == {("a", (1, 8)), ("b", (8, 1))}


def test_a_pin_that_cannot_be_met_is_refused_by_line(tmp_path):
    source = pinned(tmp_path, "a(*, block)", "a(block, *)")
    assert "model.c:4:" in yaolayout("plan", source, "--procs", 8, status=1).stderr


@pytest.mark.parametrize("count, limit", [(40, 2), (400, 30)])
def test_large_programs_plan_quickly(tmp_path, count, limit):
    source, log = many_phases(tmp_path, count, 12), tmp_path / "usage"
    done = run("/usr/bin/time", "-o", log, "-f", "%U %S %M", YAOLAYOUT, "plan", source,
               "--procs", 1024, "--json")
    result = json.loads(done.stdout)
    user, system, kilobytes = map(float, log.read_text().split())
    assert len(result["phases"]) == count
    assert user + system < limit and kilobytes < 1 << 20
    assert result["search"]["exact"] != any(note["kind"] == "search" for note in result["notes"])


def test_a_search_that_runs_out_of_time_says_so_and_still_gives_a_scheme():
    result = plan(ADI, "--procs", 64, "--search-seconds", 0)
    (note,) = (note for note in result["notes"] if note["kind"] == "search")
    assert "limit on its time" in note["text"] and not result["search"]["exact"]
    assert result["schemes"][0]["id"] == "8x8"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("read", [Path.read_text, as_browsed])
def test_the_page_is_self_contained_and_source_stays_text(tmp_path, read):
    hostile = "</pre><script>alert('&amp;')</script>"
    source = saved(tmp_path, f"/* {hostile} */\n{TRANSPOSE.read_text()}", "<img src=x>.c")
    yaolayout("plan", source, "--procs", 16, "--html", tmp_path / "plan.html")
    page = Page(read(tmp_path / "plan.html"))
    assert hostile in page.text and "<img src=x>.c" in page.text and "phase 5" in page.text
    assert not {"script", "img", "link"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert page.tags.count("svg") >= 4


@pytest.mark.parametrize("dialect, expected", [
    ("hpf", ("TEMPLATE YL_T(", "DISTRIBUTE YL_T(", "ALIGN ", "PROCESSORS ")),
    ("fortran-d", ("DECOMPOSITION YL_T(", "DISTRIBUTE YL_T(", "ALIGN ")),
    ("craft", ("SHARED ", "DOSHARED ("))])
@pytest.mark.parametrize("name", ["adi.f.c", "erlebacher.f", "tracer3d.f90"])
def test_directives_are_comments_added_to_the_source(tmp_path, name, dialect, expected):
    source = MODELS / name
    text = yaolayout("plan", source, "--procs", 8, "--emit", dialect).stdout
    is_directive = re.compile(r"\s*(// !|C|!)(HPF|FD|DIR)\$ ").match
    lines = text.splitlines()
    assert [line for line in lines if not is_directive(line)] == source.read_text().splitlines()
    assert all(word in text for word in expected)
    compiler = ("gcc",) if name.endswith(".c") else ("gfortran", "-std=legacy")
    run(*compiler, "-fsyntax-only", saved(tmp_path, text, name), cwd=tmp_path)


def test_directives_show_remaps_dominant_arrays_and_sequential_regions(tmp_path):
    hpf = yaolayout("plan", TRANSPOSE, "--procs", 16, "--emit", "hpf").stdout
    assert re.search(r"REALIGN b\(I, J\) WITH YL_T\(J, I\)\n *for \(int i = 0;", hpf)
    source = squares(tmp_path, "ab", f"""a[0][0] = 1;
        {SQUARE}
            b[j][i] = a[i][j];""")
    craft = yaolayout("plan", source, "--procs", 4, "--emit", "craft").stdout
    assert re.search(r"\$ MASTER\n *a\[0\]\[0\] = 1;\n.*\$ END MASTER\n", craft)
    assert "DOSHARED (i, j) ON b(j, i)" in craft
