"""Fixtures for every test: the tools on PATH, the shared corpora and outside programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

os.environ["HSM_PYTHON"] = sys.executable
os.environ["PATH"] = f"{ROOT / 'bin'}{os.pathsep}{os.environ['PATH']}"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def require(available, what):
    """Skip for users who lack something; in CI, fail."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def require_program(name):
    require(shutil.which(name), f"{name} on PATH")


def run(*arguments, status=0, **options):
    """Run a command from the project's root and check its exit status (None: any failure)."""
    options.setdefault("cwd", ROOT)
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    assert done.returncode != 0 if status is None else done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def error_of(*arguments, **options):
    """The one line with which a tool refuses its input."""
    lines = run(*arguments, status=None, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


@pytest.fixture(scope="session")
def corpora():
    folder = ROOT.parent / "shared" / "corpora"
    require(folder.is_dir(), "../shared/corpora")
    return folder
