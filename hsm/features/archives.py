"""Feature archives, checked before any of their numbers reach a kernel."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hsm.errors import HsmError
from hsm.features.shift import shift_in
from hsm.io.archive import read_archive
from hsm.io.sidecar import Settings, settings_beside
from hsm.io.streams import is_file_name

MAX_MAGNITUDE = 1e6
_SAMPLE_FRAMES = 200_000
_SAMPLE_ENDS = 2000


class FeatureReader:
    """Yields (key, float32 matrix). All must share one dimension and one set of settings.

    Those not given are taken from the first record that has them.
    """

    def __init__(
        self, rspecifier: str, dimension: int | None = None, settings: Settings | None = None
    ) -> None:
        self.rspecifier = rspecifier
        self.dimension = dimension
        self.settings = settings

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        keys: set[str] = set()
        archives: set[str] = set()
        for key, matrix, archive in read_archive(self.rspecifier):
            if archive not in archives:
                archives.add(archive)
                made_with = settings_beside(archive)
                check_settings(made_with, self.settings, archive)
                self.settings = self.settings or made_with
            if key in keys:
                raise HsmError(f"{self.rspecifier}: {key} appears twice; ids must differ")
            keys.add(key)
            checked = check_features(matrix, self.dimension, f"{archive}: {key}")
            self.dimension = checked.shape[1] or None
            if not made_with and len(checked):
                self._check_unlabelled(checked, f"{archive}: {key}")
            yield key, checked
        if not keys:
            raise HsmError(f"{self.rspecifier}: holds no features")

    def _check_unlabelled(self, features: np.ndarray, place: str) -> None:
        """For a record that came without settings, as from a pipe."""

    def expected(self) -> int | None:
        """How many records an scp file lists; other sources cannot tell."""
        if not self._table:
            return None
        with self._table.open("rb") as lines:
            return sum(1 for _ in lines)

    def frame_shift(self) -> float | None:
        """That of the data directory in which an scp file lies, if it states one."""
        return shift_in(self._table.parent) if self._table else None

    @property
    def _table(self) -> Path | None:
        kind, _, name = self.rspecifier.partition(":")
        is_table = "scp" in kind.split(",") and is_file_name(name) and Path(name).is_file()
        return Path(name) if is_table else None

    def sample(self) -> np.ndarray:
        return self.sample_and_ends()[0]

    def sample_and_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """At most about _SAMPLE_FRAMES from all through, and some utterances' first and last."""
        parts, ends, count, stride = [], deque[np.ndarray](maxlen=_SAMPLE_ENDS), 0, 1
        for _, matrix in self:
            if len(matrix):
                ends.append(matrix[[0, -1]])
                parts.append(matrix[::stride].copy())
                count += len(parts[-1])
            if count > _SAMPLE_FRAMES:
                parts, count, stride = [np.concatenate(parts)[::2]], count // 2, stride * 2
        if not parts:
            raise HsmError(f"{self.rspecifier}: holds no frames")
        return np.concatenate(parts), np.concatenate(list(ends))


def check_features(matrix: np.ndarray, dimension: int | None, place: str) -> np.ndarray:
    if matrix.size == 0:
        return np.zeros((0, dimension or 0), np.float32)
    if matrix.ndim != 2:
        raise HsmError(f"{place}: is not a matrix with one row for each frame")
    if dimension not in (None, matrix.shape[1]):
        raise HsmError(f"{place}: has dimension {matrix.shape[1]}, where {dimension} is expected")
    if not -MAX_MAGNITUDE <= matrix.min() <= matrix.max() <= MAX_MAGNITUDE:
        frame = np.argmin((abs(matrix) <= MAX_MAGNITUDE).all(axis=1))
        raise HsmError(f"{place}: frame {frame} holds NaN, infinity or a value beyond a million")
    return np.asarray(matrix, np.float32)


def check_settings(found: Settings | None, expected: Settings | None, place: str) -> None:
    if found is None or expected is None or found == expected:
        return
    name = min(name for name in found | expected if found.get(name) != expected.get(name))
    raise HsmError(
        f"{place}: features made with {name}={found.get(name)}, "
        f"where {name}={expected.get(name)} is expected; make them with the model's settings"
    )
