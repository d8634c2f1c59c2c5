"""Which stages of a recipe run, resume or are refused."""

from collections.abc import Sequence
from dataclasses import dataclass

from hsm.errors import HsmError
from hsm.experiment.folder import Experiment, Record
from hsm.experiment.stage import Stage


@dataclass(frozen=True)
class Plan:
    exp: Experiment
    stages: Sequence[Stage]  # in order
    values: Record  # every option and digest

    def stages_to_run(self) -> list[Stage]:
        """Whatever must be refused is refused here, before any work."""
        first, last = int(self.values["stage"] or -1), int(self.values["stop_stage"] or 99)
        wanted = [one for one in self.stages if one.wanted and one.number <= last]
        # Asked to redo a stage whose settings have changed, redo only what depends on it.
        redo_all = first >= 0 and not any(
            self._change(one) for one in wanted if one.number == first
        )
        chosen: list[Stage] = []
        for stage in wanted:
            forced = stage.number == first or (redo_all and stage.number > first)
            follows = any(one.key in stage.after.split() for one in chosen)
            if forced or follows or self._change(stage) or not self._is_finished(stage):
                self._check(stage, first)
                chosen.append(stage)
        return chosen

    def stage(self, key: str) -> Stage:
        return next(one for one in self.stages if one.key == key)

    def begin(self, key: str) -> str:
        """Returns what to tell the user."""
        stage = self.stage(key)
        if self.exp.record(key, "started") == self._settings(stage):
            return f"stage {stage.number}: {stage.name}, resumed"
        self.exp.begin(stage, self._settings(stage), self._dependents(stage))
        return f"stage {stage.number}: {stage.name}"

    def _check(self, stage: Stage, first: int) -> None:
        title, root, change = (
            f"stage {stage.number} ({stage.name})",
            self.exp.root,
            self._change(stage),
        )
        allowed = 0 <= first <= stage.number or (
            first < 0 and self.values["redo_changed"] == "true"
        )
        if change and not allowed:
            raise HsmError(
                f"{title} in {root} was finished with {change}; "
                f"give --stage {stage.number} to redo it, or another --exp"
            )
        if stage.number < first:
            raise HsmError(
                f"{title} has not been finished in {root}; start from --stage {stage.number}"
            )
        if not self.exp.was_begun(stage.key) and (files := self._unclaimed(stage)):
            raise HsmError(
                f"{files[0]}: was not made by a run here; move it, or choose another --exp"
            )
        if not allowed and self.exp.record(stage.key) is None:
            for later in self._dependents(stage):
                if later.trains and self.exp.record(later.key) is not None:
                    raise HsmError(
                        f"{title} would replace the finished stage {later.number} in {root}; "
                        f"give --stage {stage.number} to do that, or another --exp"
                    )

    def _unclaimed(self, stage: Stage) -> list[str]:
        """The files that it would replace, and that no stage which has begun can have made."""
        files = set(stage.files_in(self.exp.root))
        for other in self.stages if files else ():
            if self.exp.was_begun(other.key):
                files -= set(other.files_in(self.exp.root))
        return sorted(map(str, files))

    def _settings(self, stage: Stage) -> Record:
        return {name: self.values[name] for name in stage.settings.split()}

    def _is_finished(self, stage: Stage) -> bool:
        results = (self.exp.root / name for name in stage.results)
        return self.exp.record(stage.key) is not None and all(one.exists() for one in results)

    def _change(self, stage: Stage) -> str | None:
        """The first setting with which it was finished and that now differs."""
        if (record := self.exp.record(stage.key)) is None:
            return None
        for name, value in self._settings(stage).items():
            if name not in record:
                return "another kind of model, or other settings"
            if not _same(record[name], value):
                if name.endswith("_digest"):
                    return (
                        f"a {name.removesuffix('_digest').replace('_', ' ')} that has changed since"
                    )
                return f"{name}={record[name]}, not {value}"
        return None

    def _dependents(self, stage: Stage) -> list[Stage]:
        found = [stage]
        for later in self.stages:
            if any(one.key in later.after.split() for one in found):
                found.append(later)
        return found[1:]


def _same(recorded: str, wanted: str) -> bool:
    """A fraction may have been typed in another way."""
    try:
        return recorded == wanted or ("." in recorded and float(recorded) == float(wanted))
    except ValueError:
        return False
