"""What the recipes share in checking their options and inputs, before any work starts."""

import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from hsm.errors import HsmError
from hsm.experiment.folder import Experiment, Record
from hsm.experiment.stage import Stage
from hsm.settings.options import Options
lazy from hsm.experiment.digest import digest_input
lazy from hsm.model import load_front_end

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "recipe" if (PACKAGE / "recipe").is_dir() else PACKAGE.parent  # has run.sh

log = logging.getLogger("hsm")


class Recipe:
    inputs: ClassVar[str]  # the options that name inputs and steer the run, as for `Options`
    settings: ClassVar[str]  # the rest, which its file in conf/ lists
    exp: Experiment

    def __init__(self) -> None:
        self.options = Options(
            f"{self.inputs} exp config stage stop_stage redo_changed {self.settings}"
        )
        self.found: Record = {}  # digests, and whatever else the script needs to know
        self.lists: dict[str, list[str]] = {}  # likewise
        self.new_digests: Record = {}  # by format 1's
        self._typed: dict[str, object] = {}  # on the command line

    def settle(self) -> None:
        """Check the options, and fill in what follows from them."""
        raise NotImplementedError

    @staticmethod
    def stages(values: Record) -> list[Stage]:
        raise NotImplementedError

    @staticmethod
    def prepare(values: Record, planned: Sequence[str]) -> str:
        """What must precede these stages. Fetches any weights, and returns their folder."""
        raise NotImplementedError

    @staticmethod
    def summary(exp: Experiment, values: Record) -> str:
        """Logs where the results are, and returns the scores."""
        raise NotImplementedError

    @property
    def values(self) -> Record:
        return self.options.texts() | self.found

    def read_config(self) -> None:
        """The examples in conf/ can be named from any folder."""
        named = [Path(name) for name in [self.options["config"]] if name]
        found = [
            ROOT / one if not one.exists() and (ROOT / one).is_file() else one for one in named
        ]
        self._typed = dict(self.options.given)
        self.options.read_configs(*found)
        first, last = self.options["stage"], self.options["stop_stage"]
        if last is not None and (first or 0) > last:
            raise HsmError(f"--stage {first} comes after --stop-stage {last}")

    def require(self, **kinds: str) -> None:
        """Each of these options that is set must name a "file", a "directory" or either."""
        tests = {"file": Path.is_file, "directory": Path.is_dir}
        for name, kind in kinds.items():
            if self.options[name] and not tests.get(kind, Path.exists)(Path(self.options[name])):
                raise HsmError(
                    f"{self.options[name]}: no such {kind}, for --{name.replace('_', '-')}"
                )

    def digest(self, name: str, *paths: str | Path | None, transcribed: bool = False) -> None:
        """This reads the inputs too, so that a fault in the last one is not found hours later."""

        def joined(inside: Path | None) -> str:
            return "+".join(
                digest_input(
                    Path(one),
                    transcribed=transcribed,
                    oov_list=self.exp.oov_list,
                    inside=inside,
                    as_data=name == "target",
                )
                for one in paths
                if one
            )

        self.found[f"{name}_digest"] = digest = joined(self.exp.root) if paths and paths[0] else ""
        if digest and self.exp.records.exists() and self.exp.is_format_1:
            self.new_digests[joined(None)] = digest

    def note_ignored(self, heeded: Sequence[str]) -> None:
        """The options on which no stage of this run depends. A config may serve many runs."""
        stages = [one for one in self.stages(self.values) if one.wanted]
        used = {
            *heeded,
            *(name.removesuffix("_digest") for one in stages for name in one.settings.split()),
        }
        names = [name.partition("=")[0] for name in self.settings.split()]
        ignored = [
            f"--{name.replace('_', '-')}"
            for name, value in self._typed.items()
            if name in names and name not in used and value != self.options.setting(name).default
        ]
        self.found["ignored"] = ", ".join(ignored)


def recipe_environment() -> dict[str, str]:
    """In which the scripts use this Python."""
    return os.environ | {"HSM_PYTHON": sys.executable}


def fetch_for(model: str, values: Record) -> str:
    return load_front_end(Path(model)).fetch(values["encoder"])


def data_directories(option: str, listed: str) -> list[Path]:
    """Words are joined until they name one, so names may hold spaces."""
    folders, words = [], []
    for word in listed.split():
        words.append(word)
        if any(Path(" ".join(words), name).is_file() for name in ("wav.scp", "feats.scp")):
            folders.append(Path(" ".join(words)))
            words = []
    if words or not folders:
        raise HsmError(f'--{option}: no data directory with a wav.scp at "{" ".join(words)}"')
    return folders
