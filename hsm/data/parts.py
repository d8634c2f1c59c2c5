"""Parts of a data directory: for held-out tuning, and for the language embeddings."""

import hashlib
from collections.abc import Collection
from itertools import pairwise

from hsm.data.directory import DataDirectory
from hsm.errors import HsmError

_SHARE = 0.1
_MOST_UTTERANCES = 300
_MANY_SPEAKERS = 20


def hold_out(data: DataDirectory) -> tuple[DataDirectory, DataDirectory]:
    """The rest, and a part as new to it as a test would be.

    That is whole speakers if there are many, or else every reading of some sentences.
    The rest's lexicon lacks the words that only the held-out part says.
    """
    by_speaker = len({one.speaker for one in data.utterances.values()}) >= _MANY_SPEAKERS
    groups: dict[str, list[str]] = {}
    for key, one in data.utterances.items():
        groups.setdefault(one.speaker if by_speaker else " ".join(one.words or ()), []).append(key)
    if len(groups) < 2:
        raise HsmError("the training data needs at least two different transcripts")
    held: set[str] = set()
    wanted = min(_SHARE * len(data.utterances), _MOST_UTTERANCES)

    def rank(name: str) -> tuple[float, bytes]:
        """At random, but large groups last."""
        return max(len(groups[name]), wanted), hashlib.sha256(name.encode()).digest()

    for name in sorted(groups, key=rank)[:-1]:
        if len(held) < wanted:
            held.update(groups[name])
    rest = data.utterances.keys() - held
    new_words = _words(data, held) - _words(data, rest)
    return _part(data, rest, new_words), _part(data, held, ())


def divide(data: DataDirectory, count: int) -> list[DataDirectory]:
    """Equal numbers of utterances, in order of speaker, so that few speakers are in two parts."""
    keys = sorted(data.utterances, key=lambda key: (data.utterances[key].speaker, key))
    if len(keys) < count:
        raise HsmError(f"{len(keys)} utterances are too few for {count} parts")
    edges = [part * len(keys) // count for part in range(count + 1)]
    return [_part(data, keys[start:end], ()) for start, end in pairwise(edges)]


def _words(data: DataDirectory, keys: Collection[str]) -> set[str]:
    return {word for key in keys for word in data.utterances[key].words or ()}


def _part(data: DataDirectory, keys: Collection[str], without: Collection[str]) -> DataDirectory:
    utterances = {key: data.utterances[key] for key in sorted(keys)}
    recordings = {one.recording: data.recordings[one.recording] for one in utterances.values()}
    lexicon = {word: one for word, one in (data.lexicon or {}).items() if word not in without}
    return DataDirectory(recordings, utterances, lexicon)
