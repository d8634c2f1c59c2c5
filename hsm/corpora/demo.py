"""A synthetic corpus: espeak-ng reads made-up words with the sounds of several languages."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from hsm.corpora import espeak
from hsm.corpora.recordings import RATE, write_wav
from hsm.corpora.references import tile, write_reference
from hsm.data.directory import DataDirectory, Utterance
from hsm.io.atomic import write_text
from hsm.io.ctm import Segment


class Language(NamedTuple):
    """A voice, and the spellings of a syllable's three parts."""

    voice: str
    onsets: str
    vowels: str
    codas: str


SOURCES = {
    "finnish": Language("fi", "p t k d s h v j l r m n", "a e i o u y ä ö aa ii", "n s l t"),
    "hungarian": Language("hu", "p t k b d g f v sz z s cs m n ny l r", "a e i o u ö á é", "k n l"),
    "spanish": Language("es", "p t b d f s ch j m n ñ l r y", "a e i o u", "n s l r"),
    "swahili": Language("sw", "p t k b d g f v s z sh ch h m n ny l r w y", "a e i o u", "m n"),
    "turkish": Language("tr", "p t k b d g f v s z ş ç c h m n l r y", "a e i o u ı ü", "n k z"),
}
TARGET = Language("id", "p t k b d g f s z sy c j h m n ny l r w y", "a e i o u", "n s l ng")
SOURCE_SECONDS, TARGET_SECONDS = 150, 360

_SOURCE_SPEAKERS = ("m1", "f1", "m2", "f2", "m3", "f4", "m6")  # espeak-ng's voice variants
_TARGET_SPEAKERS = ("m4", "f3", "m7", "f5")
_VOCABULARY_SIZE = 300
_NOISE = 1e-3  # about 40 dB under the speech
_NOTE = "Synthetic speech: made-up words, spoken by espeak-ng. Written by hsm-make-demo.\n"


def write_demo(folder: Path, scale: float = 1.0) -> None:
    """Write transcribed sources/<language>/, and target/ with its reference phones.ctm."""
    for number, (name, language) in enumerate(SOURCES.items()):
        speakers = (2 * _SOURCE_SPEAKERS)[number : number + 4]
        place = folder / "sources" / name
        data, _ = _record(place, language, speakers, scale * SOURCE_SECONDS, seed=number)
        words = {word for one in data.utterances.values() for word in one.words or ()}
        lexicon = {word: [espeak.pronounce(word, language.voice)] for word in words}
        replace(data, lexicon=lexicon).save(place)

    place = folder / "target"
    data, phones = _record(place, TARGET, _TARGET_SPEAKERS, scale * TARGET_SECONDS, len(SOURCES))
    untranscribed = {key: replace(one, words=None) for key, one in data.utterances.items()}
    write_reference(place / "phones.ctm", phones)
    DataDirectory(data.recordings, untranscribed).save(place)
    write_text(folder / "README.txt", _NOTE)


def _record(
    folder: Path, language: Language, speakers: tuple[str, ...], seconds: float, seed: int
) -> tuple[DataDirectory, dict[str, list[Segment]]]:
    """The speakers take turns until `seconds` are filled and each has spoken."""
    random = np.random.default_rng(seed)
    vocabulary = list(_made_up_words(language, random))
    recordings: dict[str, str] = {}
    utterances, alignments = {}, {}
    while seconds > 0 or len(recordings) < len(speakers):
        variant = speakers[len(recordings) % len(speakers)]
        speaker = f"synthetic-{language.voice}-{variant}"
        key = f"{speaker}-{len(recordings):04d}"
        words = tuple(map(str, random.choice(vocabulary, random.integers(5, 10))))
        speech, phones = espeak.synthesise(
            " ".join(words) + ".",
            f"{language.voice}+{variant}",
            words_a_minute=int(random.integers(135, 165)),
            seed=seed,
        )
        lead = random.integers(10, 30) / 100
        audio = np.pad(soxr.resample(speech, espeak.RATE, RATE), (round(lead * RATE), 0))
        audio = 0.7 * audio + random.normal(0, _NOISE, len(audio))
        recordings[key] = write_wav(folder / "audio" / f"{key}.wav", audio)
        utterances[key] = Utterance(key, speaker, words=words)
        delayed = (Segment(one.start + lead, one.end + lead, one.label) for one in phones)
        alignments[key] = tile(delayed, len(audio) / RATE)
        seconds -= len(audio) / RATE
    return DataDirectory(recordings, dict(sorted(utterances.items()))), alignments


def _made_up_words(language: Language, random: np.random.Generator) -> Iterator[str]:
    onsets, vowels, codas = (part.split() for part in language[1:])
    for _ in range(_VOCABULARY_SIZE):
        syllables = (
            random.choice(onsets) + random.choice(vowels) for _ in range(random.integers(2, 4))
        )
        word = "".join(syllables) + (random.choice(codas) if random.random() < 0.3 else "")
        if espeak.pronounce(word, language.voice):
            yield word
