"""A reference timed by recording or by utterance, against units timed in either way."""

from pathlib import Path

from hsm.data.directory import DataDirectory
from hsm.errors import HsmError, and_more
from hsm.io.ctm import within
from hsm.recordings.catalogue import came_from_folder
from hsm.scoring.alignments import Alignment

_MOST_OVERSHOOT = 0.5  # seconds


def check_reference(
    reference: Alignment, data: DataDirectory, place: str, *, partial: bool
) -> None:
    """Each id must be an utterance's or a recording's. If `partial`, one such id is enough."""
    if not any(reference.values()):
        raise HsmError(f"{place}: labels no time")
    strays = [key for key in reference if key not in data.utterances and key not in data.recordings]
    if strays and not (partial and len(strays) < len(reference)):
        raise HsmError(
            f'{place}: "{strays[0]}"{and_more(strays)} is neither an utterance nor a recording of '
            f'the target, whose ids are such as "{min(data.utterances or data.recordings)}"'
        )
    for key in reference.keys() & data.utterances.keys():
        one, reached = data.utterances[key], max((one.end for one in reference[key]), default=0)
        if one.end and reached > one.end - one.start + _MOST_OVERSHOOT and key != one.recording:
            raise HsmError(
                f'{place}: "{key}" runs to {reached:.2f} s, but that utterance lasts '
                f"{one.end - one.start:.2f} s; count from its start, or use its recording's id"
            )


def matched(
    reference: Alignment, hypothesis: Alignment, folder: Path
) -> tuple[Alignment, Alignment]:
    """Both with the hypothesis's kind of id. It gets any that were skipped, without labels."""
    data = DataDirectory.load(folder, check_audio=False)
    by_recording = came_from_folder(folder) or hypothesis.keys().isdisjoint(data.utterances)
    by_recording &= not hypothesis.keys().isdisjoint(data.recordings)
    known = data.recordings if by_recording else data.utterances
    lines = {key: line for key, line in reference.items() if key in known}
    others = {key: line for key, line in reference.items() if key not in known}
    used = set()
    for key, one in sorted(data.utterances.items(), key=lambda item: item[1].start):
        if by_recording and key in others:
            lines.setdefault(one.recording, []).extend(within(others[key], -one.start, None))
            used.add(key)
        elif not by_recording and key not in lines and one.recording in others:
            lines[key] = within(others[one.recording], one.start, one.end)
            used.add(one.recording)
    skipped: Alignment = {key: [] for key in lines}
    return lines | {key: others[key] for key in others.keys() - used}, skipped | hypothesis
