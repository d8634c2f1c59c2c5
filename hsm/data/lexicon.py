"""Pronunciation lexicons: `word phone phone ...`, one line for each pronunciation."""

from collections.abc import Collection
from pathlib import Path

from hsm.errors import HsmError
from hsm.io.atomic import write_text
from hsm.io.ctm import SILENCE
from hsm.io.tables import read_rows

Lexicon = dict[str, list[tuple[str, ...]]]


def read_lexicon(path: Path, known: Collection[str] | None = None) -> Lexicon:
    """Alternatives are sorted and repeats dropped, so the order of lines has no effect.

    Given a model's `known` phones, any other is an error.
    """
    found: dict[str, set[tuple[str, ...]]] = {}
    for row in read_rows(path):
        phones = tuple(row.fields)
        if not phones:
            raise HsmError(f'{row.place}: "{row.key}" has no phones; write `word phone phone ...`')
        if "." in phones[0] and phones[0].replace(".", "", 1).isdecimal():
            raise HsmError(f'{row.place}: "{phones[0]}" is a probability; remove that column')
        if known and (strays := [phone for phone in phones if phone not in known]):
            raise HsmError(
                f'{row.place}: the model has no phone "{strays[0]}"; train it with this lexicon'
            )
        found.setdefault(row.key, set()).add(phones)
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
