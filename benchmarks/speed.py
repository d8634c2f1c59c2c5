"""Time every tool and the recipe on four sizes of data, and the main passes beside their peers.

Usage: bin/python-hsm -m benchmarks.speed DATA FOLDER [PART ...]

DATA is a transcribed data directory of 16 kHz WAV files, of some hours. The parts are peers,
shapes, help and tools; by default all. They need Kaldi on PATH, and hsm's extra `dev`.
"""

import sys
from pathlib import Path

from benchmarks import every_tool, passes
from benchmarks.workload import Workload

PARTS = {
    "peers": passes.beside_peers,
    "shapes": passes.other_shapes,
    "help": every_tool.time_help,
    "tools": every_tool.time_tools,
}

if __name__ == "__main__":
    if len(sys.argv) < 3 or set(sys.argv[3:]) - PARTS.keys():
        sys.exit(__doc__)
    workload = Workload(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
    for part in sys.argv[3:] or PARTS:
        PARTS[part](workload)
