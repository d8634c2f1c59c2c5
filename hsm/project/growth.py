"""After a folder has changed: forget what is gone from it, and list what is new."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path

from hsm.data.directory import DataDirectory
from hsm.experiment.folder import Experiment
from hsm.io.archive import read_archive, write_archive
from hsm.io.atomic import write_text
from hsm.io.sidecar import settings_beside, sidecar_path
from hsm.io.tables import read_rows, read_table, write_table

_ARCHIVES = ("mfcc", "cmvn", "feats")


def select_new(exp: Experiment) -> Path | None:
    """A data directory of the utterances that have not been analysed as they now are, if any."""
    folder = exp.target
    analysed = read_table(folder / "analysed") if (folder / "analysed").exists() else {}
    stamps = read_table(folder / "stamps")
    kept = {key for key, row in analysed.items() if key in stamps and stamps[key].rest == row.rest}
    write_table(folder / "analysed", {key: stamps[key].rest for key in kept})
    batch = next(path for number in count(1) if not (path := folder / f"added/{number}").exists())
    for name in _ARCHIVES:
        _keep_records(folder / f"{name}.scp", kept, batch / f"kept-{name}")
    for path in (
        exp.utterance_units,
        exp.utterance_units.with_name("skipped.txt"),
        folder / "skipped.txt",
        folder / "utt2num_frames",
    ):
        rows = read_rows(path) if path.exists() else ()
        write_text(path, "".join(f"{row.key} {row.rest}\n" for row in rows if row.key in kept))
    _remove_unlisted(exp)

    data = DataDirectory.load(folder)
    new = {key: one for key, one in data.utterances.items() if key not in kept}
    recordings = {one.recording: data.recordings[one.recording] for one in new.values()}
    if new:
        replace(data, recordings=recordings, utterances=new).save(batch)
    return batch if new else None


def _keep_records(table: Path, kept: Collection[str], stem: Path) -> None:
    """Features can be turned back into speech, so an archive that holds any other is copied."""
    entries = {key: row.rest for key, row in read_table(table).items()}
    mixed = {_archive_of(entry) for key, entry in entries.items() if key not in kept}
    entries = {key: entry for key, entry in entries.items() if key in kept}
    if moving := {key: entry for key, entry in entries.items() if _archive_of(entry) in mixed}:
        write_table(listing := stem.with_suffix(".scp"), moving)
        settings = settings_beside(_archive_of(next(iter(moving.values()))))
        with write_archive(f"ark,scp:{stem}.ark,{listing}", settings) as write:
            for key, matrix, _ in read_archive(f"scp:{listing}"):
                write(key, matrix)
        entries |= {key: row.rest for key, row in read_table(listing).items()}
    write_table(table, entries)


def _remove_unlisted(exp: Experiment) -> None:
    tables = (read_table(exp.target / f"{name}.scp") for name in _ARCHIVES)
    listed = {Path(_archive_of(row.rest)) for table in tables for row in table.values()}
    patterns = ("mfcc/**/*.ark", "feats.[0-9]*.ark", "added/[0-9]*/**/*.ark")
    made = [path for pattern in patterns for path in exp.target.glob(pattern)]
    for path in {*made, *exp.root.glob("search/[0-9]*/data/feats.[0-9]*.ark")} - listed:
        path.unlink()
        sidecar_path(str(path)).unlink(missing_ok=True)


def _archive_of(entry: str) -> str:
    return entry.rpartition(":")[0]
