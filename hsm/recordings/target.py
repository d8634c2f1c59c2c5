"""An experiment's utterances, and where users see them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from hsm.data.directory import DataDirectory
from hsm.io.ctm import Segment
from hsm.recordings.catalogue import came_from_folder, load_catalogue
from hsm.recordings.timeline import moved

type Decoded = Mapping[str, list[Segment]]  # by utterance, from its start


class Target:
    def __init__(self, folder: Path, pieces: Mapping[str, tuple[str, float]] | None = None) -> None:
        """`pieces` are the origins of a data directory's utterances, if some were cut."""
        self.folder, self.data = folder, DataDirectory.load(folder, check_audio=False)
        self.recordings, self.from_folder = (
            load_catalogue(folder, self.data),
            came_from_folder(folder),
        )
        # Each utterance's id in the CTM files, and its start there
        self.origins = {
            key: (one.recording, one.start) if self.from_folder else (key, 0.0)
            for key, one in self.data.utterances.items()
        } | dict(pieces or {})
        self.utterances_of: dict[str, list[str]] = {}  # each recording's, in time order
        for key, one in sorted(self.data.utterances.items(), key=lambda item: item[1].start):
            self.utterances_of.setdefault(one.recording, []).append(key)

    def in_recording(self, keys: Iterable[str], decoded: Decoded) -> list[Segment]:
        """The segments of these utterances, from their recording's start."""
        starts = self.data.utterances
        return [*moved(decoded.get(key, []), starts[key].start) for key in keys]
