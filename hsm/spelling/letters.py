"""Each word's phones: from a lexicon, from spelling rules, or else letter by letter."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from anyascii import anyascii

from hsm.data.lexicon import Lexicon
from hsm.io.ctm import SILENCE
from hsm.io.tables import nfc
from hsm.spelling.ipa import TIES, is_ipa_letter, is_vowel, letters_of
from hsm.spelling.rules import Rules, plain
from hsm.spelling.words import bare, is_note

ANY_SOUND = "spn"  # the phone of what a transcript notes but does not spell
NOTE: list[tuple[str, ...]] = [(ANY_SOUND,), (SILENCE,)]

# Tone and stress
_PROSODY = re.compile("[\u0300-\u0302\u0304\u030b\u030c\u030f\u1dc4-\u1dc9˥-˩ˈˌꜛꜜ↗↘¹²³⁴⁵]")
_APOSTROPHES = "'ʼ"
_ONLY_IN_IPA = re.compile("[ːʰʷʲ\u0361ɡʃʒɾɹʁʂʐɕʑɪʊʌɐɑɒˈ]")
# What practical spellings use a letter for
_USES = {
    "c": "k tʃ ts s", "j": "j dʒ ʒ", "q": "k q", "x": "x ʃ s", "y": "j i", "ñ": "ɲ", "š": "ʃ",
    "ž": "ʒ", "č": "tʃ", "ṣ": "ʃ", "ẹ": "ɛ", "ọ": "ɔ", "ε": "ɛ", "ʻ": "ʔ", "ꞌ": "ʔ", "ʼ": "ʔ",
}  # fmt: skip
_ARPABET = dict(
    re.findall(
        r"(\w+):(\w+)",
        """aa:ɑ ae:æ ah:ʌ ao:ɔ aw:aʊ ax:ə axr:ə ay:aɪ ch:tʃ dh:ð dx:ɾ eh:ɛ el:l em:m en:n er:ɜ ey:eɪ
        hh:h hv:h ih:ɪ ix:ɨ iy:i jh:dʒ ng:ŋ nx:n ow:oʊ oy:ɔɪ q:ʔ r:ɹ sh:ʃ th:θ uh:ʊ uw:u ux:ʉ y:j
        zh:ʒ bcl:b dcl:d gcl:ɡ kcl:k pcl:p tcl:t""",
    )
)


class Speller:
    def __init__(self, words: Iterable[str], lexicon: Lexicon, rules: Rules) -> None:
        """`words` are all those of the transcripts, which show whether they are IPA."""
        self._lexicon = lexicon
        self._folded = {word.casefold(): spoken for word, spoken in lexicon.items()} | lexicon
        # A capital has a rule of its own only where the small letter has another.
        self._rules = {letters.lower(): phones for letters, phones in rules.items()} | rules
        self._longest = max(map(len, rules), default=0)
        spelt = [word for word in words if not is_note(word)]
        self._is_ipa = 20 * sum(bool(_ONLY_IN_IPA.search(word)) for word in spelt) > len(spelt)
        listed = {one for spoken in lexicon.values() for phones in spoken for one in phones}
        names = {one.lower().rstrip("012") for one in listed}
        self._is_arpabet = len(names & {"aa", "ae", "ah", "eh", "ih", "iy", "uw", "hh"}) > 1
        self.sounds: dict[str, list[str]] = {}  # the IPA that each phone so far may stand for
        self.letters: Counter[tuple[str, str]] = Counter()  # by what each was taken for
        self._pieces = cache(lambda word: list(self._pieces_of(word)))

    def pronunciations(self, word: str) -> list[tuple[str, ...]]:
        """Call it for every occurrence, as it counts the letters."""
        forms = word, bare(word), bare(word).casefold(), bare(word).strip("'’").casefold()
        for form in forms[: 1 if is_note(word) else None]:
            if spoken := self._folded.get(form):
                for phone in {one for phones in spoken for one in phones} - {SILENCE, ANY_SOUND}:
                    self.sounds.setdefault(phone, self._sounds_of(phone, trusted=True))
                return spoken
        if is_note(word):
            return NOTE
        pieces = self._pieces(word)
        if next(
            (letters.isdecimal() and not own for letters, own, _ in pieces if letters.isalnum()),
            False,
        ):
            return NOTE  # a number; after a letter, a digit is a tone
        self.letters.update((letters, meaning) for letters, _, meaning in pieces)
        return [phones] if (phones := tuple(one for _, own, _ in pieces for one in own)) else NOTE

    def _pieces_of(self, word: str) -> Iterator[tuple[str, tuple[str, ...], str]]:
        """Its letters, each with its phones and with those in words."""
        rest = plain(word)
        whole = bare(rest)
        while rest:
            letters, phones = self._by_rule(rest, whole)
            if trusted := bool(letters):
                phones = tuple(map(nfc, phones))
            else:
                letters = _first_letter(rest, self._is_ipa)
                phones = _as_phones(letters, self._is_ipa)
            rest, meanings = rest[len(letters) :], []
            for phone in (one for one in phones if one not in (SILENCE, ANY_SOUND)):
                own = self.sounds.setdefault(phone, self._sounds_of(phone, trusted or self._is_ipa))
                meanings.append(
                    own[0] if own == [phone] else f"learned, from {'/'.join(own) or 'nothing'}"
                )
            meaning = " ".join(meanings) or ("any sound" if phones else "no sound")
            yield nfc(letters.lower()), phones, meaning

    def _by_rule(self, rest: str, whole: str) -> tuple[str, tuple[str, ...]]:
        """The longest match. Tone marks inside it are passed over, unless a rule has them."""
        first = "^" * (bare(rest) == whole)
        for size in range(min(2 * self._longest, len(rest)), 0, -1):
            letters, after = rest[:size], rest[size:]
            if after and unicodedata.combining(after[0]):
                continue
            last = "$" * (not bare(after))
            for form in (letters, letters.lower(), _PROSODY.sub("", letters.lower())):
                for key in (first + form + last, first + form, form + last, form):
                    if form and key in self._rules:
                        return letters, self._rules[key]
        return "", ()

    def _sounds_of(self, phone: str, trusted: bool) -> list[str]:
        if self._is_arpabet and phone.isascii():
            name = phone.lower().rstrip("012")
            return [_ARPABET.get(name, name)] if letters_of(name) else []
        if not trusted and (uses := _USES.get(phone) or _USES.get(plain(phone)[0])):
            return uses.split()
        if letters_of(phone):
            return [phone]
        latin = anyascii(phone).lower()
        return [latin, *_USES.get(latin[0], latin).split()] if letters_of(latin) else []


def _first_letter(text: str, is_ipa: bool) -> str:
    """With the marks that follow it, and what a tie joins to it."""
    size = 1
    if is_ipa and text[0] in "ⁿᵐᵑˀ" and len(text) > 1:  # these come before their letter
        size = 2
    while size < len(text) and text[0].isalpha():
        sign = text[size]
        modifies = unicodedata.category(sign) in ("Mn", "Lm", "Sk") and sign not in "ⁿᵐᵑʻˈˌ`^"
        if sign in _APOSTROPHES + ":":  # an ejective, or length
            modifies = (is_ipa or sign == "ʼ") and (sign == ":" or not is_vowel(text[0]))
        if not (modifies or text[size - 1] in TIES):
            break
        size += 1
    return text[:size]


def _as_phones(letters: str, is_ipa: bool) -> tuple[str, ...]:
    phone = nfc(_PROSODY.sub("", letters if is_ipa_letter(letters[0]) else letters.lower()))
    kind = unicodedata.category(phone[0]) if phone else ""
    is_sound = kind in ("Ll", "Lo", "Lu", "Lt", "Mc") or phone[:1] in list("ʻʼⁿᵐᵑˀ")
    return (phone,) if is_sound else ()
