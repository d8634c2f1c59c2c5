"""The experiment: where its parts are, and the record of its stages.

stages/KEY.started lists the settings and input digests of a stage, and is renamed KEY.done when
that ends. When it or a stage that it reads starts again, it is renamed KEY.stale.
"""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from hsm.errors import HsmError
from hsm.experiment.stage import Stage
from hsm.format1 import records_of_format_1
from hsm.io.atomic import atomic_write, write_text
from hsm.io.places import HOME, RECORDS, home_of, mover

type Record = dict[str, str]

_TABLES = ("wav.scp", "mfcc.scp", "cmvn.scp", "feats.scp")


class Experiment:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.records = self.root / RECORDS
        self.lock = self.records / "lock"
        self.oov_list = self.root / "log/oov.txt"
        # Of discovery
        self.sources = self.root / "data/sources"
        self.target = self.root / "data/target"
        self.prior = self.root / "prior.mdl"
        self.model = self.root / "final.mdl"
        self.elbo = self.root / "elbo.txt"
        self.utterance_units = self.root / "decode/utterances.ctm"
        self.units = self.root / "units.ctm"
        self.scores = self.root / "scores.json"
        self.report = self.root / "report.html"
        self.names = self.root / "names"
        self.offered_names = self.names / "offered.txt"
        self.earlier_units = self.names / "earlier.ctm"  # while the units are learned again

    @property
    def alignment(self) -> Experiment:
        """The work of hsm-align and hsm-transcribe, whose results join ours."""
        return Experiment(self.root / "alignment")

    def skipped_lists(self) -> list[Path]:
        lists = sorted(self.root.glob("data/*/skipped.txt")) + sorted(
            self.root.glob("data/*/skipped_files.txt")
        )
        lists += [self.root / part / "skipped.txt" for part in ("prior", "decode", "align")]
        return [path for path in lists if path.is_file() and path.stat().st_size]

    def record(self, key: str, state: str = "done") -> Record | None:
        try:
            lines = (self.records / f"{key}.{state}").read_text().splitlines()
        except FileNotFoundError:
            return None
        return {name: value for name, _, value in (line.partition("=") for line in lines)}

    def setting(self, name: str) -> str:
        """As the finished stages had it."""
        records = (self.record(path.stem) or {} for path in sorted(self.records.glob("*.done")))
        return next((record[name] for record in records if name in record), "")

    def was_begun(self, key: str) -> bool:
        return any(self.record(key, state) is not None for state in ("done", "started", "stale"))

    def clear(self, stage: Stage, dependents: Iterable[Stage]) -> None:
        """The records go first, the latest first, so that nothing half removed looks finished."""
        for key in reversed([stage.key, *(one.key for one in dependents)]):
            for state in ("done", "started"):
                with suppress(FileNotFoundError):
                    (self.records / f"{key}.{state}").replace(self.records / f"{key}.stale")
        for path in stage.files_in(self.root):
            path.unlink(missing_ok=True)
            with suppress(OSError):  # it stops at the first folder that holds anything
                os.removedirs(path.parent)

    def begin(self, stage: Stage, settings: Record, dependents: Iterable[Stage]) -> None:
        self.clear(stage, dependents)
        self._write_record(stage.key, "started", settings)

    def finish(self, stage: Stage) -> None:
        started = self.records / f"{stage.key}.started"
        if stage.amends:
            amended = (self.record(stage.amends) or {}) | (self.record(stage.key, "started") or {})
            self._write_record(stage.amends, "done", amended)
            started.replace(started.with_suffix(".stale"))
        else:
            started.replace(started.with_suffix(".done"))

    def check_apart(self, inputs: Iterable[Path], cleared: Iterable[Path]) -> None:
        """No input may hold the experiment, nor lie where its stages write."""
        places = [path.resolve() for path in cleared]
        for path in inputs:
            if any(path.resolve().is_relative_to(place) for place in places):
                raise HsmError(f"{path}: would be overwritten; choose another --exp")
            if self.root.resolve().is_relative_to(path.resolve()):
                raise HsmError(f"{self.root}: lies inside the input {path}; choose another --exp")

    def tidy(self) -> None:
        """Remove what a killed run was writing, and after a move, put the tables' paths right."""
        home = home_of(self.root)
        moved = mover(home, self.root)
        for parent, _, names in self.root.walk():
            for name in names:
                path = parent / name
                if path.match(".*.????????.partial"):
                    path.unlink()
                elif home in (None, str(self.root)) or path.is_symlink():
                    continue
                elif name in _TABLES:
                    rows = (line.partition(" ") for line in path.read_text().splitlines(True))
                    write_text(path, "".join(key + gap + moved(rest) for key, gap, rest in rows))
                elif name == "recordings.json":
                    old, new = (
                        json.dumps(f"{one}/", ensure_ascii=False)[:-1] for one in (home, self.root)
                    )
                    write_text(path, path.read_text().replace(old, new))
        if home != str(self.root) or not (self.root / HOME).exists():
            with atomic_write(self.root / HOME) as stream:
                stream.write(os.fsencode(self.root) + b"\n")

    @property
    def is_format_1(self) -> bool:
        return not (self.records / "format").exists()

    @property
    def began_in_format_1(self) -> bool:
        if self.is_format_1:
            return self.was_begun("0") or self.was_begun("4")
        return "1" in (self.records / "format").read_text().split()

    def upgrade(self, new_digests: Mapping[str, str]) -> None:
        """Bring format 1's records up to date. `new_digests` are by the old ones."""
        if not self.is_format_1:
            return
        done = {path.stem: self.record(path.stem) or {} for path in self.records.glob("*.done")}
        for key, record in records_of_format_1(done).items():
            self._write_record(
                key, "done", {name: new_digests.get(one, one) for name, one in record.items()}
            )
        write_text(self.records / "format", "1 2\n" if self.began_in_format_1 else "2\n")

    def _write_record(self, key: str, state: str, record: Record) -> None:
        lines = "".join(f"{name}={value}\n" for name, value in record.items())
        write_text(self.records / f"{key}.{state}", lines)
