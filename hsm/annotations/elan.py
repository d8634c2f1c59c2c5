"""ELAN's annotation documents.

A new one starts from pympi-ling's. A user's is handled as XML, because a round trip through
pympi-ling drops what it does not model, such as links to vocabularies and between annotations.
"""

import math
import mimetypes
import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import count, pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pympi

from hsm.annotations.tier import Document, Link, Tier, unused_name
from hsm.errors import HsmError
from hsm.io.ctm import Segment
from hsm.io.tables import nfc

_ASSOCIATION = "Symbolic_Association"
_MEDIA = "HEADER/MEDIA_DESCRIPTOR"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")
Span = tuple[float, float]


def read_eaf(path: Path) -> Document:
    try:
        root = ElementTree.parse(path).getroot()
        return Document(list(_tiers(root)), list(map(_link_of, root.iterfind(_MEDIA))))
    except ElementTree.ParseError, LookupError, ValueError, RecursionError:
        raise HsmError(f"{path}: is not a whole ELAN file; save it again from ELAN") from None


def _link_of(media: Element) -> Link:
    urls = [url for name in ("RELATIVE_MEDIA_URL", "MEDIA_URL") if (url := media.get(name))]
    return Link(urls, round(float(media.get("TIME_ORIGIN") or 0)))


def _tiers(root: Element) -> Iterator[Tier]:
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError
    slots = {one.attrib["TIME_SLOT_ID"]: one for one in root.iterfind("TIME_ORDER/TIME_SLOT")}
    times = {
        key: float(value) / 1000 for key, one in slots.items() if (value := one.get("TIME_VALUE"))
    }
    rank = {key: index for index, key in enumerate(slots)}
    tiers = {tier.attrib["TIER_ID"]: tier for tier in root.iterfind("TIER")}
    stated = set(times.values())
    spans: dict[str, Span] = {}
    bounds: dict[str, Span] = {}  # of the annotations that have no time

    @cache
    def place(name: str) -> None:
        if parent := tiers[name].get("PARENT_REF"):
            place(parent)
        ends = {
            one.attrib["ANNOTATION_ID"]: (
                one.attrib["TIME_SLOT_REF1"],
                one.attrib["TIME_SLOT_REF2"],
            )
            for one in tiers[name].iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")
        }
        _spread_between_times(dict(ends.values()), times)
        known = sorted(
            (rank[slot], times[slot]) for pair in ends.values() for slot in pair if slot in times
        )
        for key, (first, last) in ends.items():
            if first in times and last in times:
                spans[key] = times[first], times[last]
            else:
                before = bisect_right(known, (rank[first], math.inf))
                after = bisect_left(known, (rank[last], -math.inf))
                bounds[key] = (
                    known[before - 1][1] if before else 0.0,
                    known[after][1] if after < len(known) else math.inf,
                )
        children: dict[str, list[str]] = {}
        for one in tiers[name].iterfind("ANNOTATION/REF_ANNOTATION"):
            children.setdefault(one.attrib["ANNOTATION_REF"], []).append(
                one.attrib["ANNOTATION_ID"]
            )
        for owner, keys in children.items():
            if owner in bounds:
                bounds.update(dict.fromkeys(keys, bounds[owner]))
            else:  # they share their parent's time equally, as ELAN draws them
                edges = _evenly(*spans[owner], len(keys))
                spans.update(zip(keys, pairwise(edges), strict=True))

    for name, tier in tiers.items():
        place(name)
        texts = {
            one.attrib["ANNOTATION_ID"]: one.findtext("ANNOTATION_VALUE", "")
            for one in tier.iterfind("ANNOTATION/*")
        }
        timed, untimed = (
            sorted(Segment(*where[key], text) for key, text in texts.items() if key in where)
            for where in (spans, bounds)
        )
        shares = {index for index, one in enumerate(timed) if one.start not in stated}
        yield Tier(name, timed, tier.get("PARTICIPANT", ""), untimed=untimed, continuations=shares)


def _spread_between_times(following: dict[str, str], times: dict[str, float]) -> None:
    """In a chain of annotations, slots without a time are spread evenly between those with one."""
    for first in [slot for slot in following if slot in times]:
        chain = [first, following.pop(first)]
        while chain[-1] not in times and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if len(chain) > 2 and chain[-1] in times:
            edges = _evenly(times[first], times[chain[-1]], len(chain) - 1)
            times.update(zip(chain, edges, strict=True))


def _evenly(start: float, end: float, parts: int) -> list[float]:
    return [*(start + (end - start) * index / parts for index in range(parts)), end]


def _descriptor(root: Element, audio: Path) -> Element | None:
    for media in root.iterfind(_MEDIA):
        for url in _link_of(media).urls:
            name = re.split(r"[/\\]", url)[-1]
            if nfc(audio.name).casefold() in (nfc(one).casefold() for one in (name, unquote(name))):
                return media
    return None


@cache
def _blank_document() -> str:
    document = pympi.Eaf(author="hsm")
    document.remove_tier("default")
    document.header["TIME_UNITS"] = "milliseconds"
    document.properties.clear()
    return pympi.Elan.to_string(document, pretty=False)


