import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("CHOICESCOPE_SHARED", Path(__file__).parents[2] / "shared"))


def pytest_addoption(parser):
    parser.addoption(
        "--site", action="store_true", help="run the browser tests on the static site instead"
    )


def outside(folder):
    if not (SHARED / folder).is_dir():
        pytest.skip(f"needs ../shared/{folder}, which is not part of the project")
    return SHARED / folder


@pytest.fixture(autouse=True)
def no_page_fails(caplog):
    """A page logs its faults and carries on, which would hide them from a test."""
    yield
    assert not [r for r in caplog.get_records("call") if r.name == "choicescope_app.state"]


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    return outside("data")


@pytest.fixture(scope="session")
def expected():
    """The folder of values from an independent implementation."""
    return outside("expected")
