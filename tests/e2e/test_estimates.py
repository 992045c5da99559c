"""The estimator plays a few ranks. A simulation, which runs them all, has to agree with it."""

import json

import pytest
from harness import MODELS, yaolayout
from model import Model, find_models
from plans import machine, plan, saved

# The link is slow, so that a miscount of its bytes shows.
CLUSTER = {"cores_per_node": 8, "network_bandwidth": 2e9, "node_overlap": 1, "network_overlap": 1}
FAST_NODES = {"cores_per_node": 32, "node_overlap": 1, "network_overlap": 1, "node_bandwidth": 2e10,
              "launch_seconds": 6e-7, "row_seconds": 6e-10, "vector_bytes": 64,
              "operation_seconds": 8e-12, "access_seconds": 5e-12, "shift_seconds": 3e-11,
              "cache_bandwidth": 2e11}
SQUARE = "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++)"
FEWER_TRIPS = {
    "transposed reads": {"ncycle": 1, "nreverse": 2},  # later, pairs of ranks drift out of step
    "sums that share a link": {"maxit": 10}}  # a plan cannot foresee when it converges


def assert_simulated_as_estimated(model, inputs, cluster, ranks, layout):
    done = yaolayout("compare", *model.options, "--in", model.write(inputs), "--machine", cluster,
                     "--procs", ranks, "--top", 1, "--layout", layout, "--runs", 1,
                     "--on", "simgrid", "--json")
    (scheme,) = (s for s in json.loads(done.stdout)["schemes"] if s["id"] == layout)
    assert scheme["estimated_seconds"] == pytest.approx(scheme["measured_seconds"], rel=0.1)


@pytest.mark.parametrize("name, scale, layout", [
    pytest.param("wave3d", 4, "2x8x1", id="a node with one neighbour"),
    pytest.param("spinodal", 8, "4x4", id="a corner with two seams"),
    pytest.param("transpose", 20, "8x2/8x2a2", id="remaps"),
    pytest.param("transpose", 20, "4x4", id="transposed reads"),
    pytest.param("richards", 3, "1x1x16", id="blocks that differ by a cell"),
    pytest.param("plankton", 3, "2x8x1x1", id="a slow rank that finds the link clear"),
    pytest.param("orszag_tang", 4, "4x4x1", id="seams that are copied in turn"),
    pytest.param("poisson_cg", 4, "16x1", id="sums that share a link"),
    pytest.param("lossy", 4, "1x16", id="pipelines in one direction"),
    pytest.param("adi", 8, "4x4", id="pipelines there and back")])
def test_sixteen_simulated_ranks_take_as_long_as_estimated(tmp_path, request, name, scale, layout):
    model = Model(find_models(MODELS)[name], tmp_path)
    inputs = model.arguments(scale) | FEWER_TRIPS.get(request.node.callspec.id, {})
    assert_simulated_as_estimated(model, inputs, machine(tmp_path, **CLUSTER), 16, layout)


def test_light_ranks_that_send_nothing_across_the_link_do_not_clear_it(tmp_path):
    """On 4 x 16 ranks, only the two inner layers of blocks meet across the two nodes."""
    model, cluster = Model(MODELS / "elastic.c", tmp_path), machine(tmp_path, **FAST_NODES)
    assert_simulated_as_estimated(model, model.arguments(5), cluster, 64, "4x16x1")


def test_ranks_with_one_row_or_two_do_not_all_queue_for_the_link_at_once(tmp_path):
    model, cluster = Model(MODELS / "wave3d.f.c", tmp_path), machine(tmp_path, **FAST_NODES)
    assert_simulated_as_estimated(model, model.arguments(7), cluster, 256, "2x64x2")


def costs_of(folder, source, *options, **keys):
    """The chosen scheme's breakdown, on a machine with those keys."""
    path = saved(folder, source) if isinstance(source, str) else source
    planned = plan(path, "--machine", machine(folder, **keys), *options)
    return next(s["breakdown"] for s in planned["schemes"] if s["id"] == planned["chosen"])


