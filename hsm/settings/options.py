"""A script's options, from its command line, its config file and the script that called it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hsm.errors import HsmError
from hsm.settings.table import SETTINGS, Setting, default_of, described_default
from hsm.settings.values import as_text
lazy from hsm.io.tables import rows_of

_LINE = re.compile(
    r"""(?:--)?([a-z_-]+)\s*=(?:\s*"([^"]*)"|\s*'([^']*)'|(.*?))\s*(?:(?<=[\s"'])#.*)?"""
)


class Options:
    """`names` lists them: `seed`, or `width=vqvae_width` where the setting has another name."""

    def __init__(self, names: str) -> None:
        pairs = (name.partition("=") for name in ["nj", "cmd", *names.split()])
        self.setting_names = {option: setting or option for option, _, setting in pairs}
        self.given: dict[str, Any] = {}  # by the user
        self.derived: dict[str, Any] = {}  # by a recipe, or taken from the caller

    def __getitem__(self, name: str) -> Any:
        chosen = self.given | self.derived
        return chosen[name] if name in chosen else default_of(self.setting_names[name])

    def setting(self, name: str) -> Setting:
        return SETTINGS[self.setting_names[name]]

    def parsed(self, name: str, text: str, place: str = "") -> Any:
        values = self.setting(name).values
        try:
            return values.parse(text)
        except ValueError:
            option = name.replace("_", "-")
            raise HsmError(
                f'{place}--{option} must be {values.description}, not "{text}"'
            ) from None

    def read_arguments(self, arguments: Sequence[str]) -> list[str]:
        """Returns those that are no options. An empty value asks for the default."""
        words, others = iter(arguments), []
        for word in words:
            if not word.startswith("--"):
                others.append(word)
                continue
            option, equals, text = word.partition("=")
            if (name := option[2:].replace("-", "_")) not in self.setting_names:
                raise HsmError(f"unknown option {option}; see --help")
            if (value := text if equals else next(words, None)) is None:
                raise HsmError(f"{option} needs a value; see --help")
            self.given[name] = self.parsed(name, value) if value else self.setting(name).default
        return others

    def read_configs(self, *paths: Path) -> None:
        """A later file outranks an earlier one, and options outrank all."""
        found = {}
        for place, name, text in (line for path in paths for line in read_config(path)):
            if name not in self.setting_names:
                raise HsmError(f'{place}: unknown setting "{name}"; --help lists them all')
            found[name] = (
                self.parsed(name, text, f"{place}: ") if text else self.setting(name).default
            )
        self.given = found | self.given

    def inherit(self, texts: Mapping[str, str]) -> None:
        """`texts` are by the names of the settings."""
        for name, setting in self.setting_names.items():
            if texts.get(setting) and name not in self.given:
                self.derived[name] = self.parsed(name, texts[setting])

    def texts(self) -> dict[str, str]:
        """A default that depends on the prior is left empty, for whoever knows of that."""
        chosen = self.given | self.derived
        return {
            name: as_text(
                self[name] if name in chosen or self.setting(name).without_prior is None else None
            )
            for name in self.setting_names
        }

    def help(self) -> str:
        lines = []
        for name in self.setting_names:
            setting = self.setting(name)
            option = f"--{name.replace('_', '-')} {setting.values.metavar}"
            gap = " " * (28 - len(option)) if len(option) < 27 else "\n" + " " * 30
            default = f" [{shown}]" if (shown := described_default(setting)) else ""
            lines.append(f"  {option}{gap}{setting.help}{default}\n")
        return "".join(lines)


def read_config(path: Path) -> Iterator[tuple[str, str, str]]:
    """The place, name and value of each `name=value`. The file is read, never run."""
    for row in rows_of(path.read_bytes(), path):
        if row.key.startswith("#"):
            continue
        if not (found := _LINE.fullmatch(f"{row.key} {row.rest}".replace("\xa0", " "))):
            raise HsmError(f"{row.place}: expected name=value")
        yield (
            row.place,
            found[1].replace("-", "_"),
            found[2] or found[3] or (found[4] or "").strip(),
        )
