"""Alignments from any of the files that hold them, and phone maps."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment, read_ctm
from hsm.io.tables import nfc, read_rows, read_table
from hsm.recordings.folder import ANNOTATION_SUFFIXES, by_stem, find_files, id_of
from hsm.scoring.frames import UNLABELLED

Alignment = dict[str, list[Segment]]

GOLD_COLUMNS = "#file", "onset", "offset", "#phone"
_USUAL_TIERS = ("phones", "phone", "phonemes", "units")
_SILENCE_LABELS = {SILENCE, "sp", "pau"}


def read_alignment(name: str, tier: str | None = None, rate: float | None = None) -> Alignment:
    """A CTM, DiscoPhon's gold, TextGrids or ELAN files, or labels for each frame.

    With a `rate`, in frames a second, it is the last of these.
    """
    path = Path(name)
    if name.startswith(("ark:", "ark,t:")):
        return _read_frame_table(name.partition(":")[2], rate)
    if path.suffix.lower() == ".jsonl":
        return _read_jsonl(name, rate)
    if rate and (path.is_dir() or path.suffix.lower() in (".ctm", *ANNOTATION_SUFFIXES)):
        raise HsmError(f"{name}: has its own times, so a frame rate does not apply")
    if name and path.is_dir():
        return _read_annotations(path, find_files(path, ANNOTATION_SUFFIXES), tier)
    if path.suffix.lower() in ANNOTATION_SUFFIXES:
        return _read_annotations(path.parent, [Path(path.name)], tier)
    if path.is_file() and b"#file" in _first_fields(path):
        return _read_gold(name)
    if rate or (path.is_file() and _holds_frames(path)):
        return _read_frame_table(name, rate)
    return read_ctm(name)


def has_times(name: str, rate: float | None) -> bool:
    """Or else it has a label for each frame, and a wrong rate shows in its length."""
    path = Path(name)
    by_frame = rate or name.startswith(("ark:", "ark,t:")) or path.suffix.lower() == ".jsonl"
    return not by_frame and not (path.is_file() and _holds_frames(path))


def read_reference(name: str, tier: str | None, phone_map: str | None) -> Alignment:
    """The map's lines are `label new-label`, or `label` alone to leave its frames unscored."""
    rows = read_table(phone_map) if phone_map else {}
    if faulty := [row for row in rows.values() if len(row.fields) > 1]:
        raise HsmError(f"{faulty[0].place}: expected `label new-label`, or `label` to drop it")
    mapping = {key: nfc(row.rest) for key, row in rows.items()}
    return {
        key: [one._replace(label=new) for one in line if (new := mapping.get(one.label, one.label))]
        for key, line in read_alignment(name, tier).items()
    }


def _holds_frames(path: Path) -> bool:
    """Its first line is longer than a CTM's, and holds no times."""
    fields = _first_fields(path)
    return (
        len(fields) > 6
        and b"#file" not in fields
        and b";;" not in fields[0]
        and not re.match(rb"\d*\.\d", fields[3])
    )


def _first_fields(path: Path) -> list[bytes]:
    with path.open("rb") as file:
        return next(filter(None, (line.removeprefix(BOM_UTF8).split() for line in file)), [])


def _read_gold(name: str) -> Alignment:
    """DiscoPhon's, whose first line names its columns."""
    header, *rows = read_rows(name)
    columns = [header.key, *header.fields]
    if missing := [one for one in GOLD_COLUMNS if one not in columns]:
        raise HsmError(f"{header.place}: has no column {missing[0]}")
    pick, alignment = itemgetter(*map(columns.index, GOLD_COLUMNS)), dict[str, list[Segment]]()
    for row in rows:
        if len(fields := [row.key, *row.fields]) != len(columns):
            raise HsmError(f"{row.place}: expected `{' '.join(columns)}`")
        key, onset, offset, phone = pick(fields)
        if not 0 <= (start := row.number(onset)) <= (end := row.number(offset)):
            raise HsmError(f"{row.place}: times must be 0 <= onset <= offset")
        alignment.setdefault(key, []).append(Segment(start, end, phone))
    return {key: sorted(line) for key, line in alignment.items()}


def _from_frames(labels: Iterable[object], rate: float | None) -> list[Segment]:
    """At a given rate the last label lasts a frame longer, as encoders drop a partial frame."""
    segments, start, per_second = [], 0, rate or FRAMES_PER_SECOND
    for label, run in groupby(labels):
        end = start + len(list(run))
        segments.append(Segment(start / per_second, end / per_second, str(label)))
        start = end
    if rate and segments:
        segments[-1] = segments[-1]._replace(end=(start + 1) / rate)
    return [one for one in segments if one.label != str(UNLABELLED)]


def _read_frame_table(name: str, rate: float | None) -> Alignment:
    return {
        key: _from_frames((label for label in row.fields if label not in ("[", "]")), rate)
        for key, row in read_table(name).items()
    }


def _read_jsonl(name: str, rate: float | None) -> Alignment:
    alignment = {}
    for row in read_rows(name):
        try:
            record = json.loads(f"{row.key} {row.rest}")
            alignment[nfc(record["file"])] = _from_frames(record["units"], rate)
        except ValueError, KeyError, TypeError:
            raise HsmError(f'{row.place}: expected {{"file": "id", "units": [...]}}') from None
    return alignment


def _read_annotations(folder: Path, paths: Sequence[Path], name: str | None) -> Alignment:
    """Blank time is silence, unless the tiers label their silences: then it is not scored."""
    from hsm.annotations.files import read_tiers

    if not paths:
        raise HsmError(f"{folder}: holds no TextGrid or ELAN file")
    lines = {}
    for stem, files in by_stem(paths).items():
        tier = _choose([*read_tiers(folder / one) for one in files], name, folder / files[0])
        lines[id_of(stem)] = [one._replace(label=nfc(one.label.strip())) for one in tier.segments]
    if any(one.label.casefold() in _SILENCE_LABELS for line in lines.values() for one in line):
        return {key: [one for one in line if one.label] for key, line in lines.items()}
    return {key: _with_silence(line) for key, line in lines.items()}


def _with_silence(segments: list[Segment]) -> list[Segment]:
    filled, reached = [], 0.0
    for one in segments:
        if one.start > reached:
            filled.append(Segment(reached, one.start, SILENCE))
        filled.append(one._replace(label=one.label or SILENCE))
        reached = one.end
    return filled


def _choose(tiers: list[Tier], name: str | None, place: Path) -> Tier:
    listed = {nfc(tier.name): tier for tier in reversed(tiers) if not tier.points}
    if name and nfc(name) in listed:
        return listed[nfc(name)]
    usual = [key for one in _USUAL_TIERS for key in listed if key.casefold() == one]
    if not name and (usual or len(listed) == 1):
        return listed[(usual or list(listed))[0]]
    cause = f'has no tier "{name}"' if name else "has no tier that is plainly the phones"
    raise HsmError(f"{place}: {cause}; name one of: {', '.join(sorted(listed))}")