def test_long_nested_loops_do_not_hide_the_ranks_off_the_diagonal(tmp_path):
    """Each of them fetches a whole block, twice in a pass."""
    costs = costs_of(tmp_path, MODELS / "transpose.f.c", "--procs", 16, "--layout", "4x4", "--set",
                     "n=2048,ncycle=1000,nlocal=1000,nreverse=1000", node_bandwidth=1e8)
    assert costs["fetches"] == pytest.approx(1000 * 1000 * 2 * (512 * 512 * 8) / 1e8, rel=0.05)


def test_what_follows_a_loop_takes_no_share_of_its_messages(tmp_path):
    source = f"""double f(int nt, int n, double a[n][n], double b[n][n]) {{
        double cost = 0;
        for (int t = 0; t < nt; t++) {{
            {SQUARE} b[j][i] += a[i][j] + a[j][i];
            {SQUARE} a[j][i] = 0.5 * b[j][i];
        }}
        {SQUARE} cost += a[j][i] * b[j][i];
        return cost; }}"""
    costs = costs_of(tmp_path, source, "--procs", 2, "--layout", "2x1a2", "--set", "n=1000,nt=100",
                     node_bandwidth=1e8)
    assert costs["fetches"] == pytest.approx(100 * (500 * 500 * 8) / 1e8, rel=0.05)


@pytest.mark.parametrize("top, bottom, scaling, turns", [
    pytest.param("0", "n - 1", "", 1, id="side by side"),
    pytest.param("n - 1", "0", "", 2, id="each from the other"),
    pytest.param("0", "n - 1", f"s = 0; {SQUARE} s += a[j][i];", 2, id="between sums")])
def test_work_on_two_edges_adds_up_if_one_waits_for_the_other(tmp_path, top, bottom, scaling,
                                                              turns):
    source = f"""#include <math.h>
    void f(int nt, int n, double s, double a[n][n]) {{
        {SQUARE} a[j][i] *= s;
        for (int t = 0; t < nt; t++) {{
            {scaling} for (int i = 0; i < n; i++) a[0][i] = sinh(s * a[{top}][i]);
            {scaling} for (int i = 0; i < n; i++) a[n - 1][i] = sinh(s * a[{bottom}][i]);
        }} }}"""
    costs = costs_of(tmp_path, source, "--procs", 8, "--layout", "8x1", "--set", "n=1000,nt=100",
                     lone_call_seconds=1e-4)
    assert sum(costs.values()) == pytest.approx(turns * 100 * 1000 * 1e-4, rel=0.05)


def test_a_row_crosses_the_link_once_for_each_rank_that_reads_it(tmp_path):
    """Each rank has one row and reads two on either side, so three cross between the two nodes."""
    source = """void f(int m, int n, double a[m][n], double b[m][n]) {
        for (int j = 2; j < m - 2; j++)
            for (int i = 0; i < n; i++) b[j][i] = a[j - 2][i] * a[j + 2][i]; }"""
    costs = costs_of(tmp_path, source, "--procs", 16, "--layout", "16x1", "--set", "m=16,n=1000",
                     cores_per_node=8, network_bandwidth=1e6)
    assert costs["halos"] == pytest.approx(3 * 8000 / 1e6, rel=0.05)


@pytest.mark.parametrize("columns", [64000, 64001])
def test_rows_that_go_one_way_queue_for_the_link_with_even_blocks_or_not(tmp_path, columns):
    source = """void f(int nt, int m, int n, double a[m][n], double b[m][n]) {
        for (int t = 0; t < nt; t++) {
            for (int j = 1; j < m; j++) for (int i = 0; i < n; i++) b[j][i] = a[j][i] + a[j - 1][i];
            for (int j = 1; j < m; j++) for (int i = 0; i < n; i++) a[j][i] = b[j][i] / 2;
        } }"""
    costs = costs_of(tmp_path, source, "--procs", 64, "--layout", "2x32", "--set",
                     f"nt=100,m=64,n={columns}", cores_per_node=32, network_bandwidth=1e8)
    assert costs["halos"] == pytest.approx(100 * columns * 8 / 1e8, rel=0.05)


