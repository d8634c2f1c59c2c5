import os
import signal
import sys
from pathlib import Path


def run() -> None:
    """hsm-run is run.sh, with this Python. A wheel carries the scripts in hsm/recipe."""
    package = Path(__file__).parents[1]
    root = package / "recipe" if (package / "recipe").is_dir() else package.parent
    os.environ["HSM_PYTHON"] = sys.executable
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and bash would inherit that
    os.execvp("bash", ["bash", str(root / "run.sh"), *sys.argv[1:]])
