import os
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference outputs beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data and reference outputs in ../shared")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report
