"""Print this Python's path if it has the project's packages, and those of the extra named."""

import re
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path


def release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def check(project: Path, extra: str) -> None:
    declared = tomllib.loads(project.read_text(encoding="utf-8"))["project"]
    for requirement in declared["dependencies"] + declared["optional-dependencies"].get(extra, []):
        name, _, lowest = requirement.partition(",")[0].partition(">=")
        if release(version(name)) < release(lowest):
            sys.exit(f"{name} is older than {lowest}")


if __name__ == "__main__":
    pyproject = Path(__file__).parents[2] / "pyproject.toml"
    if pyproject.exists():  # an installed copy has none, and pip has checked its packages
        check(pyproject, sys.argv[1])
    print(sys.executable)
