"""The stats file: all that the M-step learns of the speech. Stats add."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from hsm.errors import HsmError, and_more
from hsm.io.tensors import load_tensors, save_tensors
from hsm.model import Model

_TENSORS = ("occupancy", "first_order", "second_order", "state_visits")


@dataclass(frozen=True, eq=False)
class Stats:
    """Sufficient statistics of each Gaussian c (Yusuf et al. 2021, eq. 23), in float64."""

    occupancy: np.ndarray  # (C,)    sum_n gamma_nc
    first_order: np.ndarray  # (C, D)  sum_n gamma_nc x_n
    second_order: np.ndarray  # (C, D)  sum_n gamma_nc x_n^2
    # (S,) How often each state is entered, and so left; it stays for the rest of its occupancy.
    # A unit's count is that of its first state.
    state_visits: np.ndarray
    log_evidence: float
    frames: int
    model: str  # the fingerprint of the model that they came from
    iteration: int  # and its iteration
    jobs: dict[str, str]  # a digest of each job's utterance ids -> its label, "3/8" or ""

    def save(self, path: Path) -> None:
        header = {one.name: getattr(self, one.name) for one in fields(self)}
        tensors = {name: header.pop(name) for name in _TENSORS}
        save_tensors(path, "stats", header, tensors)

    @classmethod
    def load(cls, path: Path) -> "Stats":
        header, tensors = load_tensors(path, "stats")
        try:
            stats = cls(**header, **tensors)  # type: ignore[arg-type]
        except TypeError:
            raise HsmError(f"{path}: lacks parts of a stats file") from None
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise HsmError(f"{path}: holds NaN or infinity")
        return stats

    def __add__(self, other: "Stats") -> "Stats":
        summed = (*_TENSORS, "log_evidence", "frames")
        return Stats(
            **{name: getattr(self, name) + getattr(other, name) for name in summed},
            model=self.model,
            iteration=self.iteration,
            jobs=self.jobs | other.jobs,
        )

    def check_for(self, model: Model, place: object) -> None:
        """These must be the whole of one pass with `model`."""
        self._check_origin(place, model.fingerprint, model.iteration, "the model")
        labels = set(self.jobs.values()) - {""}
        for count in {int(label.partition("/")[2]) for label in labels}:
            if missing := [job for job in range(1, count + 1) if f"{job}/{count}" not in labels]:
                raise HsmError(
                    f"{place}: the stats of job {missing[0]} of {count} are missing"
                    f"{and_more(missing)}"
                )

    def _check_origin(self, place: object, model: str, iteration: int, other: object) -> None:
        if self.model != model:
            raise HsmError(
                f"{place}: comes from another model ({self.model}, iteration {self.iteration}) "
                f"than {other} ({model}, iteration {iteration}); accumulate it again"
            )


def sum_stats_files(paths: Iterable[Path]) -> Stats:
    """Add files one at a time, refusing those of another model and any job given twice."""
    first, *others = paths
    total = Stats.load(first)
    origin = dict.fromkeys(total.jobs, first)
    for path in others:
        part = Stats.load(path)
        part._check_origin(path, total.model, total.iteration, first)
        if repeated := part.jobs.keys() & origin.keys():
            raise HsmError(f"{path}: holds the same utterances as {origin[min(repeated)]}")
        origin.update(dict.fromkeys(part.jobs, path))
        total += part
    return total
