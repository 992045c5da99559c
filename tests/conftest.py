from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "model", "verdicts")


def pytest_addoption(parser):
    parser.addoption("--models", type=Path, default=Path(__file__).parent / "models",
                     help="the folder of models that test_models.py takes")
    parser.addoption("--scale", type=int, default=1, help="how much to enlarge their grids")
