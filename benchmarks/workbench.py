"""How long a linguist waits, on the project that `benchmarks.long_recordings ten-hours` leaves.

Usage: python-hsm -m benchmarks.workbench EXP
"""

import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from benchmarks.timing import ROOT, measure, print_heading, print_row
from hsm.project.project import Project


def time_calls(address: str, recording: str, start: float) -> None:
    def call(name: str, *values: object) -> bytes:
        headers, began = {"Origin": "/".join(address.split("/")[:3])}, time.monotonic()
        request = urllib.request.Request(address + name, json.dumps(values).encode(), headers)
        with urllib.request.urlopen(request) as response:
            answer = response.read()
        print_row(f"The page's call `{name}`", f"{time.monotonic() - began:.2f}", "")
        return answer

    unit = json.loads(call("summary"))["units"][0]["name"]
    call("recordings")
    call("tokens", unit, 0, True)
    call("outline", recording, 3600)
    call("tiers", recording, start, start + 5)
    call("sound", recording, start, start + 5)
    call("measures")
    for _ in range(2):  # the first may wait for the index
        call("search", recording, start + 0.5, start + 1)


def main(exp: Path, scratch: Path) -> None:
    last = list(Project(exp).target.data.utterances.values())[-1]
    (scratch / "queries").write_text(f"word {last.recording} {last.start + 0.5} {last.start + 1}\n")
    (scratch / "names").write_text("")
    print_heading("", "Wall s", "Peak MB")
    for tool, argument in ("search", "queries"), ("measure", "table.csv"), ("name-units", "names"):
        cost = measure(ROOT / f"bin/hsm-{tool}", exp, scratch / argument)
        print_row(f"`hsm-{tool}`", f"{cost.wall:.1f}", f"{cost.peak / 1e6:.0f}")
    began, command = time.monotonic(), [ROOT / "bin/hsm-browse", exp]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        address = server.stdout.readline().strip()
        print_row("`hsm-browse`, until it answers", f"{time.monotonic() - began:.1f}", "")
        try:
            time_calls(address, last.recording, last.start)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
