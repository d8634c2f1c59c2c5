"""Experiments in one folder share the frames of a target, which are slow to make.

The archives are hard links, so each experiment stays whole when the other is moved or removed.
"""

import fcntl
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from hsm.errors import HsmError
from hsm.experiment.folder import Experiment, Record
from hsm.experiment.recipe import log
from hsm.io.atomic import write_text
from hsm.io.sidecar import checksum_beside, sidecar_path
from hsm.io.tables import read_table, write_table
from hsm.version import VERSION

_STAGE = "4"


def borrow_frames(exp: Experiment, device: str) -> bool:
    """Whether a neighbour had them. One that began to make them earlier is waited for."""
    wanted, made_with = exp.record(_STAGE, "started"), f"{VERSION} {device}\n"
    write_text(exp.target / "made_with", made_with)
    if not wanted or wanted["feature_extractor_digest"] == "of the sources":
        return False
    for records in sorted(exp.root.parent.glob(f"*/{exp.records.name}")):
        other = Experiment(records.parent)
        with suppress(OSError, HsmError):  # it may be changing, or not be ours to read
            if other.root.samefile(exp.root) or records.stat().st_uid != os.getuid():
                continue
            _wait_for(other, exp, wanted)
            if _has(other, exp, wanted, made_with):
                _link(other.target, exp.target)
                if _has(other, exp, wanted, made_with):
                    log.info("sharing the features of %s", other.root)
                    return True
    return False


def _has(other: Experiment, exp: Experiment, wanted: Record, made_with: str) -> bool:
    return (
        other.record(_STAGE) == wanted
        and not (other.target / "added").exists()
        and (other.target / "made_with").read_text() == made_with
        and (other.target / "analysed").read_bytes() == (exp.target / "stamps").read_bytes()
    )


def _wait_for(other: Experiment, exp: Experiment, wanted: Record) -> None:
    def began(one: Experiment) -> tuple[int, Path]:
        return (one.records / f"{_STAGE}.started").stat().st_mtime_ns, one.root

    told = False
    with suppress(FileNotFoundError):  # it has just finished
        while (
            other.record(_STAGE, "started") == wanted and began(other) < began(exp) and _runs(other)
        ):
            if not told:
                log.info("waiting for the features that %s is making", other.root)
                told = True
            time.sleep(0.5)


def _runs(exp: Experiment) -> bool:
    with exp.lock.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _link(theirs: Path, ours: Path) -> None:
    for name in ("utt2num_frames", "skipped.txt"):
        write_text(ours / name, (theirs / name).read_text())
    for name in ("mfcc.scp", "cmvn.scp"):
        entries = {key: row.rest.rpartition(":") for key, row in read_table(theirs / name).items()}
        copies = {}
        for archive in {entry[0] for entry in entries.values()}:
            if checksum_beside(archive) is None or not Path(archive).is_relative_to(theirs):
                raise HsmError(f"{archive}: is not as it was written")
            copies[archive] = copy = ours / Path(archive).relative_to(theirs)
            copy.parent.mkdir(parents=True, exist_ok=True)
            for old, new in (Path(archive), copy), (sidecar_path(archive), sidecar_path(str(copy))):
                new.unlink(missing_ok=True)
                try:
                    new.hardlink_to(old)
                except OSError:  # a file system without links
                    shutil.copyfile(old, new)
        write_table(
            ours / name, {key: f"{copies[one[0]]}:{one[2]}" for key, one in entries.items()}
        )
