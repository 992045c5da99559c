"""The paper's analysis, as `plan` shows it, and the refusals."""

import json
import re

import pytest
from projects import SAMPLES, Project


def graph_of(project):
    graph = json.loads(project.tool("plan", "--json").stdout)["graph"]
    return ([(edge["from"], edge["to"]) for edge in graph["edges"] if edge["critical"]],
            [(nest["kind"], nest["modules"]) for nest in graph["nests"]])


def test_figure_1_has_one_critical_edge(tmp_path):
    project = Project(SAMPLES / "figure1", tmp_path)
    assert graph_of(project) == ([("F4", "F2")],
                                 [("parallel", ["F1", "F3"]), ("serial", ["F2", "F4"])])
    printed = project.tool("plan").stdout
    assert "critical edge: F4 -> F2 at i+1 j t (figure1.d:15)" in printed
    assert "nest 1 of T, parallel: YA1 YA2 F1 F3" in printed


def test_figure_3s_climbing_j_is_not_coherent(tmp_path):
    done = Project(SAMPLES / "figure1", tmp_path).edit("figure1.d", "YB2", "YA2").tool(
        "plan", status=1)
    assert "figure1.d:18:1: error: the order is not coherent" in done.stderr
    assert "'F4' reads 'F2' at i j+1 t, but YA2 on line 22" in done.stderr


@pytest.mark.parametrize("is_derived", [False, True])
def test_marine_acoustics_has_the_papers_nests(tmp_path, is_derived):
    project = Project(SAMPLES / "acoustics", tmp_path)
    if is_derived:
        text = (project.folder / "acoustics.d").read_text()
        project.edit("acoustics.d", text[text.index("order modinspace"):], "")
    nests = graph_of(project)[1]
    assert [(kind, sorted(modules)) for kind, modules in nests] == [
        ("parallel", ["B", "Bet", "C", "Gam", "Index"]), ("serial", ["Psi", "R", "Xt"]),
        ("parallel", ["Psifd"])]
    assert is_derived or nests[0][1] == ["Index", "B", "C", "Gam", "Bet"]


@pytest.mark.parametrize("old, new, message", [
    ("traj T", "/* T */ traj T", "3:1: .*'/\\* \\*/' comments"),
    ("traj T", "option O_AUTODF\ntraj T", "3:8: .*the option O_AUTODF is not supported"),
    ("space S", "opera H H 3 T\nspace S", "4:1: .*'opera' is not supported"),
    *[("tempo target", f"tempo {word}", f"6:41: .*the attribute '{word}' is not supported")
      for word in ("hidjac", "autonet", "netward", "spec", "inter")],
    ("tempo target", "tempo target 1 3", "6:48: .*a time window on 'target'"),
    ("j-1 t-1", "j-1 3", "11:29: .*the absolute time '3'"),
    ("j-1 t-1", "j-1 t-2", "11:29: .*'t-2' reaches before the first level"),
    ("j-1 t-1", "j-1", "11:25: .*'F1' is tempo, so a time"),
    ("ctin F2 1 from F1 1 i   j+1", "ctin F2 1..4 from F1 1 1..2 1..2", "12:29: .*a second range"),
    ("F2 1 from F1 1 i   j+1", "F2 1 from F1 1 i 17", "12:23: .*from 1 to 16, not '17'"),
    ("F2 1 from F1 1", "F2 1..2 from F1 1", "12:1: .*2 inputs to 1 value"),
    ("F2 2 from F3", "F2 1 from F3", "13:1: .*input 1 of 'F2' is connected already, on line 12"),
    ("F2 2 from F3", "F2 2 from F5", "13:16: .*there is no module 'F5'"),
    ("ctin F3 1", "# ctin F3 1", "8:1: .*nothing feeds input 1 of 'F3'"),
    ("F2 F4 forder", "F2 F4 order YA1", "22:35: .*axis 1 is looped over twice"),
    ("F2 F4 forder", "F2 forder F4", "22:33: .*'F4' has 16 points on axis 2"),
    ("F1 1 i   j-1 t-1", "F2 1 i j t", "11:1: .*'F1' reads 'F2'.*runs after it"),
    ("T S forder", "T S", "24:21: .*the file ends where 'forder' should follow"),
    ("space S M 20", "space S M 2x", "4:11: .*a size must be a whole number"),
    ("modul F4", "modul G4", "15:16: .*there is no module 'F4'"),
])
def test_a_malformed_description_gets_its_line_and_cause(tmp_path, old, new, message):
    project = Project(SAMPLES / "figure1", tmp_path).edit("figure1.d", old, new)
    assert re.match(f"figure1.d:{message}", project.tool("build", status=1).stderr)
    assert not (project.folder / "figure1.yao").exists()


@pytest.mark.parametrize("new, message", [
    ("forward(YREAL a) { YS1 = a; }", "F4.h:1:.*takes 1 arguments, and figure1.d:9 gives 'F4' 2"),
    ("\nforward(YREAL a, YREAL b) { YS2 = a; }", "F4.h:2:.*undeclared identifier 'YS2'"),
    ("\nforward(YREAL a, YREAL b) { static int n; YS1 = n++; }", "F4.h:2:.*a static local"),
    ("\nforward(YREAL a, YREAL b) { YS1 = a * rand(); }", "F4.h:2:.*a module calls 'rand'"),
])
def test_a_malformed_header_gets_its_line_and_cause(tmp_path, new, message):
    project = Project(SAMPLES / "figure1", tmp_path)
    (project.folder / "F4.h").write_text(new)
    assert re.match(message, project.tool("build", status=1).stderr)


def test_a_subscript_outside_a_modules_array_is_reported(tmp_path):
    body = "int t[32];\nfor (int n = 0; n < 33; n++) t[n] = n < b;\nYS1 = t[3];"
    project = Project(SAMPLES / "figure1", tmp_path).edit("F4.h", "YS1 = a * b;", body)
    assert "F4.h:2: out of bounds: t[32] is outside its 32 elements" in project.tool("plan").stdout


def test_a_model_of_one_point_keeps_its_time_loop(tmp_path):
    project = Project(SAMPLES / "figure1", tmp_path).edit("figure1.d", "20 16", "1 1")
    project.edit("figure1.d", "ctin F1 1 from F1 1 i   j-1 t-1",
                 "modul P space S noward output 1 tempo\nctin F1 1 from P 1 i j t")
    assert json.loads(project.tool("plan", "--json").stdout)["notes"] == []


def test_files_are_read_as_people_save_them(tmp_path):
    project = Project(SAMPLES / "figure1", tmp_path)
    clean = graph_of(project)
    for path in project.folder.iterdir():
        text = path.read_bytes().rstrip().replace(b"\n", b" // caf\xe9\r\n").replace(b"  ", b"\t")
        path.write_bytes(b"\xef\xbb\xbf" + text)
    assert graph_of(project) == clean
