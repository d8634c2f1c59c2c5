import os
import signal
import sys

from hsm.experiment.recipe import ROOT


def run() -> None:
    """hsm-run is run.sh, with this Python. A wheel carries the scripts in hsm/recipe."""
    os.environ["HSM_PYTHON"] = sys.executable
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and bash would inherit that
    os.execvp("bash", ["bash", str(ROOT / "run.sh"), *sys.argv[1:]])
