"""Kill the recipe with SIGKILL at random moments, and check that it ends with the same units.

Usage: python -m benchmarks.kill_and_resume FOLDER [KILLS]
"""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def tiny_recipe(corpus: Path, exp: Path, model: str) -> list[str]:
    """run.sh with the tests' settings, on a corpus made by hsm-make-demo."""
    command = [ROOT / "run.sh", "--config", ROOT / "tests/tiny.conf", "--model", model, "--nj", "1"]
    if model != "hmm":
        command += ["--sources", f"{corpus}/sources/spanish {corpus}/sources/swahili"]
        command += ["--front-end", "network", "--merge-threshold", "0.3"]
    command += ["--target", corpus / "target", "--ref", corpus / "target/phones.ctm", "--exp", exp]
    return list(map(str, command))


def run_or_kill(
    command: Sequence[str], exp: Path, seconds: float | None, group: bool
) -> str | None:
    """The stage at which the run, or its whole process group, was killed; None if it finished."""
    log = exp.with_name(f"{exp.name}.log")
    with log.open("a") as stream:
        process = subprocess.Popen(command, stdout=stream, stderr=stream, start_new_session=True)
    try:
        status = process.wait(seconds)
    except subprocess.TimeoutExpired:
        (os.killpg if group else os.kill)(process.pid, signal.SIGKILL)
        process.wait()
        return next((f"stage {one.stem}" for one in exp.glob("stages/*.started")), "no stage")
    if status:
        raise RuntimeError(f"the run failed:\n{log.read_text()}")
    return None


def main(folder: Path, wanted: int) -> None:
    corpus, undisturbed = folder / "corpus", folder / "undisturbed"
    folder.mkdir(parents=True)
    subprocess.run([ROOT / "bin/hsm-make-demo", "--scale", "0.05", corpus], check=True)
    run_or_kill(
        tiny_recipe(corpus, folder / "warm", "hmm"), folder / "warm", None, True
    )  # compiles
    started = time.monotonic()
    run_or_kill(tiny_recipe(corpus, undisturbed, "hshmm"), undisturbed, None, True)
    longest = (time.monotonic() - started) / 4

    moments = random.Random(0)
    kills: Counter[tuple[str, str]] = Counter()
    runs = 0
    while kills.total() < wanted:
        runs += 1
        exp = folder / f"killed{runs}"
        while True:
            group = moments.random() < 0.7
            seconds = moments.uniform(0, longest) if kills.total() < wanted else None
            stage = run_or_kill(tiny_recipe(corpus, exp, "hshmm"), exp, seconds, group)
            if stage is None:
                break
            kills[stage, "the group" if group else "run.sh alone"] += 1
        for name in ("units.ctm", "final.mdl", "prior.mdl"):
            if (exp / name).read_bytes() != (undisturbed / name).read_bytes():
                sys.exit(f"{exp / name} differs from the undisturbed run's")
        print(f"run {runs} is identical; {kills.total()} kills so far", flush=True)
    for (stage, victim), count in sorted(kills.items()):
        print(f"{stage}, {victim}: {count}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).absolute(), int(sys.argv[2]) if sys.argv[2:] else 50)
