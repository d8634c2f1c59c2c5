"""A command for any launcher in Kaldi's convention, such that its words arrive as they stand."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from hsm.errors import HsmError

_OPTIONS = ("--mem", "--gpu", "--max-jobs-run", "--num-threads")
_PASSED_ON = ("PATH", "PYTHONPATH", "HSM_PYTHON", "NUMBA_CACHE_DIR")
# Launchers rewrite JOB, and Kaldi's expand a command in a here-document.
_SPECIAL = re.compile(rb"[^A-Za-z0-9_./:,+@%=-]|(?<=J)O(?=B)")
_PLAIN_PATH = re.compile("[A-Za-z0-9_./+@=\x80-\U0010ffff-]*")


def launcher_command(cmd: str, arguments: Sequence[str]) -> list[str]:
    """`arguments` are options, NJ, LOG_PREFIX and a command, in which {job} is the job's number."""
    launcher, options, words = cmd.split(), {}, list(arguments)
    while words[0] in _OPTIONS:
        options[words[0]], words = words[1], words[2:]
    count, log_prefix, *command = words
    log_prefix = f"./{log_prefix}" if log_prefix.startswith("-") else log_prefix
    set_up = []
    if not any(Path(word).name == "hsm-launch" for word in launcher):
        log_prefix = _safe_for_kaldi(Path(launcher[0]).name, log_prefix)
        # Other launchers do not cap threads, and pass on little of the environment.
        passed = [f"{name}={_encoded(value)}" for name in _PASSED_ON if (value := os.getenv(name))]
        set_up = ["export", f"OMP_NUM_THREADS={options.get('--num-threads', 1)}", *passed, ";"]
    variable = "JOB"
    while variable in log_prefix:
        variable += "X"
    literal = [variable.join(map(_encoded, word.split("{job}"))) or "''" for word in command]
    flags = [word for pair in options.items() if pair != ("--gpu", "0") for word in pair]
    return [
        *launcher,
        *flags,
        f"{variable}=1:{count}",
        f"{log_prefix}.{variable}.log",
        *set_up,
        "exec",
        *literal,
    ]


def _encoded(text: str) -> str:
    """A bash word that means `text`, and holds no white space."""
    hidden, count = _SPECIAL.subn(lambda found: rb"\x%02x" % ord(found[0]), os.fsencode(text))
    # A last letter could make JOB with the next piece's first.
    return f"$'{hidden.decode()}'" if count or text.endswith(("J", "JO")) else text


def _safe_for_kaldi(launcher: str, log_prefix: str) -> str:
    """Those paste the log's path, and on a cluster the working directory, into shell commands."""
    here = Path.cwd()
    if not _PLAIN_PATH.fullmatch(log_prefix) and Path(log_prefix).resolve().is_relative_to(here):
        log_prefix = f"./{Path(log_prefix).resolve().relative_to(here)}"
    for path in (log_prefix, "" if launcher == "run.pl" else str(here)):
        if not _PLAIN_PATH.fullmatch(path):
            raise HsmError(
                f"{path.removeprefix('./')}: {launcher} cannot take spaces or punctuation in this "
                "path; choose a plainer one, or use hsm-launch"
            )
    return log_prefix
