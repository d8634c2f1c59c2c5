"""Searching a project, for a stretch of it, a clip, or a sequence of units."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from hsm.errors import HsmError
from hsm.features.extract import Stream
from hsm.features.framing import SAMPLE_RATE
from hsm.features.normalise import Normaliser, is_speech
from hsm.features.shift import at_usual_shift
from hsm.inference.reader import ModelReader
from hsm.io.archive import read_archive
from hsm.io.audio import Audio
from hsm.project.project import Project
from hsm.search.examples import LONGEST_QUERY, Hit, Index, steps_of

_FEWEST_STEPS = 3
_CLIP_MARGIN = 5  # frames kept around a clip's loud ones
_OWN_FRAMES = 100  # with so many of speech, a clip's own mean counts as much as the project's


class Searcher:
    def __init__(self, project: Project, encoder: str | None = None) -> None:
        self._project, self._encoder = project, encoder

    @cached_property
    def index(self) -> Index:
        project = self._project
        reader = ModelReader(f"scp:{project.target.folder}/feats.scp", project.model)
        shift = project.model.front_end.frame_shift
        return Index((key, at_usual_shift(features, shift)) for key, features in reader)

    def by_stretch(
        self, utterances: Sequence[tuple[str, float]], start: float, end: float, top: int
    ) -> list[Hit]:
        """`utterances` are those of one time line, each with its start on it."""
        if not 0 <= start < end <= start + LONGEST_QUERY:
            raise HsmError(f"a query must end after it starts, and within {LONGEST_QUERY} s")
        parts = [
            self.index.places(key, start - offset, end - offset)
            for key, offset in utterances
            if key in self.index and offset < end
        ]
        if sum(map(len, parts)) < _FEWEST_STEPS:
            raise HsmError("less than 60 ms of this stretch was analysed")
        return self.index.search_places(np.concatenate(parts), top)

    def by_clip(self, path: str, top: int) -> list[Hit]:
        """Without the silence around it."""
        front_end, stream, length = self._project.model.front_end, self._new_stream(), 0
        for block in Audio(path, SAMPLE_RATE):
            if (length := length + len(block)) > LONGEST_QUERY * SAMPLE_RATE:
                raise HsmError(f"{path}: is over {LONGEST_QUERY} s long; cut out the word")
            stream.feed(block)
        frames = stream.finish()
        loud = np.flatnonzero(len(frames) and is_speech(frames[:, 0]) & front_end.spoken(frames))
        if len(loud) < 2 * _FEWEST_STEPS:
            raise HsmError(f"{path}: holds no speech")
        centre, scale = self._typical
        if len(centre) != frames.shape[1]:  # the project's frames were wide
            centre, scale = (np.r_[one[: frames.shape[1] - 1], one[-1]] for one in (centre, scale))
        own = len(loud) / (len(loud) + _OWN_FRAMES)
        normaliser = Normaliser(centre + own * (frames[loud].mean(axis=0) - centre), scale)
        features = front_end.observer()(front_end.features(frames, normaliser))
        kept = features[max(loud[0] - _CLIP_MARGIN, 0) : loud[-1] + _CLIP_MARGIN]
        return self.index.search(steps_of(kept.astype(np.float32)), top)

    def by_labels(self, labels: Sequence[str], top: int) -> list[Hit]:
        """The surest first."""
        hits = []
        for key, segments in self._project.segments.items():
            for index in (i for i, one in enumerate(segments) if one.label == labels[0]):
                run = segments[index : index + len(labels)]
                if [one.label for one in run] == list(labels):
                    sureness = sum(one.confidence or 0 for one in run) / len(run)
                    hits.append(Hit(key, run[0].start, run[-1].end, sureness))
        return sorted(hits, key=lambda hit: -hit.score)[:top]

    def unknown_labels(self, labels: Sequence[str]) -> list[str]:
        model = self._project.model
        known = {model.names.get(unit, unit) for unit in model.inventory}
        return [one for one in labels if one not in known]

    @cached_property
    def _new_stream(self) -> Callable[[], Stream]:
        return self._project.model.front_end.extractor("cpu", self._encoder)

    @cached_property
    def _typical(self) -> Normaliser:
        records = read_archive(f"scp:{self._project.target.folder}/cmvn.scp")
        return Normaliser(*np.median([Normaliser.from_cmvn(one) for _, one, _ in records], axis=0))
