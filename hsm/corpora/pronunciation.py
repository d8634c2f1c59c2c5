"""Three ways from a word to its pronunciations: a lexicon, espeak-ng, or the spelling."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from hsm.corpora import espeak
from hsm.data.lexicon import Lexicon
from hsm.io.tables import read_rows

Pronouncer = Callable[[str], list[tuple[str, ...]]]  # an empty list: the word is unknown
Rules = Mapping[str, str]  # a symbol, and its phones with spaces between


def read_rules(path: Path) -> Rules:
    """A table of `symbol phone phone ...`, where a symbol alone is silent and `# ` a comment."""
    return {row.key: " ".join(row.fields) for row in read_rows(path) if row.key != "#"}


def from_lexicon(lexicon: Lexicon) -> Pronouncer:
    return lambda word: lexicon.get(word, [])


def from_entries(entries: Iterable[tuple[str, Sequence[str]]]) -> Pronouncer:
    """Pairs of a word and its phones, in which a word may come several times."""
    found: dict[str, set[tuple[str, ...]]] = {}
    for word, phones in entries:
        if phones:
            found.setdefault(word, set()).add(tuple(phones))
    return from_lexicon({word: sorted(spoken) for word, spoken in found.items()})


def from_espeak(voice: str, corrections: Rules | None = None) -> Pronouncer:
    """`corrections` replace single phones of espeak-ng's."""

    def pronounce(word: str) -> list[tuple[str, ...]]:
        spoken = espeak.pronounce(word, voice)
        phones = tuple(new for old in spoken for new in (corrections or {}).get(old, old).split())
        return [phones] if phones else []

    return pronounce


def from_spelling(rules: Rules | None = None) -> Pronouncer:
    """The longest spelling that has a rule goes first. Without rules, each letter is a phone."""
    if rules is None:
        return lambda word: [tuple(word)]
    spellings = re.compile("|".join(map(re.escape, sorted(rules, key=len, reverse=True))))

    def pronounce(word: str) -> list[tuple[str, ...]]:
        parts = spellings.findall(word)
        phones = tuple(phone for part in parts for phone in rules[part].split())
        return [phones] if phones and "".join(parts) == word else []

    return pronounce