def test_a_trajectory_that_starts_at_zero_goes_to_memory_too(tmp_path):
    free, dear = (costs_of(tmp_path, MODELS / "jacobi.c", "--job", "gradient", "--control",
                           "screening", "--set", "rows=500,cols=500,trips_25=400",
                           tape_traffic=share, memory_bandwidth=1e10)["memory"] for share in (0, 1))
    assert dear - free == pytest.approx(400 * 500**2 * 8 / 1e10, rel=0.15)


@pytest.mark.parametrize("source, control", [("magnet.f90", "m"), ("lattice.c", "f")])
def test_a_gradient_of_vectors_keeps_its_rows_long(tmp_path, source, control):
    """Gathering the components takes a short row for each cell. That must not shape the tiles of
    the other loops, nor be charged at each step for observations that nobody asked for."""
    forward, gradient = (
        costs_of(tmp_path, MODELS / source, "--entry", source.partition(".")[0], "--control",
                 control, "--job", job, "--set", "nt=8,nx=400,ny=300", row_seconds=1e-3)["overhead"]
        for job in ("forward", "gradient"))
    assert gradient < 10 * forward


def test_a_pipelines_strips_keep_rows_whole_though_they_are_its_longest_loop(tmp_path):
    source = """void f(int nz, int ny, int nx, double a[nz][ny][nx]) {
        for (int k = 1; k < nz; k++) for (int j = 0; j < ny; j++) for (int i = 0; i < nx; i++)
            a[k][j][i] *= a[k - 1][j][i]; }"""
    overhead = costs_of(tmp_path, source, "--procs", 4, "--layout", "4x1x1", "--set",
                        "nz=4000,ny=40,nx=41", row_seconds=1e-3)["overhead"]
    assert overhead < 2 * 1000 * 40 * 1e-3


def test_a_pipeline_that_must_cut_its_rows_takes_fewer_strips_if_rows_are_dear(tmp_path):
    source = """void f(int m, int n, double a[m][n]) {
        for (int j = 1; j < m; j++) for (int i = 0; i < n; i++) a[j][i] *= a[j - 1][i]; }"""
    overhead = costs_of(tmp_path, source, "--procs", 2, "--layout", "2x1", "--set", "m=2000,n=2000",
                        row_seconds=1e-3)["overhead"]
    assert overhead < 2 * 1000 * 1e-3


def test_a_pipelines_strips_fill_the_vectors_that_run_across_its_rows(tmp_path):
    source = """void f(int m, int n, double a[m][n]) {
        for (int j = 0; j < m; j++) for (int i = 1; i < n; i++) a[j][i] /= a[j][i - 1]; }"""
    costs = costs_of(tmp_path, source, "--procs", 2, "--layout", "1x2", "--set", "m=400,n=2000",
                     divide_seconds=1e-6, vector_bytes=64)
    assert costs["overhead"] < 0.01 * costs["arithmetic"]


def test_a_doubling_loop_takes_the_logarithm_of_its_limit(tmp_path):
    def arithmetic(step, limit):
        source = f"""void f(int n, int limit, double a[n]) {{
            for (int k = 1; k < limit; {step}) for (int i = 0; i < n; i++) a[i] *= a[i]; }}"""
        return costs_of(tmp_path, source, "--set", f"n=1000,limit={limit}")["arithmetic"]

    for step, trips in (("k *= 2", 12), ("k <<= 2", 6), ("k = 8 * k", 4)):
        assert arithmetic(step, 4096) == pytest.approx(arithmetic("k++", 1 + trips))


def test_a_mesh_is_assumed_to_update_each_node_in_six_turns():
    assert plan(MODELS / "polygons.c")["assumed"]["last_turn"] == 5


def test_extents_that_are_nearly_equal_are_each_cut_evenly():
    """The last rank along J must not get the 16 rows by which ny exceeds nz."""
    planned = plan(MODELS / "wave3d.f.c", "--procs", 16, "--set", "nt=20,nz=49,ny=65,nx=200")
    (costs,) = (s["breakdown"] for s in planned["schemes"] if s["id"] == "2x8x1")
    assert costs["imbalance"] < 0.2 * costs["arithmetic"]


def test_a_remap_that_cuts_the_first_chain_short_gains_nothing_by_it():
    """Nothing but zeros is laid out otherwise, so no such scheme can beat the static one."""
    planned = plan(MODELS / "elastic.c", "--procs", 2, "--set", "nt=12,nz=61,ny=73,nx=85")
    assert "/" not in planned["schemes"][0]["id"]


