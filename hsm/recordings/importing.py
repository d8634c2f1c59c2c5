"""A folder of recordings as a data directory."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hsm.annotations.files import merged_tiers
from hsm.data.directory import DataDirectory, Utterance
from hsm.errors import HsmError, Unusable, and_more
from hsm.features.framing import SAMPLE_RATE
from hsm.io.audio import stream_audio
from hsm.io.tables import nfc, write_table
from hsm.recordings.catalogue import Recording, save_catalogue
from hsm.recordings.folder import (
    ANNOTATION_SUFFIXES,
    by_stem,
    find_files,
    find_recordings,
    id_of,
    stem_of,
)
from hsm.recordings.pauses import Speech, find_speech
from hsm.recordings.turns import TurnFinder

SKIPPED_FILES = "skipped_files.txt"


def survey(path: Path, channel: int | None) -> Speech | str:
    """A recording's speech, or why it cannot be used."""
    source = str(path.absolute())
    if re.search("[\r\n\ufeff\ud800-\udfff]", source):
        return "has a line break, or bytes that are not UTF-8, in its name; rename it"
    try:
        return find_speech(stream_audio(source, SAMPLE_RATE, channel))
    except Unusable as reason:
        return str(reason).removeprefix(f"{source}: ")
    except OSError as error:
        return f"cannot be read: {error.strerror}"


def without_speakers(data: DataDirectory, names: Collection[str], place: Path) -> DataDirectory:
    if not (unwanted := set(map(nfc, names))):
        return data
    if unknown := sorted(unwanted - {one.speaker for one in data.utterances.values()}):
        raise HsmError(f'{place}: has no speaker "{unknown[0]}" to leave out; see its utt2spk')
    kept = {key: one for key, one in data.utterances.items() if one.speaker not in unwanted}
    if not kept:
        raise HsmError(f"{place}: every speaker is left out")
    recordings = {one.recording: data.recordings[one.recording] for one in kept.values()}
    return DataDirectory(recordings, kept)


@dataclass
class Imported:
    data: DataDirectory = field(default_factory=lambda: DataDirectory({}, {}))
    recordings: dict[str, Recording] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return sum((one.end or 0) - one.start for one in self.data.utterances.values())

    def save(self, folder: Path) -> None:
        self.data.save(folder)
        save_catalogue(folder, self.recordings)
        write_table(folder / SKIPPED_FILES, self.skipped)


def import_folder(
    folder: Path, surveys: Mapping[str, Speech | str], finder: TurnFinder, min_speech: float
) -> Imported:
    """`surveys` has the result of `survey` for each id."""
    found, result = find_recordings(folder), Imported()
    if found.keys() != surveys.keys():
        raise HsmError(f"{folder}: its files changed while they were being read; run again")
    beside = by_stem(find_files(folder, ANNOTATION_SUFFIXES))
    faults = []
    for key, (name, path) in found.items():
        speech, shown = surveys[key], id_of(nfc(path.as_posix()))
        if isinstance(speech, str):
            result.skipped[shown] = speech
            faults.append(f"{shown} {speech}")
            continue
        audio = folder.absolute() / path
        annotations = [folder.absolute() / one for one in beside.get(stem_of(path), [])]
        try:
            tiers = merged_tiers(annotations, audio)
        except HsmError as error:
            if finder.tier_patterns or finder.excluded:
                raise
            result.skipped[id_of(stem_of(path)) + ":tiers"] = f"not carried over, as {error}"
            tiers, annotations = [], []
        turns = finder.turns(key, path, speech, tiers)
        result.recordings[key] = Recording(
            name, str(audio), speech.duration, list(map(str, annotations))
        )
        if not turns:
            left_out = "has only speakers who are left out, or an empty tier"
            result.skipped[shown] = left_out if speech.spans else "holds no speech"
            continue
        result.data.recordings[key] = str(audio)
        for turn in turns:
            utterance = Utterance(key, id_of(nfc(turn.label)), turn.start, turn.end)
            result.data.utterances[f"{key}-{round(100 * turn.start):07d}"] = utterance

    if 2 * len(faults) > len(found):
        raise HsmError(
            f"{folder}: {len(faults)} of {len(found)} recordings cannot be used, which is over "
            f"half: {faults[0]}{and_more(faults)}"
        )
    finder.check_names(folder)
    if not result.data.utterances:
        left = " that is not left out" if finder.excluded else ""
        raise HsmError(
            f"{folder}: found no speech{left} in its {len(found)} recording(s); "
            "listen to one, and check --channel"
        )
    if result.seconds < min_speech:
        raise HsmError(
            f"{folder}: too little speech to learn from: {result.seconds:.0f} s, where the least "
            f"is {min_speech:.0f} s; add recordings, or apply a model with --trained"
        )
    return result
