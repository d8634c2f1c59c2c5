"""From transcripts as they are typed to words and phones."""

import unicodedata

import pytest

from hsm.errors import HsmError
from hsm.spelling.ipa import distances
from hsm.spelling.letters import NOTE, Speller
from hsm.spelling.rules import read_rules
from hsm.spelling.words import words_of


def spell(text, lexicon=None, rules=None):
    speller = Speller(words := words_of(text), lexicon or {}, rules or {})
    spoken = [speller.pronunciations(word) for word in words]
    return ["?" if one == NOTE else " ".join(one[0]) for one in spoken], speller


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Well, yes — no!", ["Well,", "yes—", "no!"]),
        ("« Oui » ?", ["«Oui»?"]),
        ("a [door  slams], b (not sure) c", ["a", "[door_slams],", "b", "(not_sure)", "c"]),
        ("wa(n) ba\u00adna…ko\t\nli", ["wa(n)", "bana…", "ko", "li"]),
        (" ... ", []),
    ],
)
def test_words_keep_their_spelling(text, words):
    assert words_of(text) == words


def test_ipa_keeps_its_diacritics_ties_and_length():
    text = "ˈt͡ʃʰaː.kʷã k'ɛ́n̩ ⁿda˥˩ pa:ɡ͡bɔ̃ʔ"
    expected = ["t͡ʃʰ aː kʷ ã", "k' ɛ n̩", "ⁿd a", "p a: ɡ͡b ɔ̃ ʔ"]
    for form in ("NFC", "NFD"):
        assert spell(unicodedata.normalize(form, text))[0] == expected


def test_capitals_punctuation_tones_and_notes():
    phones, speller = spell('"Ámi-tu," ma55 1990 [laughs] (unclear). xxx l’a ŊÈ')
    assert phones == ["a m i t u", "m a", "?", "?", "?", "?", "l a", "ŋ e"]
    assert speller.letters["á", "a"] == 1 and speller.letters["5", "no sound"] == 2


def test_letters_that_are_not_ipa_start_from_guesses():
    _, speller = spell("ya дом 山")
    assert speller.sounds["y"] == ["j", "i"] and speller.sounds["д"][0] == "d"
    assert speller.letters["y", "learned, from j/i"] == 1
    assert spell("yː ʃy")[1].sounds["y"] == ["y"]


@pytest.mark.parametrize(
    "content",
    [
        "# digraphs\nng ŋ\nng' ŋ ɡ\nch tʃ  # as in Spanish\naa aː\nh\n7 ʔ\ne$ ə\n",
        "\ufeffGrapheme\tFrequency\tIPA\r\nng\t3\tŋ\r\nng’\t\tŋ ɡ\r\nch\t1\tch/tʃ\r\naa\t\taː\r\n"
        "h\t1\tNULL\r\n7\t1\tʔ\r\ne$\t1\tə\r\n^\t\tNULL\r\n",
    ],
    ids=["lines", "profile"],
)
def test_rules_take_the_longest_match_and_the_lexicon_outranks_them(content, tmp_path):
    (tmp_path / "rules").write_text(content)
    rules, lexicon = read_rules(tmp_path / "rules"), {"nga": [("n", "a")]}
    phones, _ = spell("NGo ng'áa Chehe. Nga, a7a", lexicon, rules)
    assert phones == ["ŋ o", "ŋ ɡ aː", "tʃ e ə", "n a", "a ʔ a"]


def test_rules_that_disagree_are_refused(tmp_path):
    (tmp_path / "rules").write_text("c k\nc s\n")
    with pytest.raises(HsmError, match='rules:2: "c" has other phones'):
        read_rules(tmp_path / "rules")
    (tmp_path / "rules").write_text("ng,ŋ\n")
    with pytest.raises(HsmError, match="rules:1: expected `letters phones`"):
        read_rules(tmp_path / "rules")


def test_an_arpabet_lexicon_starts_from_the_right_sounds():
    _, speller = spell("she yacht", {"SHE": [("SH", "IY1")], "YACHT": [("Y", "AA1", "T")]})
    assert speller.sounds == {"SH": ["ʃ"], "IY1": ["i"], "Y": ["j"], "AA1": ["ɑ"], "T": ["t"]}


@pytest.mark.parametrize(
    ("phone", "start", "end"),
    [("ɓ", "b", "b"), ("t͡ɬ'", "t", "s"), ("ɒː", "ɑ", "ɑ"), ("ɴ", "ŋ", "ŋ"), ("k͡p", "k", "p")],
)
def test_the_nearest_phone(phone, start, end):
    others = ["p", "b", "t", "k", "s", "m", "n", "ŋ", "l", "i", "u", "a", "ɑ"]
    assert [others[one] for one in distances(phone, others).argmin(axis=0)] == [start, end]
