"""The alignments and drafts of utterances, on the time lines that users see."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hsm.alignment.passages import Placed, Transcripts
from hsm.annotations.tier import Tier
from hsm.data.directory import DataDirectory
from hsm.io.ctm import SILENCE, Segment
from hsm.recordings.catalogue import came_from_folder, load_catalogue
from hsm.recordings.spans import Span, outside, union
from hsm.recordings.timeline import join_parts, moved, without_overlaps

type Decoded = Mapping[str, list[Segment]]  # by utterance, from its start


class Results:
    def __init__(self, folder: Path) -> None:
        self.data, self.transcripts = DataDirectory.load(folder), Transcripts.load(folder)
        self.recordings = load_catalogue(folder, self.data)
        self._origins = self.transcripts.origins
        if came_from_folder(folder):
            self._origins = {key: (u.recording, u.start) for key, u in self.data.utterances.items()}
        self._keys: dict[str, list[str]] = {}
        for key, one in self.data.utterances.items():
            self._keys.setdefault(one.recording, []).append(key)

    def lines(self, decoded: Decoded) -> Iterator[tuple[str, list[Segment]]]:
        """By the ids of units.ctm. Where two people talk at once, their segments overlap."""
        joined: dict[str, list[Segment]] = {}
        for key, segments in decoded.items():
            name, start = self._origins[key]
            joined.setdefault(name, []).extend(moved(segments, start))
        for name, segments in sorted(joined.items()):
            aligned = name in self.recordings and any(one.label == SILENCE for one in segments)
            yield name, _with_silence(segments, self.recordings[name].pauses if aligned else [])

    def tiers(self, recording: str, phones: Decoded, words: Decoded, draft: Decoded) -> list[Tier]:
        """Each speaker has their own, if there are several."""
        utterances, voices = self.data.utterances, dict[str, list[str]]()
        for key in self._keys.get(recording, []):
            if key in phones:
                voices.setdefault(utterances[key].speaker, []).append(key)

        def tier(name: str, keys: Iterable[str], decoded: Decoded) -> Tier:
            parts = (moved(decoded.get(key, []), utterances[key].start) for key in keys)
            spoken = (one for part in parts for one in part if one.label != SILENCE)
            return Tier(name, without_overlaps(spoken))

        tiers = []
        for speaker, keys in sorted(voices.items()):
            prefix = f"{speaker} - " * (len(voices) > 1)
            name, segments, *_ = tier(f"{prefix}phones", keys, phones)
            phone_tier = Tier(name, [Segment(*one[:3]) for one in segments])
            tiers += [tier(f"{prefix}words", keys, words), phone_tier]
        drafted = [key for key in self._keys.get(recording, []) if key in draft]
        sentences = {key: [self._sentence(key, draft[key])] for key in drafted}
        return tiers + [tier("draft", drafted, sentences)] * bool(drafted)

    def worst_first(self, placed: Placed, fits: Mapping[str, float]) -> Iterator[list[str]]:
        """A table of the utterances, with the ids and times of the CTM files."""
        yield ["fit", "id", "start", "end", "transcript"]
        for key in sorted(placed, key=lambda key: fits.get(key, 0)):
            (name, start), one = self._origins[key], self.data.utterances[key]
            end = f"{start + one.end - one.start:.2f}" if one.end else ""
            text = self.transcripts.text_of(placed[key])
            yield [f"{fits.get(key, 0):.2f}", name, f"{start:.2f}", end, text]

    def _sentence(self, key: str, words: list[Segment]) -> Segment:
        one = self.data.utterances[key]
        end = one.end - one.start if one.end else words[-1].end
        return Segment(0, end, " ".join(word.label for word in words))


def _with_silence(segments: list[Segment], pauses: list[Span]) -> list[Segment]:
    """Silence is only where nobody is heard."""
    spoken = [one for one in segments if one.label != SILENCE]
    heard = union(one[:2] for one in spoken)
    quiet = union([*(one[:2] for one in segments if one.label == SILENCE), *pauses])
    return sorted(
        [*spoken, *join_parts([], (part for one in quiet for part in outside(one, heard)))]
    )
