"""Time the tools on a data directory of 16 kHz WAV files, beside Kaldi's if they are on PATH.

Usage: bin/python-hsm -m benchmarks.speed DATA FOLDER
"""

import hsm.cli  # noqa: F401  # first: it caps the threads, here and in the processes started here

# isort: split
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.kaldi import write_kaldi_loop
from benchmarks.timing import Table
from hsm.io.archive import read_archive, write_archive
from hsm.io.tables import read_table, write_table
from hsm.model import Model
from hsm.stats import Stats

HOUR = 360_000  # frames


def prepare(source: Path, data: Path, folder: Path) -> Path:
    """Features, and an HMM of 100 units, none retired, trained on half an hour of them."""
    subset = "--iterations", 10, "--subset-iterations", 10, "--subset-minutes", 30
    for command in [
        ("hsm-import-data", source, data),
        ("steps/make_mfcc.sh", "--mel-bins", 23, data),
        ("steps/make_feats.sh", data),
        ("hsm-init-units", "--max-units", 100, f"scp:{data}/feats.scp", folder / "0.mdl"),
        ("steps/train.sh", *subset, data, folder),
    ]:
        subprocess.run(list(map(str, command)), check=True)
    model, path = Model.load(folder / "final.mdl"), folder / "live.mdl"
    replace(model, log_unit_weights=np.maximum(model.log_unit_weights, -8)).save(path)
    return path


def compare(table: Table, model: Path, data: Path, frames: int, folder: Path) -> None:
    feats, nowhere = f"scp:{data}/feats.scp", "ark:/dev/null"
    table.run("hsm-acc-stats", frames, "hsm-acc-stats", model, feats, folder / "all.stats")
    table.run("hsm-decode", frames, "hsm-decode", model, feats, folder / "all.ctm")
    table.run("hsm-compute-mfcc", frames, "hsm-compute-mfcc", data, nowhere)
    if shutil.which("gmm-decode-faster"):
        decoder = "gmm-decode-faster", "--acoustic-scale=1"
        loop = write_kaldi_loop(Model.load(model), folder)
        table.run("Kaldi's gmm-decode-faster", frames, *decoder, *loop, feats, nowhere)
        mfcc = "compute-mfcc-feats", "--snip-edges=false", "--dither=0", "--use-energy=false"
        table.run("Kaldi's compute-mfcc-feats", frames, *mfcc, f"scp:{data}/wav.scp", nowhere)


def scale(table: Table, model: Path, data: Path, frames: int, folder: Path) -> None:
    def accumulate(name: str, frames: int, rspecifier: str) -> None:
        stats = folder / "scale.stats"
        table.run(f"hsm-acc-stats, {name}", frames, "hsm-acc-stats", model, rspecifier, stats)

    rows = read_table(data / "feats.scp").values()
    write_table(folder / "ten.scp", {f"{i}-{row.key}": row.rest for row in rows for i in range(10)})
    accumulate("the data ten times over", 10 * frames, f"scp:{folder}/ten.scp")

    joined = np.concatenate([matrix for _, matrix, _ in read_archive(f"scp:{data}/feats.scp")])
    for name, length in (("hour", HOUR), ("second", 100)):
        with write_archive(f"ark:{folder}/{name}.ark") as write:
            write(name, np.resize(joined, (length, joined.shape[1])))
    hour = f"ark:{folder}/hour.ark"
    accumulate("one utterance of an hour", HOUR, hour)
    table.run("hsm-decode, the same", HOUR, "hsm-decode", model, hour, folder / "hour.ctm")
    accumulate("one second: its start-up", 0, f"ark:{folder}/second.ark")

    stats, parts = Stats.load(folder / "all.stats"), [folder / f"parts/{i}" for i in range(1000)]
    for part in parts:
        replace(stats, jobs={part.name: ""}).save(part)
    for count in (10, 1000):
        total = folder / f"{count}.stats"
        table.run(f"hsm-sum-stats, {count:,} files", 0, "hsm-sum-stats", total, *parts[:count])
    shutil.rmtree(folder / "parts")
    table.run("hsm-update of the HMM", 0, "hsm-update", model, total, folder / "next.mdl")
    table.run("`import torch`", 0, sys.executable, "-c", "import torch")


def main(source: Path, folder: Path) -> None:
    data = folder / "data"
    folder.mkdir(parents=True)
    model = prepare(source, data, folder)
    lengths = [int(row.rest) for row in read_table(data / "utt2num_frames").values()]
    table = Table(lengths, folder / "benchmark.log")
    compare(table, model, data, sum(lengths), folder)
    scale(table, model, data, sum(lengths), folder)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]).absolute())
