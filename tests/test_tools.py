"""What holds for every tool: help, one-line errors, whole outputs, and what it imports."""

import ast
import graphlib
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest

from hsm.cli.main import INTERNAL, JOBS
from hsm.version import VERSION
from tests.builders import random_features, random_model, save_features
from tests.cluster.daemons import wait_until
from tests.conftest import ROOT, error_of, run

TOOLS = sorted(path.name.removeprefix("hsm-") for path in ROOT.glob("bin/hsm-*"))
RECIPES = ("run", "align", "transcribe", "name-units")
PYTHON_TOOLS = [name for name in TOOLS if name not in RECIPES]
# A part of the package imports only from the lines above its own, as docs/architecture.md shows.
LAYERS = [
    "version progress errors format1 grouping",
    "io compiled device extras",
    "lanes acoustic data annotations descent jobs settings",
    "stats features corpora spelling",
    "frontends update recordings",
    "model",
    "inference classifier names",
    "recognition baselines scoring hints numbering api alignment phonetics search",
    "drafting",
    "experiment",
    "project",
    "report __init__",
    "cli",
]


def imports_by_module():
    found = {}
    for path in ROOT.glob("hsm/**/*.py"):
        names = found[".".join(path.relative_to(ROOT).with_suffix("").parts)] = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.update([node.module, *(f"{node.module}.{one.name}" for one in node.names)])
    return found


@pytest.fixture
def job(tmp_path):
    """The first two arguments of hsm-acc-stats and hsm-decode."""
    random_model().save(tmp_path / "0.mdl")
    return tmp_path / "0.mdl", save_features(tmp_path / "feats.ark", random_features())


def test_every_tool_is_executable_and_installed():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert sorted(" ".join([*JOBS.values(), INTERNAL]).split()) == TOOLS
    assert scripts.pop("hsm") == "hsm.cli.main:main"
    assert {f"hsm-{name}" for name in TOOLS if name not in INTERNAL.split()} <= set(scripts)
    for script, entry in scripts.items():
        name = script.removeprefix("hsm-")
        function = name.replace("-", "_")
        assert entry == f"hsm.cli.{'run' if name in RECIPES else function}:{function}"
        assert os.access(ROOT / "bin" / script, os.X_OK)
    for name in PYTHON_TOOLS:
        assert f" hsm.cli {name} " in (ROOT / f"bin/hsm-{name}").read_text()


@pytest.mark.parametrize("name", PYTHON_TOOLS)
def test_help_has_an_example_and_misuse_gets_one_line(name, tool, refusal, capsys):
    tool(name, "--help")
    assert re.search(rf"Example:\n.*hsm-{name}\b", capsys.readouterr().out)
    assert f"hsm-{name} --help" in refusal(name, "--no-such-option", status=2)


@pytest.mark.parametrize(
    "script",
    ["run.sh", *(f"bin/hsm-{one}" for one in RECIPES[1:]), *sorted(ROOT.glob("steps/*.sh"))],
    ids=os.path.basename,
)
def test_scripts_have_help_and_refuse_unknown_options(script):
    assert "e.g.:" in run(ROOT / script, "--help").stdout
    assert "unknown option --nope" in error_of(ROOT / script, "--nope", "1")


def test_imports_point_one_way():
    imports = imports_by_module()
    layer = {part: number for number, line in enumerate(LAYERS) for part in line.split()}
    assert "click" in imports["hsm.cli.base"] and "kaldiio" in imports["hsm.io.archive"]
    for module, names in imports.items():
        if not module.startswith("hsm.cli."):
            assert not names & {"click"}, module
        assert "kaldiio" not in names or module == "hsm.io.archive"
        assert "pickle" not in names or module == "hsm.frontends.checkpoints", module
        part, *used = (name.split(".")[1] for name in [module, *names] if name.startswith("hsm."))
        assert all(one == part or layer[one] < layer[part] for one in used), module
    graphlib.TopologicalSorter(imports).prepare()  # raises on a cycle


def modules_after(code, *arguments):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    return set(run(sys.executable, "-c", f"{report}; {code}", *arguments).stdout.split())


def test_help_imports_nothing_heavy():
    code = "; ".join(f"import hsm.cli.{name.replace('-', '_')}" for name in PYTHON_TOOLS)
    assert modules_after(code) & {"click", "numpy", "torch"} == {"click"}


@pytest.mark.parametrize("name", ["acc-stats", "decode"])
def test_the_e_step_never_imports_torch(name, job, tmp_path):
    modules = modules_after("import hsm.cli.__main__", name, *job, tmp_path / "out")
    assert modules & {"numba", "torch", "scipy.special"} == {"numba"}