class EafCopy:
    """A user's document, or a blank one, with tiers added, to be saved in `folder`.

    The additions are formatted as text: a tree of so many elements takes ten times as long.
    """

    def __init__(
        self, original: Path | None, audio: Path | None, origin: int, folder: Path
    ) -> None:
        """`origin` is the millisecond of `audio` at which the document's time starts."""
        root = ElementTree.fromstring(original.read_bytes() if original else _blank_document())
        self._root, self._origin = root, origin
        self._header = next(root.iter("HEADER"))
        self._tier_names = {tier.attrib["TIER_ID"] for tier in root.iterfind("TIER")}
        used = (one.get("ANNOTATION_ID") or one.get("TIME_SLOT_ID") or "" for one in root.iter())
        self._ids = count(max(int(re.sub(r"\D", "", one) or 0) for one in used) + 1)
        self._slots: list[str] = []
        self._tiers: list[str] = []
        self._link(original, audio, folder)

    def add(self, tier: Tier, dependents: Sequence[Tier] = ()) -> None:
        """Each of `dependents` has one label for every segment of `tier`."""
        kept, lines = {}, []
        for index, segment in enumerate(tier.segments):
            start = max(round(1000 * segment.start) - self._origin, 0)
            end = round(1000 * segment.end) - self._origin + tier.points
            if end <= start or (tier.blanks_are_gaps and not segment.label):
                continue
            key, other = next(self._ids), next(self._ids)
            kept[index] = key
            self._slots.append(
                f'<TIME_SLOT TIME_SLOT_ID="ts{key}" TIME_VALUE="{start}"/>\n'
                f'<TIME_SLOT TIME_SLOT_ID="ts{other}" TIME_VALUE="{end}"/>\n'
            )
            lines.append(
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{key}" '
                f'TIME_SLOT_REF1="ts{key}" TIME_SLOT_REF2="ts{other}">{_value(segment.label)}'
                "</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
            )
        parent = self._add_tier(tier.name, 'LINGUISTIC_TYPE_REF="hsm-aligned"', lines)
        for dependent in dependents:
            lines = [
                f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{next(self._ids)}" '
                f'ANNOTATION_REF="a{key}">{_value(label)}</REF_ANNOTATION></ANNOTATION>\n'
                for index, key in kept.items()
                if (label := dependent.segments[index].label)
            ]
            link = f'LINGUISTIC_TYPE_REF="hsm-associated" PARENT_REF="{escape(parent)}"'
            self._add_tier(dependent.name, link, lines)

    def finish(self) -> str:
        root = self._root
        for last_used in self._header.iterfind("PROPERTY[@NAME='lastUsedAnnotationId']"):
            last_used.text = str(next(self._ids))
        # The schema fixes the order: tiers, types, locales, languages, constraints.
        mark = Element("hsm-tiers")
        self._insert(mark, after=("TIME_ORDER", "TIER"))
        next(root.iter("TIME_ORDER")).append(Element("hsm-slots"))
        for name, details in {
            "hsm-aligned": {"TIME_ALIGNABLE": "true"},
            "hsm-associated": {"TIME_ALIGNABLE": "false", "CONSTRAINTS": _ASSOCIATION},
        }.items():
            if root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{name}']") is None:
                kind = Element("LINGUISTIC_TYPE", details, LINGUISTIC_TYPE_ID=name)
                self._insert(kind, after=(mark.tag, kind.tag))
        if root.find(f"CONSTRAINT[@STEREOTYPE='{_ASSOCIATION}']") is None:
            description = pympi.Eaf.CONSTRAINTS[_ASSOCIATION]
            constraint = Element("CONSTRAINT", STEREOTYPE=_ASSOCIATION, DESCRIPTION=description)
            self._insert(constraint, after=("LINGUISTIC_TYPE", "LOCALE", "LANGUAGE"))
        text = ElementTree.tostring(root, "unicode")
        text = text.replace("<hsm-tiers />", "".join(self._tiers))
        text = text.replace("<hsm-slots />", "".join(self._slots))
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

    def _add_tier(self, name: str, attributes: str, lines: list[str]) -> str:
        name = unused_name(name or "unnamed", self._tier_names)
        self._tier_names.add(name)
        self._tiers += [f'<TIER TIER_ID="{escape(name)}" {attributes}>\n', *lines, "</TIER>\n"]
        return name

    def _insert(self, element: Element, after: tuple[str, ...]) -> None:
        last = max(index for index, one in enumerate(self._root) if one.tag in after)
        self._root.insert(last + 1, element)

    def _link(self, original: Path | None, audio: Path | None, folder: Path) -> None:
        """Link the audio, and keep the other media's relative links true from the new folder."""
        for media in self._root.iterfind(f"{_MEDIA}[@RELATIVE_MEDIA_URL]"):
            assert original
            target = original.parent / media.attrib["RELATIVE_MEDIA_URL"].removeprefix("file:/")
            media.set("RELATIVE_MEDIA_URL", os.path.relpath(target, folder))
        if audio is None:
            return
        if (own := _descriptor(self._root, audio)) is None:
            kind = "audio/x-wav" if audio.suffix.lower() == ".wav" else None
            own = Element("MEDIA_DESCRIPTOR")
            own.set("MIME_TYPE", kind or mimetypes.guess_type(audio)[0] or "audio/*")
            if self._origin:
                own.set("TIME_ORIGIN", str(self._origin))
            self._header.insert(len(self._root.findall(_MEDIA)), own)
        # ELAN writes and reads these without percent-encoding.
        own.set("MEDIA_URL", f"file://{audio}")
        own.set("RELATIVE_MEDIA_URL", os.path.relpath(audio, folder))


@cache
def _value(label: str) -> str:
    return f"<ANNOTATION_VALUE>{escape(_NOT_XML.sub(' ', label), False)}</ANNOTATION_VALUE>"
