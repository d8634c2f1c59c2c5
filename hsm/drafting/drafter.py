"""The drafter: its training, its file, and its words for an utterance."""

import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from hsm.drafting.network import LetterNetwork, train_letters
from hsm.drafting.search import SPACE, Automaton, best_letters, letter_model
from hsm.errors import HsmError
from hsm.features.normalise import Normaliser, is_speech
from hsm.features.normalised import NormalisedReader
from hsm.frontends.base import FrontEnd
from hsm.io.ctm import FRAMES_PER_SECOND, Segment
from hsm.io.tables import nfc
from hsm.io.tensors import Tensors, load_tensors, put_together, save_tensors, taken_apart
from hsm.spelling.words import bare, is_note

_STEP = 2  # frames
_MARGIN = 30  # frames kept before the first loud one, and after the last
_WEIGHT, _BONUS = 0.9, 1.0  # of the n-gram, and in nats for each letter
_FEWEST_PASSES, _MOST_PASSES = 8, 40
_STEPS_SEEN = 1_200_000  # as far as those allow
_HELD_OUT_SHARE, _MOST_HELD_OUT = 16, 150  # one utterance in so many


class Speech(NamedTuple):
    first: int  # the frame at which the steps start
    steps: np.ndarray  # float16


def read_speech(
    front_end: FrontEnd, cmvn: str, archive: str, only: Container[str] | None = None
) -> Iterator[tuple[str, Speech]]:
    for key, frames, normaliser in NormalisedReader(cmvn, archive):
        if only is None or key in only:
            yield key, _speech_in(frames, normaliser, front_end.spoken(frames))


def _speech_in(frames: np.ndarray, normaliser: Normaliser, spoken: np.ndarray) -> Speech:
    (loud,) = (is_speech(frames[:, 0]) & spoken).nonzero()
    first, last = (max(loud[0] - _MARGIN, 0), loud[-1] + _MARGIN) if len(loud) else (0, 0)
    scaled = ((frames - normaliser.centre) / normaliser.scale).clip(-9, 9) * spoken[:, None]
    return Speech(int(first), scaled[first:last:_STEP].astype(np.float16))


def as_drafted(words: Sequence[str]) -> str:
    """Without notes, capitals and punctuation. Accents are letters of their own."""
    spelt = (bare(word).lower() for word in words if not is_note(word))
    return unicodedata.normalize("NFD", " ".join(filter(None, spelt)))


@dataclass(frozen=True, eq=False)
class Drafter:
    letters: list[str]
    sentences: list[str]  # from which the n-gram is made
    weights: Tensors

    def draft(self, speech: Speech) -> list[Segment]:
        """A word's times are those of its first and last letter, so they are rough."""
        if not len(speech.steps):
            return []
        logs = self._network.posteriors(speech.steps)
        found = best_letters(logs, self._model, _WEIGHT, _BONUS)
        words = []
        for is_space, group in groupby(np.flatnonzero(found), lambda step: found[step] == SPACE):
            if not is_space and (steps := list(group)):
                span = speech.first + _STEP * np.array([steps[0], steps[-1] + 1])
                start, end = (span / FRAMES_PER_SECOND).tolist()
                text = nfc("".join(self.letters[letter] for letter in found[steps]))
                sureness = float(np.exp(logs[steps, found[steps]]).mean())
                words.append(Segment(start, end, text, sureness))
        return words

    @cached_property
    def _network(self) -> LetterNetwork:
        return LetterNetwork.of(self.weights)

    @cached_property
    def _model(self) -> Automaton:
        return letter_model(_numbered(self.sentences, self.letters), len(self.letters))

    def save(self, path: Path) -> None:
        save_tensors(path, "drafter", *taken_apart(self, "drafter"))

    @classmethod
    def load(cls, path: Path) -> Drafter:
        return put_together(cls, *load_tensors(path, "drafter")[:2], "drafter")


def train_drafter(
    speech: Mapping[str, Speech],
    text: Mapping[str, str],
    *,
    seed: int,
    device: str,
    checkpoint: Path,
) -> tuple[Drafter, dict[str, float]]:
    """With the error rates on a little that it was not trained on. `text` is `as_drafted`."""
    keys = [key for key in sorted(text) if len(speech[key].steps)]
    if not keys:
        raise HsmError("the transcribed utterances hold no speech, so there is nothing to learn")
    stride = max(_HELD_OUT_SHARE, len(keys) // _MOST_HELD_OUT)
    held_out = keys[min(stride, len(keys)) // 2 :: stride] if len(keys) > 1 else []
    training = sorted(set(keys) - set(held_out))
    letters = ["", " ", *sorted(set("".join(text.values())) - {" "})]
    sentences = [text[key] for key in training]
    inputs = [speech[key].steps for key in training]
    passes = int(np.clip(_STEPS_SEEN / sum(map(len, inputs)), _FEWEST_PASSES, _MOST_PASSES))
    examples = list(zip(inputs, _numbered(sentences, letters), strict=True))
    weights = train_letters(
        examples, len(letters), passes=passes, seed=seed, device=device, checkpoint=checkpoint
    )
    tested = Drafter(letters, sentences, weights)
    drafts = (as_drafted([one.label for one in tested.draft(speech[key])]) for key in held_out)
    rates = error_rates([text[key] for key in held_out], list(drafts))
    return Drafter(letters, [text[key] for key in keys], weights), rates


def error_rates(references: Sequence[str], drafts: Sequence[str]) -> dict[str, float]:
    """In percent. Letters are counted without spaces and accents, and words with their accents."""

    def letters(text: str) -> list[str]:
        return [one for one in text if one != " " and not unicodedata.combining(one)]

    rates: dict[str, float] = {}
    for name, split in ("letter", letters), ("word", str.split):
        edits = sum(map(Levenshtein.distance, map(split, references), map(split, drafts)))
        rates[f"{name}s"] = length = sum(map(len, map(split, references)))
        rates[f"{name}_errors"] = round(100 * edits / max(length, 1), 1)
    return rates


def _numbered(sentences: Sequence[str], letters: Sequence[str]) -> list[list[int]]:
    numbers = {letter: number for number, letter in enumerate(letters)}
    return [[numbers[letter] for letter in sentence] for sentence in sentences]