def test_bad_input_gets_one_line_and_leaves_the_old_output(job, tmp_path):
    archive, out = tmp_path / "feats.ark", tmp_path / "out/units.ctm"
    run("hsm-decode", *job, out)
    before = out.read_bytes()
    archive.write_bytes(archive.read_bytes()[:-5])
    assert error_of("hsm-decode", *job, out) == (
        f"hsm-decode: {archive}: utt2: the record is truncated"
    )
    assert list(out.parent.iterdir()) == [out] and out.read_bytes() == before


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_stopped_tool_leaves_no_half_of_an_output(job, tmp_path, how):
    out = tmp_path / "out/units.ctm"
    with subprocess.Popen(["hsm-decode", job[0], "ark:-", out], stdin=subprocess.PIPE) as process:
        wait_until(lambda: list(tmp_path.glob("out/.*")), "the output to be opened")
        process.send_signal(how)
        assert process.wait()
    assert not out.exists()
    assert how == signal.SIGKILL or not list(out.parent.iterdir())


def test_a_full_disk_leaves_an_archive_and_its_scp_as_they_were(
    small_disk, tmp_path, tool, refusal
):
    features = random_features(0, [50] * 200, 13)
    few = save_features(tmp_path / "few.ark", {"utt0": features["utt0"]})
    many = save_features(tmp_path / "many.ark", features)
    out = f"ark,scp:{tmp_path}/cmvn.ark,{small_disk}/cmvn.scp"
    tool("compute-cmvn", few, out)
    before = (tmp_path / "cmvn.ark").read_bytes(), (small_disk / "cmvn.scp").read_bytes()
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    for source in (many, save_features(tmp_path / "two.ark", random_features(1, (9, 9), 13))):
        assert f"{small_disk}/cmvn.scp: cannot write: No space" in refusal(
            "compute-cmvn", source, out
        )
        assert before == (
            (tmp_path / "cmvn.ark").read_bytes(),
            (small_disk / "cmvn.scp").read_bytes(),
        )
    assert sorted(path.name for path in small_disk.iterdir()) == ["cmvn.scp", "filler"]


@pytest.mark.parametrize(("asked", "threads"), [({}, 1), ({"OMP_NUM_THREADS": "2"}, 2)])
def test_threads_are_capped(asked, threads):
    env = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    code = "import hsm.cli, numpy, threadpoolctl as t; print(t.threadpool_info()[0]['num_threads'])"
    found = int(run(sys.executable, "-c", code, env=env | asked).stdout)
    assert found == min(threads, os.cpu_count())


def test_jobs_on_a_read_only_install_compile_once(job, tmp_path):
    # A file in place of each __pycache__ stops root too from writing there.
    install = tmp_path / "install"
    shutil.copytree(ROOT / "hsm", install / "hsm", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(install.glob("**/__init__.py")):
        package.with_name("__pycache__").touch()
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    env |= {"NUMBA_DEBUG_CACHE": "1"}

    def command(number):
        return [sys.executable, "-m", "hsm.cli", "acc-stats", *job, tmp_path / f"{number}.stats"]

    def home(folder):
        return env | {"HOME": str(folder), "XDG_CACHE_HOME": str(folder)}

    assert "set NUMBA_CACHE_DIR" in error_of(*command(0), cwd=install, env=home(job[0]))
    options = {"cwd": install, "env": home(tmp_path), "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen(command(number), **options) for number in range(4)]
    said = "".join(one.communicate()[0] for one in jobs)
    assert [one.returncode for one in jobs] == [0] * 4
    saved = re.findall(r"data saved to (.*)", said)
    assert len(saved) == len(set(saved)) > 0
    assert said.count("data loaded from") == 3 * len(saved)
    assert len({path.read_bytes() for path in tmp_path.glob("*.stats")}) == 1


def test_hsm_lists_the_tools_by_job_and_runs_them(job):
    listing = run("hsm", "--help").stdout
    assert "Work on recordings:\n  hsm-run " in listing and "hsm-serve" not in listing
    assert "hsm-serve" in run("hsm", "--all").stdout
    assert run("hsm", "--version").stdout == f"hsm {VERSION}\n"
    assert run("hsm", "describe-model", job[0]).stdout.startswith("# 2 units")
    assert "did you mean score?" in error_of("hsm", "scroe")


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    script = "echo progress: 50%; sleep 1.2"
    command = "hsm-launch", "JOB=1:1", tmp_path / "decode.JOB.log", "bash", "-c", script
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert re.search(r"decoding: +50%\|.*\| 00:0\d left", os.read(screen, 9999).decode())
    assert run(*command).stderr == ""
