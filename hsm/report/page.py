"""report.html: the one file to send to a colleague."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from hsm.project.project import Project
from hsm.recordings.timeline import moved
from hsm.report import media
from hsm.report.inventory import Inventory, Json, sample_measures, under_names
from hsm.report.media import Clip
from hsm.report.summary import render_page, summary_of
from hsm.scoring.frames import PairedFrames

# With every list on the page cut to a fixed length, this keeps the file under 15 MB.
SOUND_BYTES = 9_000_000
_MOST_CLIPS = 600
_EXAMPLES = 3
_CONTEXT = 0.6  # seconds on each side
_LONGEST_EXAMPLE = 1.0
_UTTERANCES = 6
_LONGEST_UTTERANCE = 15.0


def render_report(project: Project, frames: PairedFrames | None, *, speech: bool) -> str:
    inventory = Inventory(project)
    summary = summary_of(project, inventory, frames)
    embedded = {"summary": summary, "tokens": {}, "clips": [], "measures": {}}
    return render_page(
        summary["title"], embedded | (_speech(project, inventory, summary) if speech else {})
    )


def _speech(project: Project, inventory: Inventory, summary: Json) -> Json:
    tokens = {
        unit["name"]: inventory.tokens(unit["name"], slice(_EXAMPLES)) for unit in summary["units"]
    }
    # Every unit gets its first example before any gets its second.
    ranked = [one for rank in zip_longest(*tokens.values()) for one in rank if one][:_MOST_CLIPS]
    around = [
        _clip(
            project,
            one["utterance"],
            one["start"] - _CONTEXT,
            min(one["end"], one["start"] + _LONGEST_EXAMPLE) + _CONTEXT,
        )
        for one in ranked
    ]
    whole = [_clip(project, key, 0, np.inf) for key in _full_utterances(project)]
    samples = media.cut_clips([*whole, *around], project.target.data.recordings, project.channel)
    clips, numbers, room = list[Json](), {}, SOUND_BYTES
    for clip in filter(samples.__contains__, dict.fromkeys([*whole, *around])):
        sound = media.sound_of(samples[clip])
        if (room := room - len(sound)) >= 0:
            start = project.target.data.utterances[clip.utterance].start
            shown = moved(project.segments[clip.utterance], start)
            tier = [one[:3] for one in shown if one.end > clip.start and one.start < clip.end]
            numbers[clip] = len(clips)
            tiers = [{"name": "units", "segments": tier}]
            clips.append(clip._asdict() | {"sound": sound, "whole": clip in whole, "tiers": tiers})
    for token, clip in zip(ranked, around, strict=True):
        token["clip"] = numbers.get(clip)
    heard = {
        name: [one for one in own if one.get("clip") is not None] for name, own in tokens.items()
    }
    measures = {
        name: [{key: one[key] for key in ("pitch", "formants")} for one in own]
        for name, own in under_names(sample_measures(project), project.model.names).items()
    }
    return {"tokens": heard, "clips": clips, "measures": measures}


def _clip(project: Project, key: str, start: float, end: float) -> Clip:
    """It never reaches outside its utterance, where a speaker who was left out may be talking."""
    utterance = project.target.data.utterances[key]
    start = max(start, utterance.start)
    end = min(end, utterance.start + project.segments[key][-1].end, start + _LONGEST_UTTERANCE)
    return Clip(utterance.recording, key, round(start, 2), round(end, 2))


def _full_utterances(project: Project) -> Iterator[str]:
    """From all through the corpus, preferring those that are full of speech and early."""
    segments, utterances = project.segments, project.target.data.utterances
    for group in np.array_split(sorted(segments), min(_UTTERANCES, len(segments))):
        yield max(
            group.tolist(), key=lambda key: (min(len(segments[key]), 25), -utterances[key].start)
        )
