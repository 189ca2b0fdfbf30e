"""ELISE works when it is installed away from its checkout."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation"]


def installed_run(*arguments):
    site = Path("site").absolute()
    environment = os.environ | {"PYTHONPATH": str(site)}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [site / "bin" / "elise", "run", "two-drifts", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_a_wheel_runs_and_compiles_only_once():
    subprocess.run([*PIP, "wheel", *ALONE, CHECKOUT], check=True)
    subprocess.run([*PIP, "install", *ALONE, "--target", "site", *Path().glob("*.whl")], check=True)

    first, second = installed_run(), installed_run()

    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr
    assert first.stdout.replace("Run 1", "Run 2") == second.stdout
    assert list(Path("site/elise").rglob("*.nbi"))
    assert Path("site/elise/py.typed").exists()


def test_an_install_from_a_git_url_runs():
    subprocess.run(
        [*PIP, "install", *ALONE, "--target", "site", f"git+{CHECKOUT.as_uri()}"], check=True
    )

    assert "of 9,000 examples" in installed_run("--set", "learner.name=majority").stdout
    assert Path("site/elise/universes/u3.toml").exists()
