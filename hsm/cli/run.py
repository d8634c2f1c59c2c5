"""The recipes as commands of the installed package, which has their scripts in hsm/recipe."""

import os
import signal
import sys

from hsm.experiment.recipe import ROOT, recipe_environment


def run() -> None:
    _start("run.sh")


def align() -> None:
    _start("bin/hsm-align")


def transcribe() -> None:
    _start("bin/hsm-transcribe")


def name_units() -> None:
    _start("bin/hsm-name-units")


def _start(script: str) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and bash would inherit that
    os.execvpe("bash", ["bash", str(ROOT / script), *sys.argv[1:]], recipe_environment())
