"""The passages of a folder's recordings that are transcribed, and the speech around them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.io.ctm import Segment
from hsm.io.tables import nfc, read_rows
from hsm.recordings.folder import TRANSCRIPT_SUFFIXES, find_files, stem_of
from hsm.recordings.pauses import Speech
from hsm.recordings.spans import Span, outside, union
from hsm.recordings.turns import SHORTEST, TurnFinder, on_frames
from hsm.spelling.words import words_of

LONGEST = 30.0  # seconds; a longer passage is cut at its pauses
_OURS = re.compile(r"(?:.* - )?(draft|words|phones|units|IPA hints|(?:word )?confidence)(?:-\d+)?")


class Marked(NamedTuple):
    words: list[str]
    pieces: list[Segment]  # labelled with their speaker
    whole: bool  # it is one piece, and nothing was cut from it


@dataclass
class TranscriptFinder(TurnFinder):
    """Its turns are the passages' pieces, and with `drafting` all other speech too."""

    NO_TURNS = "has no transcript, or only that of a speaker who is left out"
    NOTHING_FOUND = (
        "found no transcript; put a .txt, .lab, ELAN file or TextGrid with each recording's name "
        "beside it, and name a draft's tier with --tier"
    )

    folder: Path = Path()
    drafting: bool = False
    passages: dict[str, list[Marked]] = field(default_factory=dict)  # by recording

    def __post_init__(self) -> None:
        paths = sorted(find_files(self.folder, TRANSCRIPT_SUFFIXES), key=lambda one: one.suffix)
        self._files = {stem_of(path).casefold(): self.folder / path for path in reversed(paths)}

    def chosen(self, tiers: Iterable[Tier]) -> list[Tier]:
        """A tier that hsm wrote counts only if it is named outright."""
        named = {nfc(one) for one in self.tier_patterns}
        kinds = [(one, found[1] if (found := _OURS.fullmatch(one.name)) else "") for one in tiers]
        is_copy = any(kind.endswith("confidence") for _, kind in kinds)  # people write "words" too
        own = [
            one
            for one, kind in kinds
            if nfc(one.name) in named or not (kind == "draft" or (kind and is_copy))
        ]
        if self.tier_patterns:
            return super().chosen(own)
        return [
            one for one in own if not one.points and any(words_of(x.label) for x in one.segments)
        ]

    def turns(
        self, key: str, path: Path, speech: Speech, chosen: list[Tier], unwanted: list[Span]
    ) -> tuple[list[Segment], list[Span]]:
        unwanted = self.widened(path, speech, unwanted)
        holes, speaker = union([*unwanted, *speech.lost]), self.fallback(key, path)
        file, pauses = self._files.get(stem_of(path).casefold()), []
        if file and not (chosen and self.tier_patterns):
            text = " ".join(f"{row.key} {row.rest}" for row in read_rows(file))
            marks = [(Segment(0, speech.duration, text), speaker)]
            pauses = list(outside((0, speech.duration), union([*speech.spans, *holes])))
        else:
            marks = list(self._marks(path, chosen, speaker))
        turns: list[Segment] = []
        for mark, voice in marks:
            span, words = (max(mark.start, 0), min(mark.end, speech.duration)), words_of(mark.label)
            pieces = [Segment(*one, voice) for one in pieces_of(span, speech.spans, holes)]
            if pieces and words:
                whole = [one[:2] for one in pieces] == [on_frames(span)]
                self.passages.setdefault(key, []).append(Marked(words, pieces, whole))
            turns += pieces if words or self.drafting else []
        if self.drafting:
            taken = union([*holes, *(mark[:2] for mark, _ in marks)])
            rest = (on_frames(one) for span in speech.spans for one in outside(span, taken))
            voices = {voice for _, voice in marks}
            speaker = voices.pop() if len(voices) == 1 else speaker
            turns += [Segment(*one, speaker) for one in rest if one[1] - one[0] >= 3 * SHORTEST]
        return sorted(turns), pauses

    def _marks(self, path: Path, tiers: list[Tier], fallback: str) -> Iterator[tuple[Segment, str]]:
        tiers = [one for one in tiers if not self.is_excluded_tier(one)]
        if len(tiers) > 1 and not self.tier_patterns:
            names = ", ".join(f'"{one.name}"' for one in tiers[:20])
            raise HsmError(
                f"{self.folder / path}: has the tiers {names}; name its transcript with --tier"
            )
        seen: dict[Span, Tier] = {}
        for tier in tiers:
            self.untimed_turns += len(tier.untimed)
            by_tier = self.speakers == "tier" or (
                self.speakers == "auto" and (tier.participant or len(tiers) > 1)
            )
            for mark in _whole_marks(tier):
                other = seen.setdefault(mark[:2], tier) if mark.label.strip() else tier
                if other is not tier and tier.participant in ("", other.participant):
                    raise HsmError(
                        f'{self.folder / path}: "{other.name}" and "{tier.name}" both give the '
                        f"words at {mark.start:.2f} s; name only the transcript with --tier"
                    )
                yield mark, (tier.participant or tier.name) if by_tier else fallback


def pieces_of(span: Span, speech: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """A passage's utterances. `speech` has the stretches between the recording's pauses."""
    parts = [span]
    if span[1] - span[0] > LONGEST:
        parts = [(max(start, span[0]), min(end, span[1])) for start, end in speech]
    pieces = (on_frames(one) for part in parts for one in outside(part, holes))
    return [(start, end) for start, end in pieces if end - start >= SHORTEST]


def _whole_marks(tier: Tier) -> list[Segment]:
    """Annotations that only share out their parent's time are one."""
    marks: list[Segment] = []
    for index, one in enumerate(tier.segments):
        if index in tier.continuations and marks:
            marks[-1] = Segment(marks[-1].start, one.end, f"{marks[-1].label} {one.label}")
        elif one.label.strip() or not tier.blanks_are_gaps:
            marks.append(one)
    return marks
