"""The recipes' time beside an earlier release's, and what a second job gains.

Usage: bin/python-hsm -m benchmarks.release OLD DATA WORK [PART ...]

OLD is a checkout of release 0.2.0, and DATA a transcribed data directory of some hours. The parts
are recipes, passes, short, align and jobs; by default all. They use what `recipes` leaves.
"""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import (
    ROOT,
    Cost,
    lengths_of,
    measure,
    print_heading,
    print_row,
    seconds_of_g,
)
from hsm.data.directory import DataDirectory
from hsm.data.split import durations, spread_subset

_PRIORS = "light", "encoder"


class Comparison:
    def __init__(self, old: Path, data: Path, work: Path) -> None:
        self._old, self._data, self._work = old, data, work
        self._one_job: dict[str, Cost] = {}

    def _run(self, name: str, *options: object, old: bool = False, jobs: int = 1) -> Cost:
        """In a folder of its own, so that it has no neighbour's features."""
        shutil.rmtree(self._work / name, ignore_errors=True)
        root = self._old if old else ROOT
        own = {"PYTHONPATH": str(root), "PATH": f"{root}/bin:{os.environ['PATH']}"}
        exp = self._work / name / "exp"
        return measure(root / "run.sh", "--nj", jobs, "--exp", exp, *options, env=os.environ | own)

    def _part(self, name: str, seconds: float) -> Path:
        data = DataDirectory.load(self._data, transcribed=True)
        kept = {key: data.utterances[key] for key in spread_subset(durations(data), seconds)}
        recordings = {one.recording: data.recordings[one.recording] for one in kept.values()}
        replace(data, recordings=recordings, utterances=kept).save(self._work / name)
        return self._work / name

    def recipes(self) -> None:
        old = self._run("old", "--target", self._data, old=True).seconds
        for prior in _PRIORS:
            cost = self._one_job[prior] = self._run(prior, "--target", self._data, "--prior", prior)
            _row(f"Audio to report, {prior} ({cost.peak / 1e6:.0f} MB)", cost.seconds, old)

    def passes(self) -> None:
        exp, out = self._work / "light/exp", self._work / "out"
        g = seconds_of_g(lengths_of(exp / "data/target"))
        for tool in ("hsm-acc-stats", "hsm-decode"):
            inputs = exp / "final.mdl", f"scp:{exp}/data/target/feats.scp"
            _row(
                f"`{tool}`, beside G", min(measure(tool, *inputs, out).seconds for _ in range(3)), g
            )

    def short(self) -> None:
        folder = self._work / "short"
        folder.mkdir(exist_ok=True)
        shutil.copy(next(iter(DataDirectory.load(self._data).recordings.values())), folder)

        def best(name: str) -> float:
            options = "--target", folder, "--trained", self._work / name / "exp/final.mdl"
            return min(self._run("applied", *options, old=name == "old").seconds for _ in range(3))

        old = best("old")
        for prior in _PRIORS:
            _row(f"`--trained` on one short file, {prior}", best(prior), old)

    def align(self) -> None:
        hour, exp = self._part("hour", 3600), self._work / "aligned"
        shutil.rmtree(exp, ignore_errors=True)
        alone = measure(
            "hsm-compute-frames", ROOT / "hsm/priors/encoder.mdl", hour, "ark:/dev/null"
        )
        whole = measure("hsm-align", "--nj", 1, "--target", hour, "--exp", exp)
        _row("`hsm-align` on an hour, beside its encoder", whole.seconds, alone.seconds)

    def jobs(self) -> None:
        for prior in _PRIORS:
            options = "--target", self._data, "--prior", prior
            one = self._one_job.get(prior) or self._run(prior, *options)
            two = self._run("two", *options, jobs=2)
            _row(f"Wall time of one job, beside two, {prior}", one.wall, two.wall)


def _row(title: str, ours: float, theirs: float) -> None:
    print_row(title, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    parts = ["recipes", "passes", "short", "align", "jobs"]
    if len(sys.argv) < 4 or set(sys.argv[4:]) - set(parts):
        sys.exit(__doc__)
    comparison = Comparison(*(Path(one).absolute() for one in sys.argv[1:4]))
    print_heading("Task", "Seconds", "Beside", "Ratio")
    for part in sys.argv[4:] or parts:
        getattr(comparison, part)()
