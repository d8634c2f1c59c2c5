"""The words of a transcript, and the notes among them."""

import re
import unicodedata

from hsm.io.tables import nfc

_BRACKETED = r"\(\([^()]*\)\)|\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}|\*[^*\s][^*]*\*"
_TOKEN = re.compile(rf"(?<!\w)(?:{_BRACKETED})(?!\w)[^\w\s\[(<{{]*|[^\s—–…]+[—–…]*|[—–…]+")
_NOTE = re.compile(rf"(?:{_BRACKETED})\W*|\W*(?:[xX]{{3,}}|[yY]{{3}}|[wW]{{3}}|\?{{3,}})\W*")


def words_of(text: str) -> list[str]:
    """As they were typed. A note is one word, with _ for its spaces.

    Punctuation that stands alone joins the word before it, or else the next.
    """
    words, waiting = [], ""
    for token in _TOKEN.findall(_visible(text)):
        token = "_".join(token.split())
        if is_note(token) or any(sign.isalnum() for sign in token):
            words.append(waiting + token)
            waiting = ""
        elif words:
            words[-1] += token
        else:
            waiting += token
    return words


def is_note(word: str) -> bool:
    """It stands for a sound, or for words that it does not spell."""
    return bool(_NOTE.fullmatch(word.lstrip("\"'“‘«„—–-")))


def bare(word: str) -> str:
    """Without the punctuation around it. An apostrophe may be a letter, so it stays."""
    kept = [unicodedata.category(sign)[0] != "P" or sign in "'’" for sign in word]
    return word[kept.index(True) : len(word) - kept[::-1].index(True)] if any(kept) else ""


def _visible(text: str) -> str:
    """Control characters become spaces. Soft hyphens and marks of direction go."""
    return nfc(re.sub("[\xad\u200b\u200e\u200f\u2060\ufeff]", "", re.sub("[\0-\x1f]", " ", text)))
