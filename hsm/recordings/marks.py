"""What a folder's annotation files say of each of its recordings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hsm.annotations.files import Tie, is_eaf, read_document, repeats
from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.recordings.folder import ANNOTATION_SUFFIXES, find_files
from hsm.recordings.spans import Span, union
from hsm.recordings.ties import RecordingIndex
from hsm.recordings.turns import TurnFinder


@dataclass
class Marks:
    """Of one recording, in its own time."""

    ties: list[Tie] = field(default_factory=list)  # ELAN's files first
    chosen: list[Tier] = field(default_factory=list)
    unwanted: list[Span] = field(default_factory=list)


def read_marks(
    folder: Path, recordings: Mapping[str, Path], finder: TurnFinder
) -> tuple[dict[str, Marks], dict[Path, str]]:
    """The marks by id, and why each file that has no effect has none.

    It fails closed: a file that marks an excluded speaker, or may, must be read and tied.
    """
    index, marks = RecordingIndex(folder, recordings), {key: Marks() for key in recordings}
    unused: dict[Path, str] = {}
    together: list[dict[str, int]] = []
    unsure: list[tuple[Path, str]] = []
    for path in sorted(find_files(folder, ANNOTATION_SUFFIXES), key=lambda one: not is_eaf(one)):
        whole, document = folder.absolute() / path, None
        try:
            document = read_document(whole)
            offsets, missing = index.tie(path, document.links)
        except HsmError as error:
            if document:
                needed = bool(finder.unwanted(document.tiers) or finder.chosen(document.tiers))
            else:
                needed = bool(finder.excluded or (finder.tier_patterns and index.beside(path)))
            if needed:
                raise
            unused[path] = str(error).removeprefix(str(whole)).lstrip(": ")
            continue
        if finder.unwanted(document.tiers):
            if not offsets:
                raise HsmError(
                    f"{whole}: marks a speaker who is to be left out, but describes none of the "
                    "recordings; give it the name of its recording, or move it out of the folder"
                )
            unsure += [(whole, name) for name in missing]
        if not offsets:
            unused[path] = "describes none of the recordings"
        together.append(offsets)
        for key, offset in offsets.items():
            _add(marks[key], Tie(str(whole), offset), document.shifted(offset), finder)

    bare = [path for key, path in recordings.items() if not marks[key].ties]
    if unsure and bare:
        raise HsmError(
            f"{unsure[0][0]}: marks a speaker who is to be left out, and links {unsure[0][1]}, "
            f"which is missing and may now be {bare[0]}; mend or remove that link in ELAN"
        )
    # Media that one file links hold the same talk, whichever file marks the speaker.
    for offsets in together:
        common = [
            (start - offset / 1000, end - offset / 1000)
            for key, offset in offsets.items()
            for start, end in marks[key].unwanted
        ]
        for key, offset in offsets.items():
            marks[key].unwanted = union(
                (max(a + offset / 1000, 0), b + offset / 1000) for a, b in common
            )
    return marks, unused


def _add(marks: Marks, tie: Tie, tiers: list[Tier], finder: TurnFinder) -> None:
    marks.unwanted += finder.unwanted(tiers)
    earlier = list(marks.chosen)
    for tier in finder.chosen(tiers):
        namesakes = [one for one in earlier if one.name == tier.name]
        if not namesakes:
            marks.chosen.append(tier)
        elif not any(repeats(tier, one) for one in namesakes):
            raise HsmError(
                f'{tie.path}: its tier "{tier.name}" differs from that of {marks.ties[0].path}, '
                "which describes the same recording; rename one, or move it out of the folder"
            )
    marks.ties.append(tie)
