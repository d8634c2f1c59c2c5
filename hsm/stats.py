"""The stats file: all that the M-step learns of the speech. Stats add."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from hsm.acoustic import Acoustic
from hsm.errors import HsmError, and_more
from hsm.io.tensors import Tensors, load_tensors, save_tensors, under_prefix, with_prefix

_TENSORS = ("occupancy", "first_order", "second_order", "state_visits")


def is_job_label(label: object) -> bool:
    """Such as "3/8", or empty."""
    numbers = re.fullmatch(r"([1-9][0-9]{0,5})/([1-9][0-9]{0,5})", str(label))
    return int(numbers[1]) <= int(numbers[2]) if numbers else label == ""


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
    denominator: Stats | None = None  # for MMI, those of the same frames without transcripts

    def save(self, path: Path) -> None:
        save_tensors(path, "stats", *self._contents())

    @classmethod
    def load(cls, path: Path) -> Stats:
        try:
            return cls._of_contents(*load_tensors(path, "stats")[:2], path)
        except TypeError, KeyError, AttributeError:
            raise HsmError(f"{path}: lacks parts of a stats file") from None

    def _contents(self) -> tuple[dict[str, Any], Tensors]:
        header = {one.name: getattr(self, one.name) for one in fields(self)}
        tensors = {name: header.pop(name) for name in _TENSORS}
        if denominator := header.pop("denominator"):
            header["denominator"], inner = denominator._contents()
            tensors |= with_prefix("denominator", inner)
        return header, tensors

    @classmethod
    def _of_contents(cls, header: dict[str, Any], tensors: Tensors, path: Path) -> Stats:
        if inner := header.get("denominator"):
            header["denominator"] = cls._of_contents(
                inner, under_prefix("denominator", tensors), path
            )
        stats = cls(**header, **{name: tensors[name] for name in _TENSORS})  # type: ignore[arg-type]
        stats._check(path)
        return stats

    def _check(self, place: object) -> None:
        tensors = [getattr(self, name) for name in _TENSORS]
        if not (
            all(isinstance(one, np.ndarray) and one.dtype == np.float64 for one in tensors)
            and [one.ndim for one in tensors] == [1, 2, 2, 1]
            and self.first_order.shape == self.second_order.shape
            and len(self.first_order) == len(self.occupancy)
            and isinstance(self.log_evidence, int | float)
            and isinstance(self.frames, int)
            and isinstance(self.iteration, int)
            and isinstance(self.jobs, dict)
            and all(map(is_job_label, self.jobs.values()))
            and (not self.denominator or self.denominator._sizes == self._sizes)
        ):
            raise HsmError(f"{place}: has parts of the wrong type or size")
        counts = (self.occupancy, self.second_order, self.state_visits, self.frames)
        if not (
            all(np.all(abs(one) < 1e100) for one in (*tensors, self.log_evidence, self.frames))
            and all(np.all(one >= 0) for one in counts)
        ):
            raise HsmError(f"{place}: holds NaN, infinity or negative counts")

    @property
    def _sizes(self) -> tuple[int, ...]:
        return (*self.first_order.shape, len(self.state_visits))

    def __add__(self, other: Stats) -> Stats:
        summed = (*_TENSORS, "log_evidence", "frames")
        return Stats(
            **{name: getattr(self, name) + getattr(other, name) for name in summed},
            model=self.model,
            iteration=self.iteration,
            jobs=self.jobs | other.jobs,
            denominator=self.denominator
            and other.denominator
            and self.denominator + other.denominator,
        )

    def check_for(
        self, acoustic: Acoustic, fingerprint: str, iteration: int, place: object
    ) -> None:
        """These must be the whole of one pass with that model."""
        self._check_origin(place, fingerprint, iteration, "the model")
        topology = acoustic.topology
        if self._sizes != (
            len(topology.gaussian_state),
            acoustic.dimension,
            len(topology.state_unit),
        ):
            raise HsmError(f"{place}: has other sizes than the model")
        labels = set(self.jobs.values()) - {""}
        counts = sorted({int(label.partition("/")[2]) for label in labels})
        if len(counts) > 1:
            raise HsmError(
                f"{place}: mixes the stats of {counts[0]} jobs with those of {counts[1]}, "
                "which would count utterances twice; remove the older ones"
            )
        for count in counts:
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
        if part._sizes != total._sizes:
            raise HsmError(f"{path}: has other sizes than {first}")
        if repeated := part.jobs.keys() & origin.keys():
            raise HsmError(f"{path}: holds the same utterances as {origin[min(repeated)]}")
        if repeated := set(part.jobs.values()).intersection(total.jobs.values()) - {""}:
            raise HsmError(f"{path}: job {min(repeated)} is given twice, with other utterances")
        origin.update(dict.fromkeys(part.jobs, path))
        total += part
    return total
