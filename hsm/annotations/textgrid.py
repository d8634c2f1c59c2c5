"""Praat's TextGrids, through praatio."""

from collections.abc import Sequence
from pathlib import Path

from praatio import textgrid
from praatio.utilities import errors, textgrid_io

from hsm.annotations.tier import Tier, unused_name
from hsm.errors import HsmError
from hsm.io.ctm import Segment


def read_textgrid(path: Path) -> list[Tier]:
    """Blank intervals are kept."""
    try:
        grid = textgrid.openTextgrid(str(path), True, "silence", "rename")
    except (errors.PraatioException, ValueError, LookupError):
        raise HsmError(
            f"{path}: is not a TextGrid in UTF-8 or UTF-16; in Praat, use Save as text file"
        ) from None
    tiers = []
    for tier in grid.tiers:
        if points := isinstance(tier, textgrid.PointTier):
            # praatio leaves the quotes in a point's mark doubled.
            segments = [Segment(time, time, mark.replace('""', '"')) for time, mark in tier.entries]
        else:
            segments = [Segment(*entry) for entry in tier.entries]
        tiers.append(Tier(tier.name, segments, points=points, blanks_are_gaps=not points))
    return tiers


def format_textgrid(tiers: Sequence[Tier]) -> str:
    """Tiers keep their order; one whose name is taken gets a number."""
    end = max(tier.segments[-1].end for tier in tiers if tier.segments)
    listed: dict[str, dict[str, object]] = {}
    for tier in tiers:
        name = unused_name(tier.name, listed)
        listed[name] = {
            "class": "TextTier" if tier.points else "IntervalTier",
            "name": name,
            "xmin": 0,
            "xmax": end,
            "entries": [one[1:3] if tier.points else one[:3] for one in tier.segments],
        }
    grid = {"xmin": 0, "xmax": end, "tiers": list(listed.values())}
    return textgrid_io.getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True)
