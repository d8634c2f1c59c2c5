"""The values that a setting may take."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Values(NamedTuple):
    description: str  # completes "must be ..."
    metavar: str
    parse: Callable[[str], Any]  # raises ValueError


def whole(low: int, high: int) -> Values:
    def parse(text: str) -> int:
        if not low <= (value := int(text)) <= high:
            raise ValueError
        return value

    return Values(f"a whole number from {low} to {high}", "N", parse)


def number(low: float, high: float = math.inf) -> Values:
    def parse(text: str) -> float:
        if not low <= (value := float(text)) <= high or math.isinf(value):
            raise ValueError
        return value

    reach = f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
    return Values(f"a number {reach}", "X", parse)


def one_of(*names: str) -> Values:
    listed = f"{', '.join(names[:-1])} or {names[-1]}"
    return Values(listed, "|".join(names), lambda text: names[names.index(text)])


def some_of(*names: str) -> Values:
    def parse(text: str) -> str:
        if not (chosen := re.findall(r"[^\s,]+", text)) or set(chosen) - set(names):
            raise ValueError
        return " ".join(dict.fromkeys(chosen))

    return Values(f"some of {', '.join(names[:-1])} and {names[-1]}", "NAMES", parse)


def text(metavar: str) -> Values:
    return Values(metavar, metavar, str)


def layer_named(text: str) -> tuple[str, int] | None:
    """A pretrained model's name or folder, and its layer, from NAME:LAYER."""
    found = re.fullmatch(r"(.+):([0-9]{1,3})", text)
    return (found[1], int(found[2])) if found else None


_FRONT_ENDS = one_of("encoder", "network", "deltas", "given")
FRONT_END = Values(
    "encoder, network, deltas, given, or a pretrained model's NAME:LAYER",
    f"{_FRONT_ENDS.metavar}|NAME:LAYER",
    lambda text: text if layer_named(text) else _FRONT_ENDS.parse(text),
)
_PRIORS = Path(__file__).parents[1] / "priors"
SHIPPED_PRIORS = {"encoder": str(_PRIORS / "encoder.mdl"), "light": str(_PRIORS / "default.mdl")}
PRIOR = Values(
    "a prior",
    "light|encoder|FILE",
    lambda text: text if Path(text).is_file() else SHIPPED_PRIORS.get(text, text),
)
FLAG = Values(
    "true or false",
    "true|false",
    lambda text: ("false", "true", "no", "yes", "0", "1").index(text.lower()) % 2 == 1,
)


def as_text(value: object) -> str:
    """As a user would write it."""
    if isinstance(value, bool):
        return str(value).lower()
    return (
        ""
        if value is None
        else repr(value).removesuffix(".0")
        if isinstance(value, float)
        else str(value)
    )
