"""Praat's TextGrids, in its long, short and chronological text forms.

To Praat they are all a series of strings, numbers and <flags>; every other word is a comment.
"""

import codecs
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hsm.annotations.tier import Tier, unused_name
from hsm.errors import HsmError
from hsm.io.ctm import Segment

_TOKEN = re.compile(r'("[^"]*+(?:""[^"]*+)*+"|[-+0-9<"]\S*)|![^\n]*|\S+')
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_POINTS = {"IntervalTier": False, "TextTier": True}


def read_textgrid(path: Path) -> list[Tier]:
    """Blank intervals are kept, and so are overlaps and times before 0."""
    data = path.read_bytes()
    if data.startswith(b"ooBinaryFile"):
        raise HsmError(f"{path}: is a binary TextGrid; in Praat, use Save as text file")
    tokens = _Tokens(re.sub("\r\n?", "\n", _text(data)))
    try:
        tiers = list(_tiers(tokens))
    except EOFError:
        raise HsmError(f"{path}: is truncated, or is not a TextGrid") from None
    except ValueError, LookupError, ZeroDivisionError:
        raise HsmError(f"{path}:{tokens.line}: is not as a TextGrid should be") from None
    return [tier._replace(segments=sorted(tier.segments)) for tier in tiers]


def _text(data: bytes) -> str:
    """In the three encodings that Praat writes."""
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._position = text, 0
        self._matches = (one for one in _TOKEN.finditer(text) if one[1])
        self.upcoming = next(self._matches, None)

    @property
    def line(self) -> int:
        return self._text.count("\n", 0, self._position) + 1

    def word(self) -> str:
        if not (taken := self.upcoming):
            raise EOFError
        self._position, self.upcoming = taken.start(), next(self._matches, None)
        return taken[1]

    def string(self) -> str:
        word = self.word()
        if word[0] != '"' or word[-1] != '"' or word.count('"') % 2:
            raise ValueError
        return word[1:-1].replace('""', '"')

    def number(self) -> float:
        above, _, below = self.word().partition("/")
        if not math.isfinite(value := float(above) / float(below or 1)):
            raise ValueError
        return value

    def heading(self) -> Tier:
        points, name = _POINTS[self.string().partition(" ")[0]], self.string()
        self.number(), self.number()
        return Tier(name, [], points=points, blanks_are_gaps=not points)

    def entry(self, tier: Tier) -> None:
        start = self.number()
        tier.segments.append(Segment(start, start if tier.points else self.number(), self.string()))


def _tiers(tokens: _Tokens) -> Iterator[Tier]:
    chronological = tokens.string() == _CHRONOLOGICAL
    if not chronological and not tokens.string().startswith("TextGrid"):
        raise ValueError
    tokens.number(), tokens.number()
    if chronological:
        tiers = {number: tokens.heading() for number in range(1, int(tokens.word()) + 1)}
        while tokens.upcoming:
            tokens.entry(tiers[int(tokens.word())])
        yield from tiers.values()
    elif {"<exists>": True, "<absent>": False}[tokens.word()]:
        for _ in range(int(tokens.word())):
            tier = tokens.heading()
            for _ in range(int(tokens.word())):
                tokens.entry(tier)
            yield tier


def format_textgrid(tiers: Sequence[Tier], duration: float = 0.0) -> str:
    """The long form. Tiers keep their order; one whose name is taken gets a number.

    Intervals must not overlap, and the time between them is blank.
    """
    end = max(duration, *(tier.segments[-1].end for tier in tiers if tier.segments))
    lines = [
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    ]
    names: set[str] = set()
    for number, tier in enumerate(tiers, 1):
        names.add(name := unused_name(tier.name, names))
        kind, plural = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
        entries = tier.segments if tier.points else list(_with_blanks(tier.segments, end))
        lines.append(
            f'    item [{number}]:\n        class = "{kind}"\n        name = {_quoted(name)}\n'
            f"        xmin = 0\n        xmax = {end}\n        {plural}: size = {len(entries)}\n"
        )
        for index, (start, stop, label, _) in enumerate(entries, 1):
            lines.append(
                f"        points [{index}]:\n            number = {start}\n"
                f"            mark = {_quoted(label)}\n"
                if tier.points
                else f"        intervals [{index}]:\n            xmin = {start}\n"
                f"            xmax = {stop}\n            text = {_quoted(label)}\n"
            )
    return "".join(lines)


def _with_blanks(segments: list[Segment], end: float) -> Iterator[Segment]:
    reached = 0.0
    for one in segments:
        if one.start > reached:
            yield Segment(reached, one.start, "")
        yield one
        reached = one.end
    if end > reached:
        yield Segment(reached, end, "")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
