"""A recording's new tiers as a TextGrid and an ELAN file, with the tiers that it already had."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hsm.annotations.elan import EafCopy
from hsm.annotations.files import Tie, distinct_tiers, is_eaf, read_document
from hsm.annotations.textgrid import format_textgrid
from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.io.ctm import Segment
from hsm.recordings.catalogue import Recording
from hsm.recordings.timeline import without_overlaps


def export_recording(
    recording: Recording,
    tiers: Sequence[Tier],
    textgrid_folder: Path,
    eaf_folder: Path,
    hints: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Each of `tiers` is followed by tiers of its hints and its confidences, if it has any.

    The files are written in place: the caller renames the folders when all are there.
    """
    audio = Path(recording.audio) if recording.audio else None
    tiers_of = {
        tie: read_document(Path(tie.path)).shifted(tie.offset) for tie in recording.annotations
    }
    copied: Tie | None = next((tie for tie in tiers_of if is_eaf(tie.path)), None)
    in_copy = tiers_of.pop(copied) if copied else []
    others = [*own for own in tiers_of.values()]
    added = [(tier, _dependents(tier, hints or {})) for tier in tiers]

    carried = [
        tier if tier.points else tier._replace(segments=without_overlaps(tier.segments))
        for tier in distinct_tiers([*others, *in_copy])
    ]
    carried += [one for tier, dependents in added for one in (tier, *dependents)]
    grid = format_textgrid(carried, round(recording.duration, 2))
    _write(textgrid_folder / f"{recording.name}.TextGrid", grid)

    path = eaf_folder / f"{recording.name}.eaf"
    original, origin = (Path(copied.path), copied.offset) if copied else (None, 0)
    document = EafCopy(original, audio, origin, path.parent)
    for tier in distinct_tiers([*in_copy, *others]):
        if not any(tier is one for one in in_copy):
            document.add(tier)
    for tier, dependents in added:
        document.add(tier, dependents)
    _write(path, document.finish())


def _dependents(tier: Tier, hints: Mapping[str, Sequence[str]]) -> list[Tier]:
    def beside(name: str, labels: list[str]) -> list[Tier]:
        pairs = zip(tier.segments, labels, strict=True)
        return [Tier(name, [Segment(*one[:2], label) for one, label in pairs])] * any(labels)

    joined = {unit: " ".join(symbols) for unit, symbols in hints.items()}
    sureness = ["" if one.confidence is None else f"{one.confidence:.2f}" for one in tier.segments]
    name = (
        tier.name.removesuffix("s") + " confidence" if tier.name.endswith("words") else "confidence"
    )
    symbols = [joined.get(one.label, "") * (tier.name == "units") for one in tier.segments]
    return [*beside("IPA hints", symbols), *beside(name, sureness)]


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except FileExistsError:
        raise HsmError(f"{path}: exists already; name a new folder") from None
