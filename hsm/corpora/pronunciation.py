"""Three ways from a word to its pronunciations: a lexicon, espeak-ng, or the spelling."""

import itertools
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from hsm.corpora import espeak
from hsm.data.lexicon import Lexicon
from hsm.io.tables import read_rows

Pronouncer = Callable[[str], list[tuple[str, ...]]]  # an empty list: the word is unknown
Rules = Mapping[str, list[str]]


def read_rules(path: Path) -> dict[str, list[str]]:
    """A table of `symbol phone phone ...`, where a symbol alone is silent and `# ` a comment."""
    return {row.key: row.fields for row in read_rows(path) if row.key != "#"}


def from_lexicon(lexicon: Lexicon) -> Pronouncer:
    return lambda word: lexicon.get(word, [])


def from_espeak(voice: str, corrections: Rules | None = None) -> Pronouncer:
    """`corrections` replace single phones of espeak-ng's. A doubled phone becomes a long one."""

    def pronounce(word: str) -> list[tuple[str, ...]]:
        spoken = espeak.pronounce(word, voice)
        corrected = (new for old in spoken for new in (corrections or {}).get(old, [old]))
        phones = tuple(
            phone if len(list(repeats)) == 1 else phone.rstrip("ː") + "ː"
            for phone, repeats in itertools.groupby(corrected)
        )
        return [phones] if phones else []

    return pronounce


def from_spelling(rules: Rules | None = None) -> Pronouncer:
    """The longest spelling that has a rule goes first. Without rules, each letter is a phone."""
    if rules is None:
        return lambda word: [tuple(word)]
    spellings = re.compile("|".join(map(re.escape, sorted(rules, key=len, reverse=True))))

    def pronounce(word: str) -> list[tuple[str, ...]]:
        parts = spellings.findall(word)
        phones = tuple(phone for part in parts for phone in rules[part])
        return [phones] if phones and "".join(parts) == word else []

    return pronounce
