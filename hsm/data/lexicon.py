"""Pronunciation lexicons: `word phone phone ...`, one line for each pronunciation."""

import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

from hsm.errors import HsmError
from hsm.io.atomic import write_text
from hsm.io.ctm import SILENCE
from hsm.io.tables import read_rows

Lexicon = dict[str, list[tuple[str, ...]]]

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_MOST_NUMBERS = 4  # Kaldi has one probability; the Montreal Forced Aligner adds three for silence
_VARIANT = re.compile(r"(.+)\(\d+\)")  # as in CMUdict


def read_lexicon(path: Path, known: Collection[str] | None = None) -> Lexicon:
    """Alternatives are sorted and repeats dropped, so the order of lines has no effect.

    Given a model's `known` phones, any other is an error.
    """
    rows = [row for row in read_rows(path) if row.key != "#" and not row.key.startswith(";;;")]
    words = {row.key for row in rows}
    # Phones may be whole numbers, so it takes a fraction to show that there are probabilities.
    weighted = any(
        _NUMBER.fullmatch(one) and not one.isdecimal() for row in rows for one in row.fields[:1]
    )
    found: dict[str, set[tuple[str, ...]]] = {}
    for row in rows:
        fields = list(takewhile("#".__ne__, row.fields))
        numbers = len(list(takewhile(_NUMBER.fullmatch, fields))) if weighted else 0
        phones = tuple(fields[min(numbers, _MOST_NUMBERS) :])
        if not phones:
            raise HsmError(f'{row.place}: "{row.key}" has no phones; write `word phone phone ...`')
        if known and (strays := [phone for phone in phones if phone not in known]):
            raise HsmError(
                f'{row.place}: the model has no phone "{strays[0]}"; train it with this lexicon'
            )
        variant = _VARIANT.fullmatch(row.key)
        word = variant[1] if variant and variant[1] in words else row.key
        found.setdefault(word, set()).add(phones)
    if not found:
        raise HsmError(f"{path}: holds no words")
    return {word: sorted(found[word]) for word in sorted(found)}


def write_lexicon(path: Path, lexicon: Lexicon) -> None:
    lines = (f"{word} {' '.join(phones)}\n" for word in sorted(lexicon) for phones in lexicon[word])
    write_text(path, "".join(lines))


def phones_of(lexicon: Lexicon) -> list[str]:
    """But for silence, which every model has."""
    used = {phone for spoken in lexicon.values() for phones in spoken for phone in phones}
    return sorted(used - {SILENCE})
