"""The alignments and drafts of utterances, on the time lines that users see."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hsm.alignment.passages import Placed, Transcripts
from hsm.annotations.tier import Tier
from hsm.io.ctm import SILENCE, Segment
from hsm.recordings.spans import Span, outside, union
from hsm.recordings.target import Decoded, Target
from hsm.recordings.timeline import join_parts, moved, without_overlaps


def load_aligned(folder: Path) -> Target:
    return Target(folder, Transcripts.load(folder).origins)


def lines(target: Target, decoded: Decoded) -> Iterator[tuple[str, list[Segment]]]:
    """By the ids of units.ctm. Where two people talk at once, their segments overlap."""
    joined: dict[str, list[Segment]] = {}
    for key, segments in decoded.items():
        name, start = target.origins[key]
        joined.setdefault(name, []).extend(moved(segments, start))
    for name, segments in sorted(joined.items()):
        aligned = name in target.recordings and any(one.label == SILENCE for one in segments)
        yield name, _with_silence(segments, target.recordings[name].pauses if aligned else [])


def aligned_tiers(
    target: Target, recording: str, phones: Decoded, words: Decoded, draft: Decoded
) -> list[Tier]:
    """Each speaker has their own, if there are several."""
    utterances, own = target.data.utterances, target.utterances_of.get(recording, [])
    voices: dict[str, list[str]] = {}
    for key in filter(phones.__contains__, own):
        voices.setdefault(utterances[key].speaker, []).append(key)

    def spoken(keys: Iterable[str], decoded: Decoded) -> list[Segment]:
        return without_overlaps(
            one for one in target.in_recording(keys, decoded) if one.label != SILENCE
        )

    def sentence(key: str) -> list[Segment]:
        one = utterances[key]
        end = one.end - one.start if one.end else draft[key][-1].end
        return [Segment(0, end, " ".join(word.label for word in draft[key]))]

    tiers = []
    for speaker, keys in sorted(voices.items()):
        prefix = f"{speaker} - " * (len(voices) > 1)
        bare = [Segment(*one[:3]) for one in spoken(keys, phones)]
        tiers += [Tier(f"{prefix}words", spoken(keys, words)), Tier(f"{prefix}phones", bare)]
    sentences = {key: sentence(key) for key in own if key in draft}
    return tiers + [Tier("draft", spoken(sentences, sentences))] * bool(sentences)


def worst_first(target: Target, placed: Placed, fits: Mapping[str, float]) -> Iterator[list[str]]:
    """A table of the utterances, with the ids and times of the CTM files."""
    transcripts = Transcripts.load(target.folder)
    yield ["fit", "id", "start", "end", "transcript"]
    for key in sorted(placed, key=lambda key: fits.get(key, 0)):
        (name, start), one = target.origins[key], target.data.utterances[key]
        end = f"{start + one.end - one.start:.2f}" if one.end else ""
        yield [
            f"{fits.get(key, 0):.2f}",
            name,
            f"{start:.2f}",
            end,
            transcripts.text_of(placed[key]),
        ]


def _with_silence(segments: list[Segment], pauses: list[Span]) -> list[Segment]:
    """Silence is only where nobody is heard."""
    spoken = [one for one in segments if one.label != SILENCE]
    heard = union(one[:2] for one in spoken)
    quiet = union([*(one[:2] for one in segments if one.label == SILENCE), *pauses])
    return sorted(
        [*spoken, *join_parts([], (part for one in quiet for part in outside(one, heard)))]
    )
