"""Annotation files of either kind."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hsm.annotations.elan import read_eaf
from hsm.annotations.textgrid import read_textgrid
from hsm.annotations.tier import Document, Tier

_SAME_TIME = 0.005  # seconds; a conversion rounds to milliseconds


class Tie(NamedTuple):
    """An annotation file that describes a recording."""

    path: str
    offset: int = 0  # the millisecond of the recording at which the file's time starts


def is_eaf(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".eaf"


def read_document(path: Path) -> Document:
    return read_eaf(path) if is_eaf(path) else Document(read_textgrid(path))


def read_tiers(path: Path) -> list[Tier]:
    """An ELAN file's times are those of the first medium that it links."""
    document = read_document(path)
    return document.shifted(document.links[0].offset if document.links else 0)


def distinct_tiers(tiers: Iterable[Tier]) -> list[Tier]:
    """Less those that repeat an earlier one, as when one file was exported from another."""
    kept: list[Tier] = []
    for tier in tiers:
        if not any(repeats(tier, other) for other in kept):
            kept.append(tier)
    return kept


def repeats(tier: Tier, other: Tier) -> bool:
    if tier.name != other.name:
        return False
    ours, theirs = ([one for one in side.segments if one.label.strip()] for side in (tier, other))
    return (
        len(ours) == len(theirs)
        and all(
            a.label.strip() == b.label.strip()
            and max(abs(a.start - b.start), abs(a.end - b.end)) < _SAME_TIME
            for a, b in zip(ours, theirs, strict=True)
        )
        # ELAN's empty annotations leave no trace in a TextGrid.
        and (tier.blanks_are_gaps or other.blanks_are_gaps or tier.segments == other.segments)
    )
