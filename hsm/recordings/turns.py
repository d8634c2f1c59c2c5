"""Who speaks when in one recording, from its pauses, its tiers and its folder."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.io.ctm import Segment
from hsm.io.tables import nfc
from hsm.recordings.pauses import Speech
from hsm.recordings.spans import Span, length, outside, shared, union
from hsm.recordings.timeline import without_overlaps

SHORTEST = 0.1  # seconds
_MOST_NAMES = 12  # a tier with more labels than this holds a transcript, not speakers


def _plain(name: str) -> str:
    return " ".join(nfc(name).split()).casefold()


def on_frames(span: Span) -> Span:
    return round(span[0], 2), round(span[1], 2)


@dataclass
class TurnFinder:
    NO_TURNS = "has only overlaps, speakers who are left out, or an empty tier"
    NOTHING_FOUND = ""

    tier_patterns: Sequence[str] = ()
    speakers: str = "auto"
    excluded: Sequence[str] = ()
    # What was left out so far
    without_tier: list[Path] = field(default_factory=list)
    excluded_seconds: float = 0.0
    overlap_seconds: float = 0.0
    covered_turns: int = 0  # that have no time to themselves
    untimed_turns: int = 0
    _matched: set[tuple[str, str]] = field(default_factory=set)
    _tier_names: set[str] = field(default_factory=set)

    def chosen(self, tiers: Iterable[Tier]) -> list[Tier]:
        """Those whose annotations are the utterances."""
        return [tier for tier in tiers if not tier.points and self._is_chosen(tier)]

    def unwanted(self, tiers: Sequence[Tier]) -> list[Span]:
        """When an excluded speaker may be talking. Instants alone leave that open, so all of it."""
        marks = []
        for tier in tiers:
            self._tier_names.add(tier.name)
            whole = self.is_excluded_tier(tier)
            marks += [
                (tier.points, one)
                for one in [*_spoken(tier), *tier.untimed]
                if self._is_excluded(one.label) or whole
            ]
        spans = [one[:2] for is_point, one in marks if not is_point]
        return union(spans) if spans or not marks else [(0, math.inf)]

    def is_excluded_tier(self, tier: Tier) -> bool:
        return self._is_excluded(tier.name, tier.participant, tier.name.rpartition("@")[2])

    def widened(self, path: Path, speech: Speech, unwanted: list[Span]) -> list[Span]:
        """Outwards to whole frames, so that rounding lets nothing of them back in."""
        if self._is_excluded(*path.parent.parts):
            unwanted = [(0, math.inf)]
        unwanted = union(
            (
                math.floor(100 * a + 1e-6) / 100,
                math.ceil(100 * min(b, speech.duration) - 1e-6) / 100,
            )
            for a, b in unwanted
        )
        self.excluded_seconds += length(unwanted)
        return unwanted

    def fallback(self, key: str, path: Path) -> str:
        """The speaker, where no tier names one."""
        return path.parent.as_posix() if self.speakers == "folder" else key

    def turns(
        self, key: str, path: Path, speech: Speech, chosen: list[Tier], unwanted: list[Span]
    ) -> tuple[list[Segment], list[Span]]:
        """Utterances labelled with their speakers, and the pauses that were found between them.

        `path` starts at the user's folder.
        """
        unwanted, fallback = self.widened(path, speech, unwanted), self.fallback(key, path)
        overlaps: list[Span] = []
        if chosen:
            turns, overlaps = self._marked_turns(chosen, fallback)
            heard: list[Span] = [(0, speech.duration)]
        else:
            turns, heard = [Segment(*span, fallback) for span in speech.spans], speech.spans
            if self.tier_patterns:
                self.without_tier.append(path)
        self.overlap_seconds += length(part for one in overlaps for part in outside(one, unwanted))
        holes = union([*unwanted, *overlaps, *speech.lost])
        kept = [
            Segment(*on_frames((start, end)), turn.label)
            for turn in turns
            for start, end in outside((turn.start, min(turn.end, speech.duration)), holes)
            if end - start >= SHORTEST
        ]
        return sorted(kept), list(outside((0, speech.duration), union([*heard, *holes])))

    def check_names(self, folder: Path) -> None:
        """A misspelt name must not let a speaker into the results."""
        known = ", ".join(f'"{name}"' for name in sorted(self._tier_names)[:30])
        tiers = f"the tiers are {known}" if known else "no ELAN file or TextGrid describes one"
        for pattern in self.tier_patterns:
            if ("tier", pattern) not in self._matched:
                raise HsmError(f'{folder}: no recording has a tier "{pattern}"; {tiers}')
        for name in self.excluded:
            if ("speaker", name) not in self._matched:
                raise HsmError(
                    f'{folder}: no folder, tier, participant or label is "{name}", '
                    f"so that speaker cannot be left out; {tiers}"
                )

    def _is_chosen(self, tier: Tier) -> bool:
        name = nfc(tier.name).strip()
        hits = [
            one for one in self.tier_patterns if name == nfc(one) or fnmatchcase(name, nfc(one))
        ]
        self._matched.update(("tier", one) for one in hits)
        return bool(hits)

    def _is_excluded(self, *names: str) -> bool:
        hits = [one for one in self.excluded if _plain(one) in map(_plain, names)]
        self._matched.update(("speaker", one) for one in hits)
        return bool(hits)

    def _marked_turns(self, chosen: list[Tier], fallback: str) -> tuple[list[Segment], list[Span]]:
        """Each speaker's turns, and the time in which two of them talk."""
        self.untimed_turns += sum(len(tier.untimed) for tier in chosen)
        by_speaker: dict[str, list[Segment]] = {}
        seen: dict[Span, str] = {}
        for tier in chosen:
            for turn in self._of_tier(tier, len(chosen), fallback):
                # A translation or gloss repeats its parent's times, and is no second voice.
                if turn[:2] not in seen or tier.participant not in ("", seen[turn[:2]]):
                    seen[turn[:2]] = tier.participant
                    by_speaker.setdefault(turn.label, []).append(turn)
        turns = [*without_overlaps(own) for own in by_speaker.values()]
        overlaps = shared(turn[:2] for turn in turns)
        self.covered_turns += sum(
            turn.end - turn.start >= SHORTEST > length(outside(turn[:2], overlaps))
            for turn in turns
        )
        return turns, overlaps

    def _of_tier(self, tier: Tier, tier_count: int, fallback: str) -> list[Segment]:
        spoken, source = _spoken(tier), self.speakers
        if source == "auto":
            labels = {one.label for one in spoken}
            if tier.participant or tier_count > 1:
                source = "tier"
            elif len(labels) <= min(_MOST_NAMES, len(spoken) - 1):
                source = "label"
        speaker = (tier.participant or tier.name) if source == "tier" else fallback
        return [
            one._replace(label=one.label.strip() or speaker if source == "label" else speaker)
            for one in spoken
        ]


def _spoken(tier: Tier) -> list[Segment]:
    """In ELAN an empty annotation marks speech; in Praat, blank intervals fill the pauses."""
    return [one for one in tier.segments if one.label.strip() or not tier.blanks_are_gaps]
