"""A recording's units as a TextGrid and an ELAN file, with the tiers that it already had."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hsm.annotations.elan import EafCopy
from hsm.annotations.files import Tie, distinct_tiers, is_eaf, read_document
from hsm.annotations.textgrid import format_textgrid
from hsm.annotations.tier import Tier
from hsm.io.ctm import SILENCE, Segment
from hsm.recordings.catalogue import Recording
from hsm.recordings.timeline import without_overlaps


def export_recording(
    recording: Recording,
    segments: list[Segment],
    hints: Mapping[str, Sequence[str]],
    textgrid_folder: Path,
    eaf_folder: Path,
    words: list[Segment] | None = None,
) -> None:
    """With words, the units are their phones.

    The files are written in place: the caller renames the folders when all are there.
    """
    audio = Path(recording.audio) if recording.audio else None
    tiers_of = {
        tie: read_document(Path(tie.path)).shifted(tie.offset) for tie in recording.annotations
    }
    copied: Tie | None = next((tie for tie in tiers_of if is_eaf(tie.path)), None)
    in_copy = tiers_of.pop(copied) if copied else []
    others = [*tiers for tiers in tiers_of.values()]
    units, *dependents = _unit_tiers("phones" if words else "units", segments, hints)
    above = [Tier("words", [one for one in words if one.label != SILENCE])] if words else []

    carried = [
        tier if tier.points else tier._replace(segments=without_overlaps(tier.segments))
        for tier in distinct_tiers([*others, *in_copy])
    ]
    grid = format_textgrid([*carried, *above, units, *dependents], round(recording.duration, 2))
    _write(textgrid_folder / f"{recording.name}.TextGrid", grid)

    path = eaf_folder / f"{recording.name}.eaf"
    original, origin = (Path(copied.path), copied.offset) if copied else (None, 0)
    document = EafCopy(original, audio, origin, path.parent)
    for tier in [*distinct_tiers([*in_copy, *others]), *above]:
        if not any(tier is one for one in in_copy):
            document.add(tier)
    document.add(units, dependents)
    _write(path, document.finish())


def _unit_tiers(
    name: str, segments: list[Segment], hints: Mapping[str, Sequence[str]]
) -> list[Tier]:
    def tier(name: str, labels: list[str]) -> Tier:
        pairs = zip(segments, labels, strict=True)
        return Tier(name, [Segment(one.start, one.end, label) for one, label in pairs])

    tiers = [Tier(name, segments)]
    if hints:
        joined = {unit: " ".join(symbols) for unit, symbols in hints.items()}
        tiers.append(tier("IPA hints", [joined.get(one.label, "") for one in segments]))
    sureness = ["" if one.confidence is None else f"{one.confidence:.2f}" for one in segments]
    return [*tiers, tier("confidence", sureness)]


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(text.encode())
