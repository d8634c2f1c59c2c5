"""ELAN's annotation documents.

A new one starts from pympi-ling's. A user's is handled as XML, because a round trip through
pympi-ling drops what it does not model, such as links to vocabularies and between annotations.
"""

import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import count
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pympi

from hsm.annotations.tier import Tier, unused_name
from hsm.errors import HsmError
from hsm.io.ctm import Segment
from hsm.io.tables import nfc

_ASSOCIATION = "Symbolic_Association"
_MEDIA = "HEADER/MEDIA_DESCRIPTOR"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")
Span = tuple[float, float]


def read_eaf(path: Path, audio: Path | None = None) -> list[Tier]:
    """Times are those of `audio`, which the document may have linked with an offset."""
    try:
        return list(_tiers(ElementTree.parse(path).getroot(), audio))
    except (ElementTree.ParseError, LookupError, ValueError):
        raise HsmError(f"{path}: is not a whole ELAN file; save it again from ELAN") from None


def _tiers(root: Element, audio: Path | None) -> Iterator[Tier]:
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError
    origin = _origin(root, audio)
    times = {
        slot.attrib["TIME_SLOT_ID"]: (int(slot.attrib["TIME_VALUE"]) + origin) / 1000
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    tiers = {tier.attrib["TIER_ID"]: tier for tier in root.iterfind("TIER")}
    spans: dict[str, Span] = {}

    @cache
    def place(name: str) -> None:
        if parent := tiers[name].get("PARENT_REF"):
            place(parent)
        spans.update(_aligned_spans(tiers[name], times))
        spans.update(_referring_spans(tiers[name], spans))

    for name, tier in tiers.items():
        place(name)
        segments = [
            Segment(*spans[one.attrib["ANNOTATION_ID"]], one.findtext("ANNOTATION_VALUE", ""))
            for one in tier.iterfind("ANNOTATION/*")
        ]
        yield Tier(name, sorted(segments), tier.get("PARTICIPANT", ""))


def _aligned_spans(tier: Element, times: dict[str, float]) -> dict[str, Span]:
    """Slots without a time are spread evenly between their neighbours, and added to `times`."""
    slots = {
        one.attrib["ANNOTATION_ID"]: (one.attrib["TIME_SLOT_REF1"], one.attrib["TIME_SLOT_REF2"])
        for one in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")
    }
    following = dict(slots.values())
    for first in [slot for slot in following if slot in times]:
        chain = [first, following.pop(first)]
        while chain[-1] not in times:
            chain.append(following.pop(chain[-1]))
        if len(chain) > 2:
            spread = np.linspace(times[first], times[chain[-1]], len(chain)).tolist()
            times.update(zip(chain, spread, strict=True))
    return {key: (times[first], times[last]) for key, (first, last) in slots.items()}


def _referring_spans(tier: Element, spans: dict[str, Span]) -> dict[str, Span]:
    """Annotations share their parent's time equally, as ELAN draws them."""
    children: dict[str, list[str]] = {}
    for one in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
        children.setdefault(one.attrib["ANNOTATION_REF"], []).append(one.attrib["ANNOTATION_ID"])
    result: dict[str, Span] = {}
    for parent, keys in children.items():
        edges = np.linspace(*spans[parent], len(keys) + 1).tolist()
        result |= {key: (edges[index], edges[index + 1]) for index, key in enumerate(keys)}
    return result


def _descriptor(root: Element, audio: Path | None) -> Element | None:
    for media in root.iterfind(_MEDIA):
        name = unquote(media.get("MEDIA_URL", "")).rpartition("/")[2]
        if audio is None or nfc(name) == nfc(audio.name):
            return media
    return None


def _origin(root: Element, audio: Path | None) -> int:
    """The millisecond of the audio at which the document's time starts."""
    media = _descriptor(root, audio)
    return 0 if media is None else int(media.get("TIME_ORIGIN", 0))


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

    def __init__(self, original: Path | None, audio: Path | None, folder: Path) -> None:
        root = ElementTree.fromstring(original.read_bytes() if original else _blank_document())
        self._root, self._origin = root, _origin(root, audio)
        self._header = next(root.iter("HEADER"))
        self.tier_names = {tier.attrib["TIER_ID"] for tier in root.iterfind("TIER")}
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
        name = unused_name(name or "unnamed", self.tier_names)
        self.tier_names.add(name)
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
            self._header.insert(len(self._root.findall(_MEDIA)), own)
        # ELAN writes and reads these without percent-encoding.
        own.set("MEDIA_URL", f"file://{audio}")
        own.set("RELATIVE_MEDIA_URL", os.path.relpath(audio, folder))


@cache
def _value(label: str) -> str:
    return f"<ANNOTATION_VALUE>{escape(_NOT_XML.sub(' ', label), False)}</ANNOTATION_VALUE>"
