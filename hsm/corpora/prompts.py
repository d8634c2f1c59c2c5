"""From a corpus's prompts to a data directory: all of them, or those fit to train a prior."""

import functools
import hashlib
import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsm.corpora.pronunciation import Pronouncer
from hsm.corpora.recordings import RATE, read_recording, trimmed, write_wav
from hsm.corpora.references import ORIGINS
from hsm.data.directory import DataDirectory, Utterance
from hsm.data.lexicon import Lexicon
from hsm.errors import HsmError, Unusable, and_more
from hsm.io.tables import nfc, write_table

_SLOWEST, _FASTEST = 2, 22  # phones a second
_LONGEST_SECONDS = 40
_MOST_NAMED = 5
_MOST_GAPS = 0.05  # as a share of the prompts
_UNREADABLE_MARKS = "[]()<>{}*#%&@/\\"  # comments, or signs that are read in several ways


class Prompt(NamedTuple):
    key: str
    speaker: str
    audio: Path
    text: str


def plain_words(text: str) -> list[str]:
    """Lower-case words without punctuation; none if the text does not fix what is said."""
    kinds = [unicodedata.category(letter)[0] for letter in text]
    if "N" in kinds or "S" in kinds or any(mark in text for mark in _UNREADABLE_MARKS):
        return []
    kept = (
        letter if kind in "LM" or letter in "'\u200d" else "" if letter == "\u200c" else " "
        for letter, kind in zip(text.replace("’", "'"), kinds, strict=True)
    )
    words = [word for part in nfc("".join(kept)).split() if (word := part.strip("'"))]
    if not text.isupper() and any(len(word) > 1 and word.isupper() for word in words):
        return []  # an abbreviation
    return [word.lower() for word in words]


def write_whole(out: Path, prompts: Iterable[Prompt], pronounce: Pronouncer | None = None) -> str:
    """Every prompt, with its audio untouched and in place. Without `pronounce`, no transcripts."""
    originals = _checked(out, prompts)
    listed = list(originals)
    recordings = {one.key: str(one.audio.absolute()) for one in listed}
    utterances = {}
    lexicon: Lexicon = {}
    for key, speaker, audio, text in listed:
        words = tuple(nfc(text).split())
        utterances[key] = Utterance(key, speaker, words=words if pronounce else None)
        for word in words:
            if pronounce and not lexicon.setdefault(word, pronounce(word)):
                raise HsmError(f'{audio}: the corpus has no pronunciation of "{word}"')
    DataDirectory(recordings, utterances, lexicon).save(out)
    write_table(out / ORIGINS, {one.key: f"0 inf {key}" for one, key in originals.items()})
    return f"{len(listed)} utterances, {len({one.speaker for one in listed})} speakers"


