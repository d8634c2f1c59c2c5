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
from hsm.corpora.recordings import RATE, read_recording, trim, write_wav
from hsm.data.directory import DataDirectory, Utterance
from hsm.data.lexicon import Lexicon
from hsm.errors import HsmError, Unusable, and_more
from hsm.io.tables import nfc

_SLOWEST, _FASTEST = 2, 22  # phones a second
_LONGEST_SECONDS = 40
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
    listed = _checked(out, prompts)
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
    for prompt in sorted(_checked(out, prompts, _MOST_GAPS * gaps), key=_shuffled):
        waiting.setdefault(prompt.speaker, []).append(prompt)
    turns = [(0.0, speaker) for speaker in sorted(waiting)]
    recordings: dict[str, str] = {}
    kept: dict[str, Utterance] = {}
    dropped: Counter[str] = Counter()
    total = 0.0
    while turns and len(kept) < utterances:
        spoken, speaker = heapq.heappop(turns)
        key, _, audio, text = waiting[speaker].pop()
        words = words_of(text)
        try:
            samples = _matching_audio(audio, words, pronounce, read)
        except _Unfit as reason:
            dropped[str(reason)] += 1
        else:
            if kept and total + len(samples) / RATE > 60 * minutes:
                break
            total, spoken = total + len(samples) / RATE, spoken + len(samples) / RATE
            recordings[key] = write_wav(out / "audio" / f"{key}.wav", samples)
            kept[key] = Utterance(key, speaker, words=tuple(words))
        if waiting[speaker]:
            heapq.heappush(turns, (spoken, speaker))

    reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
    if not kept:
        raise HsmError(f"{out}: no utterance is usable ({reasons})")
    lexicon = {word: pronounce(word) for one in kept.values() for word in one.words or ()}
    DataDirectory(recordings, kept, lexicon).save(out)
    speakers = len({one.speaker for one in kept.values()})
    summary = f"{len(kept)} utterances, {total / 60:.1f} minutes, {speakers} speakers"
    return f"{summary}; dropped {reasons}" if dropped else summary


class _Unfit(Exception):
    """Why a prompt is left out."""


def _matching_audio(
    audio: Path, words: list[str], pronounce: Pronouncer, read: Callable[[Path], np.ndarray]
) -> np.ndarray:
    if not words:
        raise _Unfit("with digits, signs, abbreviations or no text")
    if not all(map(pronounce, words)):
        raise _Unfit("with a word of unknown pronunciation")
    try:
        samples = trim(read(audio))
    except Unusable, FileNotFoundError:
        raise _Unfit("with missing or unreadable audio") from None
    seconds = len(samples) / RATE
    phones = sum(len(pronounce(word)[0]) for word in words)
    if not _SLOWEST * seconds <= phones <= _FASTEST * seconds:
        raise _Unfit("too long or short for their text")
    if seconds > _LONGEST_SECONDS:
        raise _Unfit(f"over {_LONGEST_SECONDS} s long")
    return samples


def _checked(out: Path, prompts: Iterable[Prompt], may_lack: float = 0) -> list[Prompt]:
    """The prompts, with ids that start with their speaker's, which Kaldi's sorting needs."""
    listed: dict[str, Prompt] = {}
    for key, speaker, audio, text in prompts:
        key = re.sub(r"[\s/]", "-", key if key.startswith(speaker) else f"{speaker}_{key}")
        prompt = Prompt(key, speaker, audio, text)
        if listed.setdefault(key, prompt) != prompt:
            raise HsmError(f'{audio}: the id "{key}" is also that of {listed[key].audio}')
    missing = [one.audio for one in listed.values() if not one.audio.is_file()]
    if len(missing) > may_lack * len(listed):
        raise HsmError(f"{missing[0]}: is missing from the corpus{and_more(missing)}")
    if not listed:
        raise HsmError(f"{out}: the corpus lists no utterances")
    return list(listed.values())


def _shuffled(prompt: Prompt) -> bytes:
    return hashlib.sha256(prompt.key.encode()).digest()
