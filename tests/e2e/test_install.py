"""`make install`, used away from the checkout."""

from harness import MODELS, ROOT, YAOLAYOUT, run


def test_the_installed_tool_its_manual_and_its_completion(tmp_path):
    prefix = tmp_path / "my prefix"
    run("make", "--old-file=all", "install", f"PREFIX={prefix}", f"BUILD={YAOLAYOUT.parent}",
        cwd=ROOT, MAKEFLAGS="")
    tool = prefix / "bin" / "yaolayout"
    run(tool, "build", MODELS / "upwind.c", cwd=tmp_path)
    assert (tmp_path / "upwind.yao" / "upwind").exists()
    assert r"\-\-control" in (prefix / "share/man/man1/yaolayout.1").read_text()

    def completions(*words):
        script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                    _yaolayout "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        return run("bash", "-c", script, prefix / "share/bash-completion/completions/yaolayout",
                   tool, *words).stdout.split()

    assert completions("c") == ["check", "compare", "calibrate"]
    assert completions("build", "--no") == ["--no-compile"]
    assert completions("plan", "--job", "g") == ["gradient"]