def test_no_remap_is_chosen_for_the_traffic_of_the_chains_that_it_cuts(tmp_path):
    """With a small cache, the gradient's long chains seem dear."""
    planned = plan(MODELS / "lattice.c", "--entry", "lattice", "--control", "f", "--procs", 2,
                   "--job", "gradient", "--set", "nt=8,ny=175,nx=331", "--machine",
                   machine(tmp_path, cores_per_node=2, node_cache_bytes=32e6, node_bandwidth=5e10))
    assert "/" not in planned["schemes"][0]["id"]


def test_a_static_layout_can_be_named_though_there_are_too_many_to_list():
    options = (MODELS / "plankton.f90", "--procs", 256)
    assert "256x1x1x1" not in [s["id"] for s in plan(*options)["schemes"]]
    assert plan(*options, "--layout", "256x1x1x1")["chosen"] == "256x1x1x1"


def test_one_long_chain_costs_more_than_the_same_operations_side_by_side(tmp_path):
    def arithmetic(chains):
        source, names = tmp_path / "chains.c", [f"x{k}" for k in range(chains)]
        starts = "".join(f"double {name} = a[i] + {k + 1};" for k, name in enumerate(names))
        steps = "".join(f"{names[k % chains]} = {names[k % chains]} * a[i] + {k};"
                        for k in range(64))
        source.write_text("void chains(int n, double a[n]) { for (int i = 0; i < n; i++) {"
                          f"{starts} {steps} a[i] = {' + '.join(names)}; }} }}")
        (scheme,) = plan(source)["schemes"]
        return scheme["breakdown"]["arithmetic"]

    assert arithmetic(1) > 1.3 * arithmetic(8)


def test_an_output_whose_components_are_gathered_at_the_end_is_priced():
    (scheme,) = plan(MODELS / "lattice.c", "--set", "nt=1,ny=500,nx=500")["schemes"]
    splitting, *_, gathering = (phase["seconds"] for phase in scheme["phases"])
    assert gathering > splitting / 2


def test_what_a_kernel_has_just_written_is_found_in_the_cores_own_cache(tmp_path):
    """The rings of all stages overflow that cache, so each byte leaves it once, not twice."""
    stages, rows, row = 40, 1000, 2048
    names = ["a", *(f"t{k}" for k in range(stages)), "a"]
    loops = "".join(f"for (int j = 0; j < m; j++) for (int i = {k % 2}; i < n; i++)"
                    f"{name}[j][i] = 2 * {names[k]}[j][i];" for k, name in enumerate(names[1:]))
    source = f"""void f(int m, int n, double a[m][n]) {{
        double {", ".join(f"{name}[m][n]" for name in names[1:-1])}; {loops} }}"""
    costs = costs_of(tmp_path, source, "--set", f"m={rows},n={row}", core_cache_bytes=2e5,
                     cache_bandwidth=1e8, gap_bytes=0, node_cache_bytes=1e12)
    assert costs["memory"] == pytest.approx(stages * rows * row * 8 / 1e8, rel=0.25)


def test_a_kernel_that_mostly_computes_hides_nearly_all_its_traffic(tmp_path):
    source = """#include <math.h>
    void f(int n, double a[n]) { for (int i = 0; i < n; i++) a[i] = exp(a[i]); }"""
    light, heavy = (costs_of(tmp_path, source, "--set", "n=10000000", traffic_overlap=0,
                             call_seconds=seconds)["memory"] for seconds in (1e-12, 1e-7))
    assert heavy < light / 20


def test_a_narrow_band_of_each_plane_costs_more_than_the_same_rows_packed(tmp_path):
    source = """void f(int nz, int ny, int nx, double a[nz][ny][nx]) {
        for (int k = 0; k < nz; k++) for (int j = 0; j < 4; j++) for (int i = 0; i < nx; i++)
            a[k][j][i] *= 2; }"""
    packed, apart = (costs_of(tmp_path, source, "--set", f"nz=10000,ny={rows},nx=100",
                              node_cache_bytes=1e6)["memory"] for rows in (4, 40))
    assert apart > 1.5 * packed
