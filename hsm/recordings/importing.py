"""A folder of recordings as a data directory."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hsm.annotations.tier import unused_name
from hsm.data.directory import DataDirectory, Utterance
from hsm.errors import HsmError, Unusable, and_more
from hsm.features.framing import SAMPLE_RATE
from hsm.io.audio import Audio
from hsm.io.ctm import Segment
from hsm.io.tables import nfc, write_table
from hsm.recordings.catalogue import FILE_NAME, Recording, save_catalogue
from hsm.recordings.folder import find_ignored, find_recordings, id_of
from hsm.recordings.marks import read_marks
from hsm.recordings.pauses import Speech, find_speech
from hsm.recordings.spans import Span, outside, union
from hsm.recordings.turns import TurnFinder

SKIPPED_FILES = "skipped_files.txt"


def survey(path: Path, channel: int | None) -> Speech | str:
    """A recording's speech, or why it cannot be used."""
    source = str(path.absolute())
    if re.search("[\r\n\ufeff\ud800-\udfff]", source):
        return "has a line break, or bytes that are not UTF-8, in its name; rename it"
    try:
        audio = Audio(source, SAMPLE_RATE, channel)
        return find_speech(audio)._replace(lost=audio.lost)
    except Unusable as reason:
        return str(reason).removeprefix(f"{source}: ")
    except OSError as error:
        return f"cannot be read: {error.strerror}"


def without_speakers(
    data: DataDirectory, names: Collection[str], place: Path
) -> tuple[DataDirectory, dict[str, str]]:
    """An utterance in which one of them can be heard goes too, and is listed."""
    if not (unwanted := set(map(nfc, names))):
        return data, {}
    if unknown := sorted(unwanted - {one.speaker for one in data.utterances.values()}):
        raise HsmError(f'{place}: has no speaker "{unknown[0]}" to leave out; see its utt2spk')
    theirs: dict[str, list[Span]] = {}
    for one in data.utterances.values():
        if one.speaker in unwanted:
            theirs.setdefault(one.recording, []).append((one.start, one.end or math.inf))
    theirs = {key: union(spans) for key, spans in theirs.items()}
    kept, skipped = {}, {}
    for key, one in data.utterances.items():
        span = one.start, one.end or math.inf
        if list(outside(span, theirs.get(one.recording, []))) == [span]:
            kept[key] = one
        elif one.speaker not in unwanted:
            skipped[key] = "overlaps a speaker who is left out"
    if not kept:
        raise HsmError(f"{place}: every speaker is left out")
    recordings = {one.recording: data.recordings[one.recording] for one in kept.values()}
    return DataDirectory(recordings, kept), skipped


@dataclass
class Imported:
    data: DataDirectory = field(default_factory=lambda: DataDirectory({}, {}))
    recordings: dict[str, Recording] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    ids: dict[tuple[str, Segment], str] = field(default_factory=dict)  # of each recording's turns

    @property
    def seconds(self) -> float:
        return sum((one.end or 0) - one.start for one in self.data.utterances.values())

    def save(self, folder: Path) -> None:
        self.data.save(folder)
        if self.recordings:
            save_catalogue(folder, self.recordings)
        else:
            (folder / FILE_NAME).unlink(missing_ok=True)
        write_table(folder / SKIPPED_FILES, self.skipped)


def import_folder(
    folder: Path, surveys: Mapping[str, Speech | str], finder: TurnFinder, min_speech: float
) -> Imported:
    """`surveys` has the result of `survey` for each id."""
    found, result = find_recordings(folder), Imported()
    if found.keys() != surveys.keys():
        raise HsmError(f"{folder}: its files changed while they were being read; run again")
    marks, unused = read_marks(folder, {key: path for key, (_, path) in found.items()}, finder)
    for path, reason in (unused | find_ignored(folder)).items():
        result.skipped[id_of(nfc(path.as_posix()))] = reason
    faults = []
    for key, (name, path) in found.items():
        speech, shown = surveys[key], id_of(nfc(path.as_posix()))
        if isinstance(speech, str):
            result.skipped[shown] = speech
            faults.append(f"{shown} {speech}")
            continue
        audio = folder.absolute() / path
        turns, pauses = finder.turns(key, path, speech, marks[key].chosen, marks[key].unwanted)
        result.recordings[key] = Recording(
            name, str(audio), speech.duration, marks[key].ties, pauses
        )
        if not turns:
            result.skipped[shown] = finder.NO_TURNS if speech.spans else "holds no speech"
            continue
        result.data.recordings[key] = str(audio)
        for turn in turns:
            utterance = Utterance(key, id_of(nfc(turn.label)), turn.start, turn.end)
            named = unused_name(f"{key}-{round(100 * turn.start):07d}", result.data.utterances)
            result.data.utterances[named], result.ids[key, turn] = utterance, named

    if 2 * len(faults) > len(found):
        raise HsmError(
            f"{folder}: {len(faults)} of {len(found)} recordings cannot be used, which is over "
            f"half: {faults[0]}{and_more(faults)}"
        )
    finder.check_names(folder)
    result.skipped |= _left_out(finder)
    if not result.data.utterances:
        left = " that is not left out" if finder.excluded else ""
        if finder.NOTHING_FOUND and any(
            one.spans for one in surveys.values() if not isinstance(one, str)
        ):
            raise HsmError(f"{folder}: {finder.NOTHING_FOUND}")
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


def _left_out(finder: TurnFinder) -> dict[str, str]:
    """Totals, under keys that sort before the files' names."""
    totals = {}
    if finder.excluded:
        totals["(excluded)"] = f"{finder.excluded_seconds:.1f} s in which an excluded speaker talks"
    if finder.overlap_seconds:
        totals["(overlaps)"] = (
            f"{finder.overlap_seconds:.1f} s in which two people talk at once, "
            f"which is all of {finder.covered_turns} turn(s)"
        )
    if finder.untimed_turns:
        totals["(unaligned)"] = f"{finder.untimed_turns} annotation(s) that have no times"
    return totals
