"""A tier, whichever program it came from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hsm.io.ctm import Segment


class Tier(NamedTuple):
    name: str
    segments: list[Segment]  # in time order, in seconds
    participant: str = ""
    points: bool = False  # each segment is an instant
    blanks_are_gaps: bool = False  # as in Praat, where intervals must cover all the time
    untimed: Sequence[Segment] = ()  # ELAN's unaligned annotations, each as wide as it may be
    continuations: Collection[
        int
    ] = ()  # the segments whose start is only a share of a parent's time


class Link(NamedTuple):
    """A medium that an ELAN file names."""

    urls: list[str]  # the relative one first
    offset: int  # the millisecond of the medium at which the file's time starts


class Document(NamedTuple):
    tiers: list[Tier]  # in the file's own time
    links: Sequence[Link] = ()

    def shifted(self, milliseconds: int) -> list[Tier]:
        def moved(segments: Sequence[Segment]) -> list[Segment]:
            shift = milliseconds / 1000
            return [
                Segment(round(a + shift, 6), round(b + shift, 6), text)
                for a, b, text, _ in segments
            ]

        if not milliseconds:
            return self.tiers
        return [
            one._replace(segments=moved(one.segments), untimed=moved(one.untimed))
            for one in self.tiers
        ]


def unused_name(name: str, taken: Collection[str]) -> str:
    candidates = (f"{name}-{number}" for number in range(2, len(taken) + 2))
    return next(one for one in candidates if one not in taken) if name in taken else name
