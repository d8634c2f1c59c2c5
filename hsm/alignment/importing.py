"""Recordings and their transcripts, as a data directory."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from hsm.alignment.passages import Passage, Transcripts
from hsm.annotations.tier import unused_name
from hsm.data.directory import DataDirectory, Utterance
from hsm.data.split import durations
from hsm.errors import HsmError, Unusable, and_more
from hsm.features.framing import SAMPLE_RATE
from hsm.io.audio import Audio
from hsm.io.tables import read_table
from hsm.recordings.importing import Imported, without_speakers
from hsm.recordings.pauses import Speech, find_speech
from hsm.recordings.transcripts import LONGEST, TranscriptFinder, pieces_of
from hsm.spelling.letters import Speller
from hsm.spelling.words import words_of

type Spoken = tuple[list[str], list[str], bool]  # a `Passage`, with its words as they were typed
type Origins = dict[str, tuple[str, float]]


def passages_of_folder(imported: Imported, finder: TranscriptFinder) -> list[Spoken]:
    return [
        (marked.words, [imported.ids[key, piece] for piece in marked.pieces], marked.whole)
        for key, passages in finder.passages.items()
        for marked in passages
    ]


def import_directory(
    source: Path, excluded: Collection[str], channel: int | None, drafting: bool
) -> tuple[Imported, list[Spoken], Origins]:
    """Utterances may lack a line of `text`. Long ones are cut at their pauses."""
    if not (source / "text").is_file():
        raise HsmError(f"{source}: has a wav.scp but no text, with lines of `utterance words`")
    whole, text = DataDirectory.load(source), read_table(source / "text")
    if strays := [row for key, row in text.items() if key not in whole.utterances]:
        raise HsmError(f'{strays[0].place}: "{strays[0].key}" is no utterance{and_more(strays)}')
    data, skipped = without_speakers(whole, excluded, source)
    seconds = durations(data)
    speech_of = cache(lambda key: find_speech(Audio(data.recordings[key], SAMPLE_RATE, channel)))
    utterances, passages, origins = dict[str, Utterance](), [], dict[str, tuple[str, float]]()
    for key, one in data.utterances.items():
        words, own = words_of(text[key].rest if key in text else ""), {key: one}
        if not (words or drafting):
            continue
        try:
            if not 0 < seconds[key] <= LONGEST:
                own = _cut(data, key, speech_of(one.recording))
        except Unusable as reason:
            skipped[key] = str(reason)
            continue
        utterances |= own
        origins |= {name: (key, piece.start - one.start) for name, piece in own.items()}
        if words and own:
            passages.append((words, list(own), key in own))
    recordings = {one.recording: data.recordings[one.recording] for one in utterances.values()}
    return Imported(DataDirectory(recordings, utterances), skipped=skipped), passages, origins


def _cut(data: DataDirectory, key: str, speech: Speech) -> dict[str, Utterance]:
    one = data.utterances[key]
    if (last := one.end or speech.duration) - one.start <= LONGEST:
        return {key: one}
    return {
        unused_name(f"{key}-{round(100 * start):07d}", data.utterances): replace(
            one, start=start, end=end
        )
        for start, end in pieces_of((one.start, last), speech.spans, [])
    }


def spelt(passages: Iterable[Spoken], speller: Speller, origins: Origins) -> Transcripts:
    numbers: dict[str, int] = {}
    pronunciations, numbered = dict[str, list[tuple[str, ...]]](), []
    for words, utterances, whole in passages:
        pronunciations |= {word: speller.pronunciations(word) for word in words}
        own = [numbers.setdefault(word, len(numbers)) for word in words]
        numbered.append(Passage(own, utterances, whole))
    sounds = dict(sorted(speller.sounds.items()))
    return Transcripts(numbered, list(numbers), list(pronunciations.values()), sounds, origins)