def write_source(
    out: Path,
    prompts: Iterable[Prompt],
    pronounce: Pronouncer,
    *,
    minutes: float = math.inf,
    utterances: float = math.inf,
    words_of: Callable[[str], list[str]] = plain_words,
    read: Callable[[Path], np.ndarray] = read_recording,
    gaps: bool = False,
) -> str:
    """A transcribed subset, with its audio trimmed and rewritten under `out`.

    The speaker with the least speech so far goes next, in an order that the ids fix.
    `gaps` is for a corpus whose published copy may lack a few of its recordings.
    """
    pronounce = functools.cache(pronounce)
    waiting: dict[str, list[Prompt]] = {}
    originals = _checked(out, prompts, _MOST_GAPS * gaps)
    for prompt in sorted(originals, key=_shuffled):
        waiting.setdefault(prompt.speaker, []).append(prompt)
    turns = [(0.0, speaker) for speaker in sorted(waiting)]
    recordings: dict[str, str] = {}
    kept: dict[str, Utterance] = {}
    dropped: dict[str, _Unfit] = {}
    origins: dict[str, str] = {}
    total = 0.0
    while turns and len(kept) < utterances:
        spoken, speaker = heapq.heappop(turns)
        key, _, audio, text = prompt = waiting[speaker].pop()
        words = words_of(text)
        try:
            start, samples = _matching_audio(audio, words, pronounce, read)
        except _Unfit as reason:
            dropped[originals[prompt]] = reason
        else:
            if kept and total + len(samples) / RATE > 60 * minutes:
                break
            total, spoken = total + len(samples) / RATE, spoken + len(samples) / RATE
            recordings[key] = write_wav(out / "audio" / f"{key}.wav", samples)
            kept[key] = Utterance(key, speaker, words=tuple(words))
            origins[key] = f"{start / RATE} {len(samples) / RATE} {originals[prompt]}"
        if waiting[speaker]:
            heapq.heappush(turns, (spoken, speaker))

    counts = Counter(one.args[0] for one in dropped.values())
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
    lines = {key: " ".join(": ".join(one.args).split()) for key, one in dropped.items()}
    write_table(out / "dropped.txt", lines)
    if not kept:
        raise HsmError(f"{out}: no utterance is usable ({reasons}); see {out / 'dropped.txt'}")
    lexicon = {word: pronounce(word) for one in kept.values() for word in one.words or ()}
    DataDirectory(recordings, kept, lexicon).save(out)
    write_table(out / ORIGINS, origins)
    speakers = len({one.speaker for one in kept.values()})
    summary = f"{len(kept)} utterances, {total / 60:.1f} minutes, {speakers} speakers"
    if not dropped:
        return summary
    named = ", ".join(sorted(dropped)[:_MOST_NAMED]) + ", ..." * (len(dropped) > _MOST_NAMED)
    return f"{summary}; dropped {reasons} ({named}; all are in {out / 'dropped.txt'})"


class _Unfit(Exception):
    """Why a prompt is left out: a kind of cause, and then its particulars."""


def _matching_audio(
    audio: Path, words: list[str], pronounce: Pronouncer, read: Callable[[Path], np.ndarray]
) -> tuple[int, np.ndarray]:
    """The first sample that is kept, and all of them."""
    if not words:
        raise _Unfit("with digits, signs, abbreviations or no text")
    if unknown := [word for word in words if not pronounce(word)]:
        raise _Unfit("with a word of unknown pronunciation", " ".join(unknown))
    try:
        part = trimmed(whole := read(audio))
    except Unusable, FileNotFoundError:
        raise _Unfit("with missing or unreadable audio", str(audio)) from None
    seconds = len(whole[part]) / RATE
    phones = sum(len(pronounce(word)[0]) for word in words)
    if not _SLOWEST * seconds <= phones <= _FASTEST * seconds:
        raise _Unfit("too long or short for their text", f"{phones} phones in {seconds:.1f} s")
    if seconds > _LONGEST_SECONDS:
        raise _Unfit(f"over {_LONGEST_SECONDS} s long")
    return part.start, whole[part]


def _checked(out: Path, prompts: Iterable[Prompt], may_lack: float = 0) -> dict[Prompt, str]:
    """Each with an id that starts with its speaker's, as Kaldi's sorting needs, and its old id."""
    listed: dict[str, Prompt] = {}
    originals = {}
    for old, speaker, audio, text in prompts:
        key = re.sub(r"[\s/]", "-", old if old.startswith(speaker) else f"{speaker}_{old}")
        originals[prompt := Prompt(key, speaker, audio, text)] = old
        if listed.setdefault(key, prompt) != prompt:
            raise HsmError(f'{audio}: the id "{key}" is also that of {listed[key].audio}')
    missing = [one.audio for one in listed.values() if not one.audio.is_file()]
    if len(missing) > may_lack * len(listed):
        raise HsmError(f"{missing[0]}: is missing from the corpus{and_more(missing)}")
    if not listed:
        raise HsmError(f"{out}: the corpus lists no utterances")
    return originals


def _shuffled(prompt: Prompt) -> bytes:
    return hashlib.sha256(prompt.key.encode()).digest()
