"""Which recordings of a folder an annotation file describes, and with what offset."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hsm.annotations.tier import Link
from hsm.errors import HsmError
from hsm.io.tables import nfc


class Tied(NamedTuple):
    offsets: dict[str, int]  # by the recording's id
    missing: list[str]  # the linked media that are not in the folder


class RecordingIndex:
    """Names are compared without their letter case and suffix: files get copied and converted."""

    def __init__(self, folder: Path, paths: Mapping[str, Path]) -> None:
        self._folder, self._paths = Path(os.path.normpath(folder.absolute())), paths
        self._by_stem: dict[str, list[str]] = {}
        for key, path in paths.items():
            self._by_stem.setdefault(_plain(path.stem), []).append(key)

    def beside(self, path: Path) -> list[str]:
        """The recordings that have this file's name, in its folder."""
        named = self._by_stem.get(_plain(path.stem), [])
        return [key for key in named if _parts(self._paths[key].parent) == _parts(path.parent)]

    def tie(self, path: Path, links: Iterable[Link]) -> Tied:
        """`path` starts at the folder. Raises if there is more than one reading."""
        offsets: dict[str, int] = {}
        dangling = []
        for link in links:
            places = [self._place(url, path) for url in link.urls]
            for place in places:
                if keys := self._nearest(place, path):
                    # A converted copy has its original's offset, unless it is linked itself.
                    linked = [
                        key
                        for key in keys
                        if self._paths[key].suffix.lower() == place.suffix.lower()
                    ]
                    offsets = dict.fromkeys(keys, link.offset) | offsets
                    offsets |= dict.fromkeys(linked, link.offset)
                    break
            else:
                dangling += [(place.name, link.offset) for place in places[:1]]
        own = self.beside(path) or ([] if offsets else self._nearest(path, path))
        if unlinked := [key for key in own if key not in offsets]:
            possible = {offset for _, offset in dangling} or set(offsets.values())
            if len(possible) > 1:
                raise HsmError(
                    f"{self._folder / path}: links media with different offsets, and none is named "
                    f"{self._paths[unlinked[0]].name}; link that recording in ELAN"
                )
            offsets |= dict.fromkeys(unlinked, min(possible, default=0))
            dangling = dangling[1:]  # that one was renamed
        return Tied(offsets, [name for name, _ in dangling])

    def _place(self, url: str, owner: Path) -> Path:
        """Where a link leads: from the folder if that holds the place, and else from the root."""
        name = re.sub(r"^file:(/(?=\.))?", "", url.replace("\\", "/"))
        place = Path(os.path.normpath(self._folder / owner.parent / re.sub("^/+", "/", name)))
        return place.relative_to(self._folder) if place.is_relative_to(self._folder) else place

    def _nearest(self, wanted: Path, owner: Path) -> list[str]:
        """Of the recordings named as `wanted`, those of the folder whose path is most like its."""
        named = self._by_stem.get(_plain(wanted.stem)) or self._by_stem.get(
            _plain(unquote(wanted.stem)), []
        )
        if not named:
            return []
        there, here = _parts(wanted.parent), _parts(owner.parent)

        def likeness(key: str) -> tuple[bool, bool, int, int]:
            parts = _parts(self._paths[key].parent)
            ending = sum(takewhile(bool, map(eq, parts[::-1], there[::-1])))
            return parts == there, parts == here, ending, len(set(parts) & {*there, *here})

        best = max(map(likeness, named))
        keys = [key for key in named if likeness(key) == best]
        if len({self._paths[key].parent for key in keys}) > 1:
            suffix = wanted.suffix.lower()
            keys = [key for key in keys if self._paths[key].suffix.lower() == suffix] or keys
        if len({self._paths[key].parent for key in keys}) > 1:
            raise HsmError(
                f"{self._folder / owner}: may describe {self._paths[keys[0]]} or "
                f"{self._paths[keys[-1]]}; put it beside its recording"
            )
        return keys


def _plain(name: str) -> str:
    return nfc(name).casefold()


def _parts(folder: Path) -> tuple[str, ...]:
    return tuple(map(_plain, folder.parts))
