"""Spelling files: lines of `letters phones`, or a CLDF orthography profile."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from hsm.errors import HsmError
from hsm.io.tables import read_rows

type Rules = dict[str, tuple[str, ...]]  # ^ and $ in the letters are a word's ends

_NOTHING = {"NULL", "∅", "+", "_", "#", "=", "->", "→"}
_HEADER = re.compile(r"\bgrapheme\b", re.IGNORECASE)


def plain(text: str) -> str:
    """As letters are compared: decomposed, and with one kind of apostrophe."""
    return unicodedata.normalize("NFD", text).replace("’", "'")


def read_rules(path: Path) -> Rules:
    rules: Rules = {}
    for place, letters, sounds in _entries(path):
        # In a profile, `written/meant` gives the IPA of a sound that its source wrote otherwise.
        named = (one.strip("/[]").rpartition("/")[2] for one in sounds.split())
        phones = tuple(one for one in named if one and one not in _NOTHING)
        if rules.setdefault(plain(letters), phones) != phones:
            raise HsmError(f'{place}: "{letters}" has other phones above; give it one line')
    if not rules:
        raise HsmError(f"{path}: has no line of `letters phones`")
    return rules


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    rows = [row for row in read_rows(path) if not row.key.startswith("#")]
    if not any(_HEADER.search(f"{row.key} {row.rest}") for row in rows):
        for row in rows:
            if re.search(r'.[,;].|^".+"$', row.key):
                raise HsmError(f"{row.place}: expected `letters phones`, with only spaces between")
            yield row.place, row.key, re.sub(r"\s#.*", "", row.rest)
        return
    lines = path.read_text("utf-8-sig").splitlines()
    first = next(
        number for number, line in enumerate(lines) if _HEADER.search(line) and line[0] != "#"
    )
    separator = max("\t,;", key=lines[first].count)
    quote = '"' if separator != "\t" or '"' in lines[first] else None  # else it may be a letter
    header, *records = csv.reader(lines[first:], delimiter=separator, quotechar=quote)
    names = [name.strip().casefold() for name in header]
    if "grapheme" not in names or len(names) < 2:
        raise HsmError(
            f"{path}:{first + 1}: a profile needs the columns Grapheme and IPA, between tabs"
        )
    letters = names.index("grapheme")
    sounds = names.index("ipa") if "ipa" in names else int(not letters)
    for number, record in enumerate(records, first + 2):
        cells = [cell.strip() for cell in record] + [""] * len(names)
        if cells[letters]:
            yield f"{path}:{number}", cells[letters], cells[sounds]
