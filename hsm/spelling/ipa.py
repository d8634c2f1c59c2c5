"""What an IPA symbol sounds like, as far as finding the nearest of some others needs."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

# Rows are manners and columns places, as in the IPA's chart. A cell has a voiceless sound and a
# voiced one, with - for none, and then any that sound much like the voiced one.
_PLACES = (0, 0.5, 1.6, 2, 2.6, 2.9, 3.3, 4.2, 4.7, 5.4, 6)
_CONSONANTS = {
    # bilabial, labiodental, dental, alveolar, postalveolar, retroflex, palatal, velar, uvular,
    # pharyngeal, glottal
    (0, 0, 0): "pbɓ -- -- tdɗ -- ʈɖᶑ cɟʄ kɡgɠ qɢʛ ʡ- ʔ-",
    (0, 2, 0): "-m -ɱ -- -n -- -ɳ -ɲȵ -ŋ -ɴ -- --",
    (1.6, 0, 0): "ɸβ fv θð sz ʃʒ ʂʐ çʝ xɣ χʁ ħʕʢ hɦ",
    (1.6, 0, 0.3): "-- -- -- -- ɧ- -- ɕʑ -- -- ʜ- --",
    (1.6, 0, 0.6): "-- -- -- -- ɬɮ -- -- -- -- -- --",
    (2.2, 0.8, 0): "-ʙ -ⱱ -- -ɾɺ -- -ɽ -- -- -- -- --",
    (2.2, 0.8, 0.3): "-- -- -- -r -- -- -- -- -ʀ -- --",
    (3, 0.8, 0): "ʍw -ʋ -- -ɹ -- -ɻ -jɥ -ɰ -- -- --",
    (3, 0.8, 1.2): "-- -- -- -lɫ -- -ɭ -ʎ -ʟ -- -- --",
    (0.5, 0, 0): "ʘ- -- ǀ- ǃ- ǁ- -- ǂ- -- -- -- --",
}
# By height, then from front to back: unrounded and rounded.
_VOWELS = {
    0: "iy ɨʉ ɯu",
    0.6: "ɪʏ ᵻᵿ ɿʊ",
    1: "eø ɘɵ ɤo",
    1.5: "-- əɚ --",
    2: "ɛœ ɜɞɝ ʌɔ",
    2.6: "æ- ɐ- --",
    3: "-ɶ aä ɑɒ",
}
_VOICING = 1.2
_MARK = 0.25  # the distance for each diacritic that only one of two phones has
TIES = "\u0361\u035c"
_AFFRICATE = re.compile("^([tdp])(?=[szʃʒɕʑʂʐf])")
_SILENT_MARKS = "\u032a\u031f\u0320\u033a\u033b"  # dental and the like, which few lexicons agree on


def _chart() -> dict[str, np.ndarray]:
    points = {}
    for manner, row in _CONSONANTS.items():
        for place, cell in zip(_PLACES, row.split(), strict=True):
            for rank, letter in enumerate(cell):
                points[letter] = np.array([0, *manner, place / 1.5, _VOICING * (rank > 0)])
    for height, row in _VOWELS.items():
        for back, cell in enumerate(row.split()):
            for rank, letter in enumerate(cell):
                points[letter] = np.array([9, height, back, 0.6 * (rank > 0), 0, 0])
    del points["-"]
    return points


_CHART = _chart()


def is_ipa_letter(letter: str) -> bool:
    return letter in _CHART


def is_vowel(phone: str) -> bool:
    return any(_CHART[letter][0] for letter in letters_of(phone)[:1])


@cache
def _parts(phone: str) -> tuple[str, frozenset[str]]:
    """Its IPA letters, and its diacritics."""
    signs = unicodedata.normalize("NFD", phone).replace("c\u0327", "ç").replace("'", "ʼ")
    letters = "".join(filter(is_ipa_letter, signs))
    return letters, frozenset(signs) - {*letters, *TIES, *_SILENT_MARKS}


def letters_of(phone: str) -> str:
    return _parts(phone)[0]


def distances(phone: str, others: Sequence[str]) -> np.ndarray:
    """(others, 2) of its start from theirs, and of its end from theirs. All need an IPA letter."""
    letters, marks = _parts(phone)
    result = np.empty((len(others), 2))
    for row, (theirs, their_marks) in zip(result, map(_parts, others), strict=True):
        row[:] = [np.linalg.norm(_CHART[letters[end]] - _CHART[theirs[end]]) for end in (0, -1)]
        row += row.mean() / 4 + _MARK * (len(marks ^ their_marks) + abs(len(letters) - len(theirs)))
    return result


def broad(phone: str) -> str:
    """Without length and dental marks, on which few lexicons agree, and with an affricate's tie."""
    return _AFFRICATE.sub("\\1\u0361", phone.replace("\u032a", "").replace("ː", ""))
