"""The estimator plays a few ranks. A simulation, which runs them all, has to agree with it."""

import json

import pytest
from harness import MODELS, yaolayout
from model import Model, find_models

# The link is slow, so that a miscount of its bytes shows.
CLUSTER = {"cores_per_node": 8, "network_bandwidth": 2e9, "node_overlap": 1, "network_overlap": 1}
FEWER_TRIPS = {
    "transposed reads": {"ncycle": 1, "nreverse": 2},  # later, pairs of ranks drift out of step
    "sums that share a link": {"maxit": 10}}  # a plan cannot foresee when it converges


@pytest.mark.parametrize("name, scale, layout", [
    pytest.param("wave3d", 4, "2x8x1", id="a node with one neighbour"),
    pytest.param("spinodal", 8, "4x4", id="a corner with two seams"),
    pytest.param("transpose", 20, "8x2/8x2a2", id="remaps"),
    pytest.param("transpose", 20, "4x4", id="transposed reads"),
    pytest.param("richards", 3, "1x1x16", id="blocks that differ by a cell"),
    pytest.param("poisson_cg", 4, "16x1", id="sums that share a link"),
    pytest.param("lossy", 4, "1x16", id="pipelines in one direction"),
    pytest.param("adi", 8, "4x4", id="pipelines there and back")])
def test_sixteen_simulated_ranks_take_as_long_as_estimated(tmp_path, request, name, scale, layout):
    model, machine = Model(find_models(MODELS)[name], tmp_path), tmp_path / "machine.json"
    machine.write_text(json.dumps(CLUSTER))
    inputs = model.arguments(scale) | FEWER_TRIPS.get(request.node.callspec.id, {})
    done = yaolayout("compare", *model.options, "--in", model.write(inputs),
                     "--machine", machine, "--procs", 16, "--top", 1, "--layout", layout,
                     "--runs", 1, "--on", "simgrid", "--json")
    (scheme,) = (s for s in json.loads(done.stdout)["schemes"] if s["id"] == layout)
    assert scheme["estimated_seconds"] == pytest.approx(scheme["measured_seconds"], rel=0.1)


def test_long_nested_loops_do_not_hide_the_ranks_off_the_diagonal():
    """Each of them fetches a whole block, twice in a pass."""
    done = yaolayout("plan", MODELS / "transpose.f.c", "--procs", 16, "--json", "--set",
                     "n=2048,ncycle=1000,nlocal=1000,nreverse=1000")
    (costs,) = (s["breakdown"] for s in json.loads(done.stdout)["schemes"] if s["id"] == "4x4")
    flights = 1000 * 1000 * 2 * (512 * 512 * 8) / 5e9  # at the default node_bandwidth
    assert flights < costs["fetches"] < 1.5 * flights


def test_extents_that_are_nearly_equal_are_each_cut_evenly():
    """The last rank along J must not get the 16 rows by which ny exceeds nz."""
    done = yaolayout("plan", MODELS / "wave3d.f.c", "--procs", 16, "--json", "--set",
                     "nt=20,nz=49,ny=65,nx=200")
    (costs,) = (s["breakdown"] for s in json.loads(done.stdout)["schemes"] if s["id"] == "2x8x1")
    assert costs["imbalance"] < 0.2 * costs["arithmetic"]


def test_a_remap_that_cuts_the_first_chain_short_gains_nothing_by_it():
    """Nothing but zeros is laid out otherwise, so no such scheme can beat the static one."""
    done = yaolayout("plan", MODELS / "elastic.c", "--procs", 2, "--json", "--set",
                     "nt=12,nz=61,ny=73,nx=85")
    assert "/" not in json.loads(done.stdout)["schemes"][0]["id"]


def test_a_static_layout_can_be_named_though_there_are_too_many_to_list():
    options = ("plan", MODELS / "plankton.f90", "--procs", 256, "--json")
    assert "256x1x1x1" not in [s["id"] for s in json.loads(yaolayout(*options).stdout)["schemes"]]
    assert json.loads(yaolayout(*options, "--layout", "256x1x1x1").stdout)["chosen"] == "256x1x1x1"


def test_one_long_chain_costs_more_than_the_same_operations_side_by_side(tmp_path):
    def arithmetic(chains):
        source, names = tmp_path / "chains.c", [f"x{k}" for k in range(chains)]
        starts = "".join(f"double {name} = a[i] + {k + 1};" for k, name in enumerate(names))
        steps = "".join(f"{names[k % chains]} = {names[k % chains]} * a[i] + {k};"
                        for k in range(64))
        source.write_text("void chains(int n, double a[n]) { for (int i = 0; i < n; i++) {"
                          f"{starts} {steps} a[i] = {' + '.join(names)}; }} }}")
        (scheme,) = json.loads(yaolayout("plan", source, "--json").stdout)["schemes"]
        return scheme["breakdown"]["arithmetic"]

    assert arithmetic(1) > 1.3 * arithmetic(8)
