"""What an experiment holds now: units, an alignment and a draft, or some of those."""

from functools import cached_property
from pathlib import Path

from hsm.alignment.results import aligned_tiers, load_aligned
from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.experiment.folder import Experiment
from hsm.io.ctm import Segment, read_ctm
from hsm.model import Model
from hsm.names import named_hints, renamed
from hsm.recordings.catalogue import Recording
from hsm.recordings.target import Decoded, Target
from hsm.recordings.timeline import join_parts


class Project:
    def __init__(self, root: Path, share: tuple[int, int] = (1, 1)) -> None:
        """With a `share`, as (j, n), only the j-th of n parts of the recordings is read."""
        self.exp = exp = Experiment(root)
        self.found = (
            Target(exp.target) if exp.utterance_units.exists() and exp.model.exists() else None
        )
        is_aligned = (exp.alignment.root / "decode/phones.ctm").exists()
        self.aligned = load_aligned(exp.alignment.target) if is_aligned else None
        if not (main := self.found or self.aligned):
            raise HsmError(f"{root}: holds no finished run of hsm-run or hsm-align")
        self.target, self.run = main, exp if self.found else exp.alignment
        self.channel = int(self.run.setting("channel") or 0) or None
        listed = (self.aligned.recordings if self.aligned else {}) | main.recordings
        self.recordings: dict[str, Recording] = dict(
            sorted(listed.items())[share[0] - 1 :: share[1]]
        )

    @cached_property
    def model(self) -> Model:
        return Model.load(self.run.model)

    @property
    def hints(self) -> dict[str, list[str]]:
        return named_hints(self.model)

    @cached_property
    def unnamed_units(self) -> Decoded:
        return self._read(self.found, self.exp.utterance_units)

    @cached_property
    def units(self) -> Decoded:
        """Under their names."""
        if not (names := self.model.names):
            return self.unnamed_units
        return {key: renamed(own, names) for key, own in self.unnamed_units.items()}

    @cached_property
    def alignment(self) -> dict[str, Decoded]:
        """Its "phones", "words" and "draft"."""
        folder = self.exp.alignment.root / "decode"
        return {
            name: self._read(self.aligned, folder / f"{name}.ctm")
            for name in ("phones", "words", "draft")
        }

    @property
    def segments(self) -> Decoded:
        """Those of `target`: the units, or without any, the aligned phones."""
        return self.units if self.found else self.alignment["phones"]

    def follow_names(self) -> None:
        """After the model's file has changed."""
        for name in ("model", "units"):
            vars(self).pop(name, None)

    def unit_line(self, recording: str) -> list[Segment]:
        """With the pauses between its utterances as silence."""
        if not self.found or recording not in self.found.recordings:
            return []
        keys, starts = self.found.utterances_of.get(recording, []), self.found.data.utterances
        parts = [(starts[key].start, self.units[key]) for key in keys if key in self.units]
        return join_parts(parts, self.found.recordings[recording].pauses)

    def tiers(self, recording: str) -> list[Tier]:
        """All that hsm has found in it."""
        units = [Tier("units", line)] if (line := self.unit_line(recording)) else []
        return units + (
            aligned_tiers(self.aligned, recording, **self.alignment) if self.aligned else []
        )

    def _read(self, target: Target | None, path: Path) -> Decoded:
        if not (target and path.exists()):
            return {}
        own = {*target.utterances_of.get(key, []) for key in self.recordings}
        return read_ctm(path, own)
