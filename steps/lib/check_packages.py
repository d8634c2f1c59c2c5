"""Print this Python's path if it has the project's packages, and those of the extra named."""

import re
import sys
import tomllib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any


def release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def requirements(declared: dict[str, Any], extra: str) -> Iterator[str]:
    """An extra may take in others, as `hsm[one,other]`."""
    for requirement in declared["optional-dependencies"].get(extra, []):
        if others := re.fullmatch(r"hsm\[(.*)\]", requirement):
            for other in others[1].split(","):
                yield from requirements(declared, other)
        else:
            yield requirement


def check(project: Path, extra: str) -> None:
    declared = tomllib.loads(project.read_text(encoding="utf-8"))["project"]
    if list(sys.version_info[:2]) < release(declared["requires-python"]):
        sys.exit("this Python is too old")
    for requirement in [*declared["dependencies"], *requirements(declared, extra)]:
        name, _, lowest = requirement.partition(">=")
        if release(version(name)) < release(lowest):
            sys.exit(f"{name} is older than {lowest}")


if __name__ == "__main__":
    pyproject = Path(__file__).parents[2] / "pyproject.toml"
    if pyproject.exists():  # an installed copy has none, and pip has checked its packages
        check(pyproject, sys.argv[1])
    print(sys.executable)
