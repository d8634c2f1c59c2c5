"""A tier, whichever program it came from."""

from collections.abc import Collection
from typing import NamedTuple

from hsm.io.ctm import Segment


class Tier(NamedTuple):
    name: str
    segments: list[Segment]  # in time order, in seconds of the recording
    participant: str = ""
    points: bool = False  # each segment is an instant
    blanks_are_gaps: bool = False  # as in Praat, where intervals must cover all the time


def unused_name(name: str, taken: Collection[str]) -> str:
    candidates = (f"{name}-{number}" for number in range(2, len(taken) + 2))
    return next(one for one in candidates if one not in taken) if name in taken else name
