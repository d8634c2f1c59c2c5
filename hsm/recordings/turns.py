"""Who speaks when in one recording, from its pauses, its tiers and its folder."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.io.ctm import Segment
from hsm.io.tables import nfc
from hsm.recordings.pauses import Speech
from hsm.recordings.timeline import without_overlaps

_SHORTEST = 0.1  # seconds
_MOST_NAMES = 12  # a tier with more labels than this holds a transcript, not speakers


def _plain(name: str) -> str:
    return nfc(name).strip().casefold()


@dataclass
class TurnFinder:
    tier_patterns: Sequence[str] = ()
    speakers: str = "auto"
    excluded: Sequence[str] = ()
    without_tier: list[Path] = field(default_factory=list)
    _matched: set[tuple[str, str]] = field(default_factory=set)
    _tier_names: set[str] = field(default_factory=set)

    def turns(self, key: str, path: Path, speech: Speech, tiers: list[Tier]) -> list[Segment]:
        """Utterances labelled with their speakers. `path` starts at the user's folder."""
        tiers = [tier for tier in tiers if not tier.points]
        self._tier_names.update(tier.name for tier in tiers)
        chosen = [tier for tier in tiers if self._is_chosen(tier)]
        unwanted = without_overlaps(self._excluded_segments(tiers))
        if self._is_excluded(*path.parent.parts):
            return []
        fallback = path.parent.as_posix() if self.speakers == "folder" else key
        turns = [Segment(*span, fallback) for span in speech.spans]
        if chosen:
            turns = [turn for tier in chosen for turn in self._of_tier(tier, len(chosen), fallback)]
        elif self.tier_patterns:
            self.without_tier.append(path)
        return [
            Segment(round(start, 2), round(min(end, speech.duration), 2), turn.label)
            for turn in without_overlaps(turns)
            for start, end in _outside(turn, unwanted)
            if min(end, speech.duration) - start >= _SHORTEST
        ]

    def check_names(self, folder: Path) -> None:
        """A misspelt name must not let a speaker into the results."""
        known = ", ".join(f'"{name}"' for name in sorted(self._tier_names)[:30])
        tiers = f"the tiers are {known}" if known else "no ELAN file or TextGrid lies beside one"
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

    def _excluded_segments(self, tiers: list[Tier]) -> Iterator[Segment]:
        for tier in tiers:
            whole = self._is_excluded(tier.name, tier.participant, tier.name.rpartition("@")[2])
            yield from (one for one in _spoken(tier) if self._is_excluded(one.label) or whole)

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


def _outside(turn: Segment, unwanted: list[Segment]) -> Iterator[tuple[float, float]]:
    start, index = turn.start, bisect_right(unwanted, turn.start, key=lambda one: one.end)
    while index < len(unwanted) and unwanted[index].start < turn.end:
        yield start, unwanted[index].start
        start, index = unwanted[index].end, index + 1
    yield start, turn.end
