"""Annotation files of either kind."""

from collections.abc import Iterable
from pathlib import Path

from hsm.annotations.elan import read_eaf
from hsm.annotations.textgrid import read_textgrid
from hsm.annotations.tier import Tier


def is_eaf(path: Path) -> bool:
    return path.suffix.lower() == ".eaf"


def read_tiers(path: Path, audio: Path | None = None) -> list[Tier]:
    return read_eaf(path, audio) if is_eaf(path) else read_textgrid(path)


def merged_tiers(paths: Iterable[Path], audio: Path | None = None) -> list[Tier]:
    """The tiers of a recording's files. Of two with one name, the earlier file's counts."""
    tiers: dict[str, Tier] = {}
    for path in paths:
        for tier in read_tiers(path, audio):
            tiers.setdefault(tier.name, tier)
    return list(tiers.values())
