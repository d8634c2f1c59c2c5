"""Fixtures for every test: the tools on PATH, the shared corpora and outside programs."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from selenium import webdriver

from hsm.cli.base import tool_named  # also caps the threads of numpy and torch, as in a tool
from hsm.errors import HsmError
from hsm.frontends.weights import WHISPER_BASE
from tests.projects import mboshi_utterances

ROOT = Path(__file__).resolve().parents[1]

os.environ["HSM_PYTHON"] = sys.executable
os.environ["PATH"] = f"{ROOT / 'bin'}{os.pathsep}{os.environ['PATH']}"

# A test run started with & or nohup ignores these, and so would the tools that tests interrupt.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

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


@pytest.fixture(scope="session")
def encoder():
    """The folder of the default prior's encoder, from the hub."""
    try:
        return WHISPER_BASE.fetch(None)
    except HsmError:
        require(False, "openai/whisper-base from the Hugging Face hub")


@pytest.fixture(scope="session")
def mboshi(corpora):
    return mboshi_utterances(corpora)


@pytest.fixture(scope="session")
def browser():
    require_program("chromium")
    require_program("chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as one:
        yield one


@pytest.fixture
def tool(caplog, monkeypatch):
    """Run `hsm-verb-noun` in this process, which spares its start-up; returns what it logged."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(name, *arguments, status=0):
        command = tool_named(name)
        caplog.clear()
        with pytest.raises(SystemExit) as stopped:
            command(list(map(str, arguments)))
        assert (stopped.value.code or 0) == status, caplog.text
        return "\n".join(caplog.messages)

    return call


@pytest.fixture
def refusal(tool):
    """As `error_of`, in this process."""

    def call(name, *arguments, status=1):
        (line,) = tool(name, *arguments, status=status).splitlines()
        return line

    return call


@pytest.fixture
def small_disk(tmp_path):
    """A folder on a file system of 4 MB."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    require(not subprocess.run(mount, capture_output=True).returncode, "the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    """Some seconds of synthetic speech in each language. Not to be changed."""
    folder = tmp_path_factory.mktemp("corpus")
    run("hsm-make-demo", "--scale", 0.05, folder)
    return folder
