"""Runs each Check program, so that one command runs and counts all the tests."""

import subprocess
from pathlib import Path

import pytest
from harness import ENVIRONMENT, ROOT, YAOLAYOUT

PROGRAMS = sorted(source.stem for source in Path(__file__).parent.glob("*_test.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name):
    program = YAOLAYOUT.parent / "tests" / "unit" / name
    settings = {**ENVIRONMENT, "CK_TIMEOUT_MULTIPLIER": "10"}
    done = subprocess.run([program], cwd=ROOT, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
